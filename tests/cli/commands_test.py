"""Every command, as a user or a script calls it."""

import json
import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from tests.cli import graphs
from tests.harness.daemon import STEPSCOPE, run_cli


def as_json(daemon, *words):
    result = daemon.cli(*words, "--json")
    assert result.stderr == ""
    return json.loads(result.stdout)


def test_run_writes_the_fetches_in_order(daemon):
    words = "--feed x=x.npy w:0=w.npy --fetch squashed product:0 layer.pbtxt --out a/b"
    report = daemon.cli("run", *words.split()).stdout
    product = np.load("x.npy") @ np.load("w.npy")
    np.testing.assert_allclose(np.load("a/b/out0.npy"), np.tanh(product), rtol=1e-5)
    np.testing.assert_array_equal(np.load("a/b/out1.npy"), product, strict=True)
    rows = [line.split() for line in report.splitlines()]
    assert ["product:0", "float32[4,2]", "a/b/out1.npy"] in rows


def test_run_node_alone_fetches_nothing(daemon):
    run = as_json(
        daemon,
        "run",
        "layer.pbtxt",
        "--run-node",
        "product",
        "--random-inputs",
        "--out",
        "o",
    )
    assert (run["outputs"], run["targets"]) == ([], ["product"])
    assert os.listdir("o") == []


def test_profile_needs_only_the_model(daemon):
    Path("my modèle.bytes").write_text(graphs.LAYER)
    result = daemon.cli("profile", "my modèle.bytes")
    assert result.stderr == ""
    for part in [
        "my modèle.bytes",
        "Step time",
        "random",
        "Notes",
        "Top ops",
        "MatMul",
    ]:
        assert part in result.stdout
    latest = as_json(daemon, "runs")[0]["run_id"]
    assert daemon.cli("show", latest).stdout == result.stdout
    assert "my modèle.bytes" in daemon.cli("runs").stdout


def test_profile_as_json(daemon):
    run = as_json(daemon, "profile", "layer.pbtxt", "--shape", "x=5,3", "--steps", 7)
    assert run["first_step_ms"] > 0
    assert run["step_ms"]["count"] == 7
    assert 0 < run["step_ms"]["min"] <= run["step_ms"]["median"]
    assert run["traced_step_ms"]["median"] > 0
    assert run["outputs"] == [
        {"name": "squashed:0", "dtype": "float32", "shape": [5, 2]}
    ]
    (product,) = [node for node in run["nodes"] if node["op"] == "MatMul"]
    assert product["name"] in ("product", "squashed")
    assert product["device"].endswith("CPU:0")
    assert product["time_us"] > 0
    assert product["flops"] >= 2 * 5 * 3 * 2
    assert sum(row["share"] for row in run["ops"]) == pytest.approx(1)
    assert as_json(daemon, "show", run["run_id"]) == run


def test_set_wins_over_the_files_and_every_option_is_reported(daemon):
    Path("config").write_text("intra_op_parallelism_threads: 2 log_device_placement: 0")
    Path("options").write_text('{"timeoutInMs": 600000}')
    words = [
        *("profile", "layer.pbtxt", "--steps", 1, "--run-options", "options"),
        *("--set", "intra_op_parallelism_threads=1", "gpu_options.allow_growth=True"),
        *("--config", "config"),
    ]
    outcomes = {
        v["field"]: (v["value"], v["status"])
        for v in as_json(daemon, *words)["options"]
    }
    assert outcomes["intra_op_parallelism_threads"] == ("1", "honoured")
    assert outcomes["log_device_placement"] == ("false", "honoured")
    assert outcomes["gpu_options.allow_growth"] == ("true", "no_effect")
    assert outcomes["run_options.timeout_in_ms"] == ("600000", "honoured")
    assert "no effect  gpu_options.allow_growth=true" in daemon.cli(*words).stdout


def test_config_check(daemon):
    Path("config").write_text(
        "inter_op_parallelism_threads: 1\n"
        "intra_op_parallelism_threads: 1000000\n"
        "gpu_options { allow_growth: false }\n"
    )
    outcomes = as_json(daemon, "config", "check", "config")
    assert {v["field"]: v["status"] for v in outcomes} == {
        "inter_op_parallelism_threads": "honoured",
        "intra_op_parallelism_threads": "adjusted",
        "gpu_options.allow_growth": "no_effect",
    }
    text = daemon.cli("config", "check", "config").stdout
    assert all(v["reason"] and v["reason"] in text for v in outcomes)
    Path("config").write_text("")
    assert as_json(daemon, "config", "check", "config") == []


def test_inspect(daemon):
    Path("model").write_text(graphs.LAYER + graphs.float_node("z", "Levitate", "x"))
    model = as_json(daemon, "inspect", "model")
    assert (model["format"], model["nodes"]) == ("graphdef_text", 5)
    assert {"name": "x:0", "dtype": "float32", "shape": [None, 3]} in model["inputs"]
    assert [op["op"] for op in model["ops"] if not op["supported"]] == ["Levitate"]
    text = daemon.cli("inspect", "model").stdout
    assert "float32[?,3]" in text
    assert "not supported" in text


