"""Callables, watches and periodic traces, from the command line."""

import json
from pathlib import Path

import numpy as np

from tests.cli import graphs

WATCH_ALL = "run_options.debug_options.debug_tensor_watch_opts=[{node_name: '*' debug_ops: 'DebugNanCount'}]"


def test_a_callable_names_the_step_and_connects_tensors(daemon):
    Path("two.pbtxt").write_text(
        graphs.LAYER + graphs.placeholder("z") + graphs.float_node("minus", "Neg", "z")
    )
    Path("callable.pbtxt").write_text(
        "feed: 'x' fetch: 'minus' run_options { timeout_in_ms: 60000 }\n"
        "tensor_connection { from_tensor: 'product:0' to_tensor: 'z:0' }"
    )
    words = (
        "run two.pbtxt --callable callable.pbtxt --feed x=x.npy w=w.npy --out o --json"
    )
    run = json.loads(daemon.cli(*words.split()).stdout)
    np.testing.assert_array_equal(
        np.load("o/out0.npy"), -np.load("x.npy") @ np.load("w.npy")
    )
    assert {each["field"]: each["status"] for each in run["options"]} == dict.fromkeys(
        [
            "run_options.timeout_in_ms",
            "callable.feed",
            "callable.fetch",
            "callable.tensor_connection",
        ],
        "honoured",
    )


def test_a_typo_in_a_callable_gets_its_line(daemon):
    Path("callable.pbtxt").write_text("feed: 'x'\nfetsh: 'product'")
    result = daemon.cli(
        "profile", "layer.pbtxt", "--callable", "callable.pbtxt", check=False
    )
    assert result.returncode == 1
    assert "callable.pbtxt:2" in result.stderr and "'fetch'" in result.stderr


def test_a_profile_names_the_first_nan_and_times_the_unwatched_graph(daemon):
    Path("log.pbtxt").write_text(
        graphs.LAYER
        + graphs.float_node("log", "Log", "squashed")
        + graphs.float_node("y", "Neg", "log")
    )
    run = json.loads(
        daemon.cli(
            "profile",
            "log.pbtxt",
            "--feed",
            "x=x.npy",
            "w=w.npy",
            "--set",
            WATCH_ALL,
            "--json",
        ).stdout
    )
    assert any("with a NaN is 'log:0' (Log)" in note for note in run["notes"])
    assert "DebugNanCount" not in {node["op"] for node in run["nodes"]}


def test_timeline_step_traces_some_of_the_timed_steps(daemon):
    words = "profile layer.pbtxt --steps 10 --set graph_options.timeline_step=4 --json"
    run = json.loads(daemon.cli(*words.split()).stdout)
    assert (run["step_ms"]["count"], run["traced_step_ms"]["count"]) == (8, 12)
