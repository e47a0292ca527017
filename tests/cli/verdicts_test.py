"""The gate's status, the notes on contention, and the outcome of pins."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.cli import graphs
from tests.harness.daemon import STEPSCOPE, Daemon
from tests.harness.watching import eventually, status

LARGE = ("layer.pbtxt", "--shape", "x=400000,3")


def ask(daemon, *words):
    return json.loads(daemon.cli(*words, "--json").stdout)


def profile(daemon, rows):
    return ask(daemon, "profile", "layer.pbtxt", "--shape", f"x={rows},3")["run_id"]


def gate(daemon, first, second, percent):
    words = ["compare", first, second, "--fail-if-slower", percent, "--budget", 0.3]
    result = daemon.cli(*words, "--json", check=False)
    return result.returncode, json.loads(result.stdout), result.stderr


def imported(daemon, step_us):
    """A run of one traced step."""
    events = [
        {"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "/cpu:0"}},
        {"ph": "X", "pid": 1, "tid": 0, "ts": 10, "dur": step_us, "name": "Neg"}
        | {"cat": "Op", "args": {"name": "y", "op": "Neg"}},
    ]
    Path("trace.json").write_text(json.dumps({"traceEvents": events}))
    return ask(daemon, "import", "trace.json")["run_id"]


def test_the_gate_times_both_runs_again(daemon):
    small, large = profile(daemon, 4), profile(daemon, 400_000)
    code, compared, said = gate(daemon, small, large, "10%")
    assert (code, compared["verdict"], "more than 10%" in said) == (1, "slower", True)
    assert (compared["first_run_id"], compared["second_run_id"]) == (small, large)
    assert compared["rounds"] >= 10
    assert min(compared["timed_run_ids"]) > large
    assert gate(daemon, large, small, 10)[0] == 0


def test_the_gate_falls_back_on_stored_times_if_the_model_was_replaced(daemon):
    before = profile(daemon, 4)
    Path("layer.pbtxt").write_text(graphs.LAYER.replace("Tanh", "Relu"))
    code, compared, said = gate(daemon, before, profile(daemon, 4), 5)
    assert (compared["rounds"], "has changed" in said) == (0, True)
    step = compared["step_ms"]
    assert code == (1 if step["low"] > 0.05 else 0 if step["high"] <= 0.05 else 3)
    assert gate(daemon, before, before, 5)[0] == 3


@pytest.mark.parametrize("step_us", [1000, 1360])
def test_the_gate_cannot_tell_from_one_imported_step(daemon, step_us):
    code, _, said = gate(daemon, imported(daemon, 1000), imported(daemon, step_us), 5)
    assert (code, "cannot tell" in said) == (3, True)


def test_the_gate_cannot_tell_from_a_run_without_times(daemon):
    words = ["run", "layer.pbtxt", "--feed", "x=x.npy", "w=w.npy", "--out", "out"]
    untimed = ask(daemon, *words)["run_id"]
    assert gate(daemon, profile(daemon, 4), untimed, 5)[1]["rounds"] > 0
    # Without its feed the run cannot be repeated.
    Path("x.npy").unlink()
    code, compared, said = gate(daemon, profile(daemon, 4), untimed, 5)
    assert (code, compared["verdict"]) == (3, "too few steps")
    assert f"run {untimed} timed no step" in said


@contextmanager
def running(*command):
    with subprocess.Popen(command) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def other_call(daemon, *words):
    with running(STEPSCOPE, *words, "--state-dir", daemon.state_dir):
        assert eventually(lambda: status(daemon)["active_runs"])
        yield
    assert eventually(lambda: not status(daemon)["active_runs"])


def blames(run, culprit):
    return any(note.startswith(f"Other {culprit}") for note in run["notes"])


def test_a_run_notes_another_that_computes_but_not_one_that_waits(daemon):
    measured = ["profile", *LARGE, "--steps", 200]
    with other_call(daemon, "profile", *LARGE, "--steps", "1000000"):
        run = ask(daemon, *measured)
        assert blames(run, "runs")
        again = ["compare", run["run_id"], run["run_id"], "--rerun", "--budget", 0.3]
        for repeated in ask(daemon, *again)["timed_run_ids"]:
            assert blames(ask(daemon, "show", repeated), "runs")
    with other_call(daemon, "record", "--seconds", "60"):
        assert not blames(ask(daemon, *measured), "runs")


@pytest.mark.skipif(
    not Path("/proc/self/schedstat").exists(), reason="the kernel counts no waits"
)
def test_a_run_notes_a_process_that_shares_its_core():
    everywhere = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(everywhere)})
    try:
        with Daemon() as daemon, running(sys.executable, "-c", "while True: pass"):
            run = ask(daemon, "profile", *LARGE, "--steps", 200)
    finally:
        os.sched_setaffinity(0, everywhere)
    assert (blames(run, "processes"), blames(run, "runs")) == (True, False)


@pytest.mark.parametrize(
    ("pins", "with_model", "without_model"),
    [
        (["block/last=CPU:1"], "honoured", "honoured"),
        (["block=CPU:1"], "honoured", "honoured"),
        (["block=banana"], "no_effect", "no_effect"),
        (["block=CPU:2"], "no_effect", "no_effect"),
        (["block=/job:ps"], "no_effect", "no_effect"),
        (["blo=CPU:1"], "no_effect", "honoured"),
        (["block=CPU:1", "absent=CPU:1"], "adjusted", "honoured"),
    ],
)
def test_a_pin_is_honoured_only_if_it_matches(daemon, pins, with_model, without_model):
    Path("layer.pbtxt").write_text(
        graphs.LAYER + graphs.float_node("block/last", "Neg", "squashed")
    )
    Path("config.pbtxt").write_text('device_count { key: "CPU" value: 2 }')
    setting = ["--set", f"stepscope.pin={json.dumps(pins)}"]
    check = ["config", "check", "config.pbtxt", *setting]

    def status_of_pin(outcomes):
        return next(v["status"] for v in outcomes if v["field"] == "stepscope.pin")

    run = ask(daemon, "profile", "layer.pbtxt", "--config", "config.pbtxt", *setting)
    assert status_of_pin(run["options"]) == with_model
    moved = any(node["device"].endswith("CPU:1") for node in run["nodes"])
    assert moved == (with_model != "no_effect")
    assert status_of_pin(ask(daemon, *check, "--model", "layer.pbtxt")) == with_model
    assert status_of_pin(ask(daemon, *check)) == without_model