def test_ops_and_devices(daemon):
    ops = {op["name"]: op["devices"] for op in as_json(daemon, "ops")}
    assert "CPU" in ops["Conv2D"]
    assert len(daemon.cli("ops").stdout.splitlines()) == len(ops) + 1
    cpu = as_json(daemon, "devices")[0]
    assert cpu["type"] == "CPU"
    assert cpu["name"] in daemon.cli("devices").stdout


def test_a_target_wins_over_the_state_directory(daemon, folder):
    address = as_json(daemon, "daemon", "status")["address"]
    other = folder / "other"
    result = run_cli("--target", address, "daemon", "status", state_dir=other)
    assert f"pid {daemon.process.pid}" in result.stdout
    assert not other.exists()


def test_the_daemon_starts_when_needed_and_keeps_its_history(folder):
    def ask(*words):
        return json.loads(run_cli(*words, "--json", state_dir=folder / "state").stdout)

    try:
        assert ask("daemon", "stop") == {"running": False, "stopped": False}
        assert not ask("daemon", "status")["running"]
        run_id = ask("profile", "layer.pbtxt", "--steps", 1)["run_id"]
        assert ask("daemon", "status")["auto_started"]
        assert ask("daemon", "stop")["stopped"]
        assert not ask("daemon", "status")["running"]
        assert [run["run_id"] for run in ask("runs")] == [run_id]
    finally:
        ask("daemon", "stop")


def test_a_terminal_shows_progress_and_ctrl_c_cancels(daemon):
    history = as_json(daemon, "runs")
    screen, terminal = pty.openpty()
    words = ["profile", "layer.pbtxt", "--shape", "x=1000000,3", "--steps", "1000000"]
    with subprocess.Popen(
        [STEPSCOPE, "--state-dir", daemon.state_dir, *words],
        stderr=terminal,
        env={"TERM": "xterm"},
        # The test itself may run with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        shown = b""
        while b"steps done" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        while b"cancelled" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert process.returncode == -signal.SIGINT
    while as_json(daemon, "daemon", "status")["active_runs"]:
        time.sleep(0.01)
    assert as_json(daemon, "runs") == history


def test_control_characters_never_reach_the_terminal(daemon):
    name = "a\x1b[2J\nb"
    Path("model").write_text(
        graphs.placeholder(name, shape=[1]) + graphs.float_node("y", "Tanh", name)
    )
    for words in [["inspect"], ["profile"], ["profile", "--fetch", name + "c"]]:
        result = daemon.cli(*words, "model", check=False)
        assert "\x1b" not in result.stdout + result.stderr
        assert r"a\x1b[2J\x0ab" in result.stdout + result.stderr
    assert as_json(daemon, "inspect", "model")["inputs"][0]["name"] == name + ":0"


@pytest.mark.parametrize(
    "command", ["", "run", "profile", "show", "config check", "daemon"]
)
def test_help_has_examples(daemon, command):
    assert f"\n  stepscope {command}" in daemon.cli(*command.split(), "--help").stdout


NUMBERS = np.arange(24).reshape(2, 3, 4)


@pytest.mark.parametrize(
    ("dtype", "array"),
    [
        ("DT_FLOAT", np.asfortranarray(NUMBERS.astype(">f4"))),
        ("DT_FLOAT", np.zeros((0, 3), np.float32)),
        ("DT_DOUBLE", np.array(0.1)),
        ("DT_HALF", NUMBERS.astype(np.float16)),
        ("DT_INT64", NUMBERS.T - 7),
        ("DT_UINT16", NUMBERS.astype(">u2")),
        ("DT_INT8", NUMBERS.astype(np.int8)),
        ("DT_BOOL", NUMBERS % 3 == 0),
        ("DT_COMPLEX128", (NUMBERS + 2j).astype(">c16")),
        ("DT_STRING", np.array([b"a\0b", b""])),
        ("DT_STRING", np.array([["é", "€😀"], ["", "abc"]], ">U3").T),
    ],
)
def test_arrays_come_back_as_numpy_wrote_them(daemon, dtype, array):
    Path("model").write_text(graphs.identity(dtype))
    want = np.char.encode(array, "utf-8") if array.dtype.kind == "U" else array
    for version in [(1, 0), (2, 0), (3, 0)]:
        with open("in", "wb") as file:
            np.lib.format.write_array(file, array, version)
        daemon.cli("run", "model", "--feed", "x=in", "--out", ".")
        np.testing.assert_array_equal(
            np.load("out0.npy"), want.astype(want.dtype.newbyteorder("<")), strict=True
        )


def test_strings_that_npy_cannot_hold_travel_as_tensor_protos(daemon):
    Path("model").write_text(graphs.identity("DT_STRING"))
    # dtype: DT_STRING, tensor_shape {}, string_val: "a\0".
    proto = b"\x08\x07\x12\x00\x42\x02a\x00"
    Path("in").write_bytes(proto)
    run = as_json(daemon, "run", "model", "--feed", "x=in", "--out", "o")
    assert run["outputs"][0]["file"] == "o/out0.tensor.pb"
    assert Path("o/out0.tensor.pb").read_bytes() == proto
