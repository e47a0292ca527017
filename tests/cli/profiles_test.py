"""Profiles that TensorFlow makes here import with the totals that XProf finds in them."""

import collections
import gzip
import json
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from tests.cli.other_readers import read_with


def profile(step, steps=12):
    step()
    with tf.profiler.experimental.Profile("logs"):
        for number in range(steps):
            with tf.profiler.experimental.Trace("train", step_num=number, _r=1):
                step()
    (path,) = Path("logs").rglob("*.xplane.pb")
    return path


def imported(daemon, path):
    return json.loads(daemon.cli("import", path, "--json").stdout)


def totals_by_op(daemon, run):
    daemon.cli("export", run["run_id"], "--format=chrome", "--out=all.json")
    totals = collections.Counter()
    for event in json.loads(Path("all.json").read_text())["traceEvents"]:
        if event.get("cat") == "Op":
            totals[event["name"]] += event["dur"]
    return totals


def xprof_totals(path):
    table = read_with("framework_op_stats", path)[0]
    columns = [column["id"] for column in table["cols"]]
    totals = collections.Counter()
    for row in table["rows"]:
        cells = dict(zip(columns, (cell["v"] for cell in row["c"]), strict=True))
        if cells["type"] not in {"IDLE", "Dataset"}:
            totals[cells["type"]] += cells["total_self_time"]
    return totals


def training_step():
    random = np.random.default_rng(0)
    filters = tf.Variable(random.normal(size=[3, 3, 8, 16]), dtype=tf.float32)
    images = tf.constant(random.normal(size=[8, 48, 48, 8]), tf.float32)

    @tf.function
    def step():
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.tanh(tf.nn.conv2d(images, filters, 1, "SAME")))
        filters.assign_sub(tape.gradient(loss, filters))

    return step


def test_the_ops_of_a_training_step_have_xprofs_totals(daemon):
    path = profile(training_step())
    run = imported(daemon, "logs")
    assert run["traced_step_ms"]["count"] == 12
    expected = xprof_totals(path)
    assert len(expected) >= 5
    found = totals_by_op(daemon, run)
    assert {op: found.pop(op, 0) for op in expected} == pytest.approx(
        expected, rel=1e-3, abs=0.1
    )
    assert not found, found


def test_the_wait_for_input_is_xprofs(daemon):
    jpeg = tf.io.encode_jpeg(tf.cast(tf.random.uniform([300, 300, 3]) * 255, tf.uint8))
    images = tf.data.Dataset.from_tensors(jpeg).repeat()
    batches = iter(images.map(lambda file: tf.io.decode_jpeg(file)[0]).batch(32))
    path = profile(tf.function(lambda: tf.reduce_max(next(batches))))
    run = imported(daemon, path)
    overview = read_with("overview_page", path)[1]["p"]
    waited_ms = totals_by_op(daemon, run)["IteratorGetNext"] / 12e3
    assert waited_ms == pytest.approx(float(overview["infeed_time_ms_avg"]), rel=0.15)
    assert run["advice"][0]["kind"] == "input_bound"
    assert run["nodes"][0]["op"] == "DecodeJpeg"


def test_the_profilers_chrome_trace_gives_the_same_run(daemon):
    path = profile(training_step())
    events = json.dumps(read_with("trace_viewer", path)).encode()
    Path("host.trace.json.gz").write_bytes(gzip.compress(events))
    run, expected = imported(daemon, "host.trace.json.gz"), imported(daemon, path)
    assert run["traced_step_ms"] == pytest.approx(expected["traced_step_ms"], abs=1e-4)
    assert run["breakdown"] == pytest.approx(expected["breakdown"], abs=1e-3)
    assert run["events"] == expected["events"]


@pytest.mark.parametrize("is_compiled", [False, True])
def test_the_product_is_on_top_of_an_eager_or_a_compiled_step(daemon, is_compiled):
    def layer(x):
        return tf.tanh(x @ x)

    x = tf.random.normal([900, 900])
    inner = tf.function(layer, jit_compile=True)
    function = tf.function(lambda x: inner(x) + 1) if is_compiled else layer
    run = imported(daemon, profile(lambda: function(x).numpy(), steps=5))
    assert run["ops"][0]["op"] == "MatMul"
    assert "Tanh" in {op["op"] for op in run["ops"]}
