"""Published models give TensorFlow's outputs.

Each is a folder under $STEPSCOPE_REFERENCE_DATA/models, whose case.json names
the model, its feeds, the expected value of each fetch, and the tolerances.
"""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from tensorflow.python.client import timeline

from tests.harness.daemon import Daemon

MODELS = ["espcn-x2", "hey-snips", "mlagents-hopper"]


class Case:
    def __init__(self, name):
        folder = Path(os.environ["STEPSCOPE_REFERENCE_DATA"], "models", name)
        case = json.loads((folder / "case.json").read_text())
        self.model = folder / case["path"]
        self.feeds = {k: folder / file for k, file in case["feeds"].items()}
        self.fetches = {k: folder / file for k, file in case["fetches"].items()}
        self.tolerances = {"rtol": case["rtol"], "atol": case["atol"]}

    def check(self, outputs):
        for got, (name, file) in zip(outputs, self.fetches.items(), strict=True):
            want = np.load(file)
            assert (got.dtype, got.shape) == (want.dtype, want.shape), name
            if want.dtype.kind in "fc":
                np.testing.assert_allclose(got, want, err_msg=name, **self.tolerances)
            else:
                np.testing.assert_array_equal(got, want, err_msg=name)


@pytest.fixture(params=MODELS)
def case(request):
    return Case(request.param)


@pytest.fixture(scope="module")
def daemon():
    with Daemon(listen=True) as running:
        yield running


def test_through_the_command_line(daemon, case, tmp_path):
    feeds = [f"{name}={file}" for name, file in case.feeds.items()]
    daemon.cli(
        "run", case.model, "--feed", *feeds, "--fetch", *case.fetches, "--out", tmp_path
    )
    case.check([np.load(tmp_path / f"out{i}.npy") for i in range(len(case.fetches))])


def test_through_a_stock_client(daemon, case):
    graph_def = tf.GraphDef.FromString(case.model.read_bytes())
    for node in graph_def.node:
        node.device = ""
    feeds = {name: np.load(file) for name, file in case.feeds.items()}
    traced = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)
    metadata = tf.RunMetadata()
    with tf.Graph().as_default():
        tf.import_graph_def(graph_def, name="")
        with tf.Session(daemon.target) as session:
            case.check(session.run(list(case.fetches), feeds))
            case.check(session.run(list(case.fetches), feeds, traced, metadata))

    trace = timeline.Timeline(metadata.step_stats).generate_chrome_trace_format(
        show_memory=True
    )
    spans = [e for e in json.loads(trace)["traceEvents"] if e["ph"] == "X"]
    devices = metadata.step_stats.dev_stats
    assert len(spans) == sum(len(device.node_stats) for device in devices) > 0
    assert {span["args"]["name"] for span in spans} <= {n.name for n in graph_def.node}
    assert {"Conv2D", "MatMul"} & {span["args"]["op"] for span in spans}


def test_profile_needs_only_the_model(daemon, case):
    report = daemon.cli("profile", case.model).stdout
    for part in ["Step time", "random", "Top ops", "Top nodes"]:
        assert part in report
