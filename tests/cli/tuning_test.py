"""compare, whatif and tune, as a script would use them."""

import json
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from tests.cli import graphs
from tests.harness.daemon import SANITIZED, STEPSCOPE

QUICK = ("--budget", 0.05)
FUSION = "graph_options.rewrite_options.remapping"
JIT = "graph_options.optimizer_options.global_jit_level"


def ask(daemon, *words):
    return json.loads(daemon.cli(*words, "--json").stdout)


def profile(daemon, *flags, rows=4):
    shape = [] if "--feed" in flags else ["--shape", f"x={rows},3"]
    return ask(daemon, "profile", "layer.pbtxt", *shape, *flags)["run_id"]


def error_of(daemon, *words, status=1):
    result = daemon.cli(*words, check=False)
    assert result.returncode == status
    return result.stderr


def test_stored_runs_are_compared_without_running_anything(daemon):
    small, large = profile(daemon), profile(daemon, rows=400_000)
    runs = ask(daemon, "runs")
    same = ask(daemon, "compare", large, large)
    assert (same["verdict"], same["warnings"]) == ("no measurable difference", [])
    compared = ask(daemon, "compare", small, large)
    assert (compared["rounds"], compared["step_ms"]["change"] > 1) == (0, True)
    assert "The inputs differ" in compared["warnings"][0]
    assert compared["peak_bytes"]["second"] > 400_000 * 12
    assert ask(daemon, "runs") == runs


def test_a_rerun_needs_no_files_and_decides_later_comparisons(daemon):
    first = profile(daemon, "--feed", "x=x.npy", "w=w.npy")
    second = profile(daemon, "--feed", "x=x.npy", "w=w.npy", "--set", f"{FUSION}=OFF")
    Path("x.npy").unlink()
    fresh = ask(daemon, "compare", first, second, "--rerun", *QUICK)
    assert fresh["rounds"] >= 10
    # Noise decides whether the medians of two equally fast runs draw a warning.
    assert [warning for warning in fresh["warnings"] if "medians" not in warning] == []
    assert fresh["settings"] == [{"field": FUSION, "first": None, "second": "OFF"}]
    later = ask(daemon, "compare", first, second)
    assert later["step_ms"] == fresh["step_ms"]
    assert later["timed_run_ids"] == [fresh["first_run_id"], fresh["second_run_id"]]
    assert ask(daemon, "compare", first, fresh["second_run_id"])["rounds"] == 0


def test_a_rerun_refuses_what_is_no_longer_the_same(daemon):
    np.save("large.npy", np.ones([400_000, 3], np.float32))
    run = profile(daemon, "--feed", "x=large.npy", "--steps", 2)
    again = ["compare", run, run, "--rerun", *QUICK]
    daemon.cli(*again)
    Path("large.npy").rename("moved.npy")
    assert "give it again with --feed x=FILE" in error_of(daemon, *again)
    Path("moved.npy").rename("large.npy")
    assert "is not the one" in error_of(daemon, *again, "--feed", "x=x.npy")
    daemon.cli(*again, "--feed", "x=large.npy")
    Path("layer.pbtxt").write_text(graphs.LAYER.replace("Tanh", "Relu"))
    assert "has changed" in error_of(daemon, *again, "--feed", "x=large.npy")


def test_nodes_are_matched_through_fusion_and_moves_are_listed(daemon):
    Path("layer.pbtxt").write_text(
        graphs.LAYER + graphs.float_node("last", "Neg", "squashed")
    )
    fused = profile(daemon, rows=4096)
    settings = [f"{JIT}=OFF", "device_count.CPU=2", "stepscope.pin=last=CPU:1"]
    compared = ask(daemon, "compare", fused, "--set", *settings, *QUICK)
    kernels = {(n["first_kernels"], n["second_kernels"]) for n in compared["nodes"]}
    assert kernels == {(1, 1), (1, 2)}
    assert compared["moved"] == [
        {"name": "last", "op": "Neg", "first": "CPU:0", "second": "CPU:1"}
    ]


def test_an_imported_trace_compares_but_cannot_be_repeated(daemon):
    run = profile(daemon, rows=4096)
    daemon.cli("export", run, "--format", "chrome", "--out", "trace.json")
    imported = ask(daemon, "import", "trace.json")["run_id"]
    compared = ask(daemon, "compare", run, imported)
    assert {node["name"] for node in compared["nodes"]} == {"product", "squashed"}
    assert "imported trace" in compared["warnings"][0]
    assert "no model file" in error_of(daemon, "compare", run, imported, "--rerun")


