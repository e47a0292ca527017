"""Published models give TensorFlow's outputs."""

import json
import os
import re
from pathlib import Path

import pytest
import tensorflow.compat.v1 as tf
from tensorflow.python.client import timeline

from tests.corpus.case import Case, read_tensor
from tests.harness.daemon import SIMULATED_GPU, Daemon

MODELS = Path(os.environ["STEPSCOPE_REFERENCE_DATA"], "models")
NAMES = sorted(file.parent.name for file in MODELS.glob("*/case.json"))


@pytest.fixture(params=NAMES)
def case(request):
    return Case(MODELS / request.param)


@pytest.fixture(scope="module")
def daemon():
    """Allows no path, so the command line gets only the model's own folder."""
    with Daemon() as running:
        yield running


@pytest.fixture(scope="module")
def server():
    with Daemon(["--allow-path", MODELS], listen=True) as running:
        yield running


@pytest.fixture(scope="module")
def gpu_daemon():
    with Daemon(SIMULATED_GPU, listen=True) as running:
        yield running
        assert running.stop() == 0, running.log()


def test_the_corpus_is_there():
    assert len(NAMES) >= 31


TOGGLES = [
    "constant_folding",
    "common_subgraph_elimination",
    "arithmetic_optimization",
    "dependency_optimization",
    "layout_optimizer",
    "remapping",
    "function_optimization",
    "loop_optimization",
    "shape_optimization",
]
PASS_OFF = {
    **{name: f"graph_options.rewrite_options.{name}=OFF" for name in TOGGLES},
    "pruning": "graph_options.rewrite_options.disable_model_pruning=true",
    "jit": "graph_options.optimizer_options.global_jit_level=OFF",
}
SETTINGS = {
    "defaults": [],
    "no_pass": list(PASS_OFF.values()),
    "every_pass": ["graph_options.rewrite_options.debug_stripper=ON"],
    **{f"no_{name}": [setting] for name, setting in PASS_OFF.items()},
}


@pytest.mark.parametrize("settings", SETTINGS)
def test_through_the_command_line(daemon, case, settings, tmp_path):
    flags = [*case.flags(), *(f"--set={each}" for each in SETTINGS[settings])]
    result = daemon.cli("run", case.model, *flags, "--out", tmp_path, "--json")
    outputs = json.loads(result.stdout)["outputs"]
    case.check([read_tensor(tmp_path / output["file"]) for output in outputs])


@pytest.mark.parametrize("settings", ["defaults", "no_pass"])
def test_on_a_gpu(gpu_daemon, case, settings, tmp_path):
    test_through_the_command_line(gpu_daemon, case, settings, tmp_path)


def test_each_node_on_a_gpu_agrees_with_its_twin(gpu_daemon, case):
    result = gpu_daemon.cli("verify", case.model, *case.flags(), check=False)
    assert result.returncode == 0, result.stdout + result.stderr


def test_through_a_stock_client(server, case):
    meta_graph = case.meta_graph()
    for node in meta_graph.graph_def.node:
        node.device = ""
    feeds = {name: read_tensor(file) for name, file in case.feeds.items()}
    # Models use the same names for their variables.
    config = tf.ConfigProto(isolate_session_state=True)
    traced = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)
    metadata = tf.RunMetadata()
    with tf.Graph().as_default():
        tf.import_graph_def(meta_graph.graph_def, name="")
        with tf.Session(server.target, config=config) as session:
            for options in [None, traced]:
                case.load(session, meta_graph)
                case.check(session.run(list(case.fetches), feeds, options, metadata))

    trace = timeline.Timeline(metadata.step_stats).generate_chrome_trace_format(
        show_memory=True
    )
    spans = [e for e in json.loads(trace)["traceEvents"] if e["ph"] == "X"]
    devices = metadata.step_stats.dev_stats
    assert len(spans) == sum(len(device.node_stats) for device in devices) > 0
    if not meta_graph.graph_def.library.function:
        nodes = {node.name for node in meta_graph.graph_def.node}
        # A node that planning adds is named after the one that it serves.
        names = {re.sub(r"/_[a-z]\w*$", "", span["args"]["name"]) for span in spans}
        assert names <= nodes


def test_profile_needs_only_the_model_or_names_an_input(daemon, case):
    result = daemon.cli("profile", case.model, "--steps", 1, check=False)
    if result.returncode != 0:
        reason = "which decides how long a loop runs"
        wanted = rf"input '(.+)', {reason}; give one with --feed \1=FILE"
        assert re.search(wanted, result.stderr), result.stderr
        return
    for part in ["Step time", "Top ops", "Top nodes"]:
        assert part in result.stdout


def test_the_breakdown_adds_up(daemon, case):
    flags = [case.model, *case.flags(), "--steps", 4, "--json"]
    run = json.loads(daemon.cli("profile", *flags).stdout)
    assert min(run["breakdown"].values()) >= 0
    assert run["breakdown"]["compute_ms"] > 0
    assert sum(run["breakdown"].values()) == pytest.approx(
        run["traced_step_ms"]["median"]
    )
