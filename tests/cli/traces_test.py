"""Imports what TensorFlow records, and exports what TensorFlow and Perfetto read."""

import collections
import contextlib
import csv
import gzip
import json
import re
import sqlite3
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.client import timeline
from tensorflow.tsl.profiler.protobuf import xplane_pb2

v1 = tf.compat.v1


def imported(daemon, path):
    run = json.loads(daemon.cli("import", path, "--json").stdout)
    return json.loads(daemon.cli("show", run["run_id"], "--json").stdout) | run


def times(run):
    return {node["name"]: node["time_us"] for node in run["nodes"]}


@pytest.fixture(scope="module")
def traced():
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [256, 256], name="x")
        y = tf.nn.softmax(tf.matmul(x, x, name="layer/product"), name="layer/y")
    metadata = v1.RunMetadata()
    with v1.Session(graph=graph) as session:
        options = v1.RunOptions(trace_level=v1.RunOptions.SOFTWARE_TRACE)
        session.run(y, {x: np.eye(256)}, options, metadata)
    return graph, metadata


def chrome(metadata):
    return (
        timeline.Timeline(metadata.step_stats)
        .generate_chrome_trace_format(show_memory=True)
        .encode()
    )


def bare_array(metadata):
    return json.dumps(json.loads(chrome(metadata))["traceEvents"]).encode()


FORMS = {
    "run metadata": lambda metadata: metadata.SerializeToString(),
    "run metadata as text": lambda metadata: str(metadata).encode(),
    "step stats": lambda metadata: metadata.step_stats.SerializeToString(),
    "step stats as text": lambda metadata: str(metadata.step_stats).encode(),
    "text from Windows": lambda metadata: (
        str(metadata).replace("\n", "\r\n").encode("utf-8-sig")
    ),
    "chrome": chrome,
    "chrome, gzipped": lambda metadata: gzip.compress(chrome(metadata)),
    "chrome, numbers in quotes": lambda metadata: re.sub(
        rb'": (\d+)', rb'": "\1"', chrome(metadata)
    ),
    "bare array": bare_array,
    "unclosed array": lambda metadata: bare_array(metadata)[:-1] + b",\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_a_step_gives_its_times(daemon, traced, form):
    _, metadata = traced
    Path("trace").write_bytes(FORMS[form](metadata))
    run = imported(daemon, "trace")
    (device,) = metadata.step_stats.dev_stats
    assert run["events"] == len(device.node_stats)
    expected = {
        each.node_name: each.all_end_rel_nanos / 1000 for each in device.node_stats
    }
    # Chrome traces have whole microseconds.
    assert times(run) == pytest.approx(
        expected, abs=1 if "chrome" in form or "array" in form else 1e-3
    )


def test_an_event_file_gives_a_step_for_each_tag(daemon, traced):
    graph, metadata = traced
    with graph.as_default():
        writer = v1.summary.FileWriter("logs", graph)
        for step in range(3):
            writer.add_run_metadata(metadata, f"step{step}", step)
        writer.close()
    run = imported(daemon, next(Path("logs").iterdir()))
    assert run["events"] == 3 * len(metadata.step_stats.dev_stats[0].node_stats)
    assert run["traced_step_ms"]["count"] == 3


def test_the_profilers_xplane_gives_its_ops(daemon):
    function = tf.function(lambda x: tf.nn.softmax(tf.matmul(x, x, name="product")))
    x = tf.eye(256)
    function(x)
    with tf.profiler.experimental.Profile("logs"):
        for step in range(3):
            with tf.profiler.experimental.Trace("train", step_num=step, _r=1):
                function(x)
    (path,) = Path("logs").rglob("*.xplane.pb")
    space = xplane_pb2.XSpace.FromString(path.read_bytes())
    spans = collections.defaultdict(list)
    for plane in space.planes:
        for event in (event for line in plane.lines for event in line.events):
            node, colon, op = plane.event_metadata[event.metadata_id].name.partition(
                ":"
            )
            if colon and op.isidentifier():
                spans[node].append(event.duration_ps / 1e6)

    run = imported(daemon, path)
    assert len(spans["product"]) == run["traced_step_ms"]["count"] == 3
    assert run["events"] == sum(map(len, spans.values()))
    expected = {node: np.median(each) for node, each in spans.items()}
    assert times(run) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (lambda _: b"", "empty"),
        (lambda _: Path("layer.pbtxt").read_bytes(), "not a Chrome trace"),
        (lambda _: b'{"traceEvents": []}', "no op ran"),
        (lambda metadata: chrome(metadata)[:-200], "cut short"),
        (lambda metadata: chrome(metadata).replace(b'"dur"', b'"d"'), "its 'dur'"),
        (lambda metadata: chrome(metadata).replace(b'"ts"', b'"t"'), "its 'ts'"),
        (lambda metadata: gzip.compress(chrome(metadata))[:-20], "truncated"),
        (lambda metadata: metadata.SerializeToString()[:-20], "truncated"),
    ],
)
def test_a_bad_trace_is_refused_by_name(daemon, traced, contents, words):
    Path("bad trace").write_bytes(contents(traced[1]))
    result = daemon.cli("import", "bad trace", check=False)
    assert result.returncode == 1
    assert "bad trace" in result.stderr
    assert words in result.stderr


def test_exports_agree_with_the_run(daemon):
    run = json.loads(daemon.cli("profile", "layer.pbtxt", "--json").stdout)
    for form in ["chrome", "run-metadata", "csv"]:
        daemon.cli("export", run["run_id"], "--format", form, "--out", form)

    assert times(imported(daemon, "chrome")) == pytest.approx(times(run), abs=1e-3)
    with Path("csv").open(newline="") as file:
        rows = {row["name"]: float(row["time_us"]) for row in csv.DictReader(file)}
    assert rows == pytest.approx(times(run), abs=1e-3)
    metadata = v1.RunMetadata.FromString(Path("run-metadata").read_bytes())
    events = json.loads(chrome(metadata))["traceEvents"]
    assert {each["args"]["name"] for each in events if each["ph"] == "X"} == set(rows)


def test_a_run_that_is_damaged_in_the_history_is_named(daemon):
    run_id = json.loads(daemon.cli("profile", "layer.pbtxt", "--json").stdout)["run_id"]
    with (
        contextlib.closing(
            sqlite3.connect(Path(daemon.state_dir, "history.sqlite"))
        ) as history,
        history,
    ):
        (run,) = history.execute(
            "SELECT run FROM runs WHERE run_id = ?", [run_id]
        ).fetchone()
        # The same length, but no longer UTF-8.
        damaged = run.replace(b"MatMul", b"\xff" * 6)
        history.execute("UPDATE runs SET run = ? WHERE run_id = ?", [damaged, run_id])
    result = daemon.cli("show", run_id, check=False)
    assert result.returncode == 1
    assert f"run {run_id} is damaged" in result.stderr