@pytest.mark.parametrize(
    "words",
    [
        ["compare", 1],
        ["compare", 1, "two"],
        ["compare", 1, 2, "--set", "placement_period=1"],
        ["compare", 1, 2, "--fail-if-slower", -1],
        ["whatif", 1, "--faster", "Tanh"],
        ["whatif", 1, "--threads", 0],
        ["tune", "layer.pbtxt", "--goal", "joy"],
        ["tune", "layer.pbtxt", "--memory-limit", "lots"],
    ],
)
def test_wrong_usage(daemon, words):
    assert "--help" in error_of(daemon, *words, status=2)


def test_predictions_are_labelled(daemon):
    run = profile(daemon, rows=100_000)
    assert "not measurements" in daemon.cli("whatif", run).stdout
    answer = ask(daemon, "whatif", run, "--faster", "MatMul=2", "squashed=2x")
    (prediction,) = answer["predictions"]
    assert -0.501 < prediction["change"] < 0
    assert "'Conv2D' ran" in error_of(daemon, "whatif", run, "--faster", "Conv2D=2")


@pytest.fixture
def table():
    """A step that computes a large constant anew unless it is folded."""
    Path("table.pbtxt").write_text(
        graphs.placeholder("x", shape=[-1, 1])
        + "".join(
            graphs.node(name, "Const", dtype=f"type: {dtype}", value=value)
            for name, dtype, value in [
                (
                    "many",
                    "DT_FLOAT",
                    "tensor { dtype: DT_FLOAT float_val: 0.5"
                    " tensor_shape { dim { size: 1000000 } } }",
                ),
                ("axis", "DT_INT32", "tensor { dtype: DT_INT32 int_val: 0 }"),
            ]
        )
        + graphs.float_node("sines", "Sin", "many")
        + graphs.float_node("total", "Sum", "sines", "axis")
        + graphs.float_node("y", "Mul", "x", "total")
    )
    return ["table.pbtxt", "--set", "graph_options.optimizer_options.opt_level=L0"]


def test_tuning_writes_a_config_that_works(daemon, table):
    result = ask(daemon, "tune", *table, "--budget", 3, "--out", "best.pbtxt")
    assert (result["improved"], result["engine"]) == (True, "stepscope")
    assert "opt_level" not in result["config"]
    assert Path("best.pbtxt").read_text() == result["config"]
    assert result["python"].startswith("# Measured on Stepscope's runtime")
    tuned = ask(daemon, "profile", "table.pbtxt", "--config", "best.pbtxt")
    assert [node["op"] for node in tuned["nodes"]] == ["Mul"]
    stored = {run["run_id"] for run in ask(daemon, "runs")}
    assert {trial["run_id"] for trial in result["trials"]} <= stored
    confirmed = ask(daemon, "compare", *result["confirmation"]["run_ids"])
    assert confirmed["verdict"] == "faster"


@pytest.mark.skipif(SANITIZED, reason="the winner depends on the kernels' speed")
def test_tuning_for_throughput_checks_larger_batches(daemon, table):
    flags = ["--clients", 2, "--batch", 512, "--budget", 4]
    result = ask(daemon, "tune", *table, *flags)
    assert result["goal"] == "throughput"
    assert "# Feed batches of 512." in result["python"]


def test_a_batch_that_changes_the_outputs_is_rejected(daemon):
    Path("layer.pbtxt").write_text(
        graphs.LAYER + graphs.float_node("loss", "L2Loss", "squashed")
    )
    result = ask(daemon, "tune", "layer.pbtxt", "--batch", 64, "--budget", 1)
    (trial,) = (each for each in result["trials"] if each["batch_size"])
    assert (trial["outcome"], trial["run_id"]) == ("rejected", None)
    assert "the output 'loss:0' is off by" in trial["reason"]


def test_a_memory_limit_that_nothing_meets_fails(daemon, table):
    words = ["tune", *table, "--memory-limit", "1KiB", "--budget", 0.5]
    result = daemon.cli(*words, check=False)
    assert (result.returncode, "No trial fits in 1.00 KiB" in result.stdout) == (
        1,
        True,
    )


def test_cancelled_tuning_keeps_its_trials_and_frees_the_daemon(daemon, table):
    before = len(ask(daemon, "runs"))
    command = [STEPSCOPE, "tune", *table, "--budget", "600"]
    with subprocess.Popen([*command, "--state-dir", daemon.state_dir]) as tuning:
        while len(ask(daemon, "runs")) == before:
            assert tuning.poll() is None
        tuning.send_signal(signal.SIGTERM)
    while (status := ask(daemon, "daemon", "status"))["active_runs"]:
        time.sleep(0.01)
    assert status["tensor_bytes_in_use"] == 0
    assert ask(daemon, "runs")[-before - 1]["name"] == "tuning: start"
