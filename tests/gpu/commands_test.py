"""What the command line says of GPUs, with and without one."""

import json

import numpy as np
import pytest

from tests.cli import graphs
from tests.harness.daemon import SIMULATED_GPU, Daemon, built_file


@pytest.fixture(scope="module")
def daemon():
    with Daemon(SIMULATED_GPU) as running:
        yield running
        assert running.stop() == 0, running.log()


@pytest.fixture
def model(tmp_path):
    (tmp_path / "layer.pbtxt").write_text(graphs.LAYER)
    return tmp_path / "layer.pbtxt"


def test_it_says_why_there_is_no_gpu(tmp_path, model):
    (tmp_path / "text.so").write_text("not a library")
    reasons = {
        tmp_path / "absent.so": "there is no CUDA plug-in at",
        tmp_path / "text.so": "the CUDA plug-in cannot be loaded",
        built_file("tests/harness/libloopback_bind.so"): "is not a GPU plug-in",
    }
    for plugin, reason in reasons.items():
        with Daemon(["--gpu-plugin", plugin]) as daemon:
            assert reason in daemon.cli("devices").stdout
            assert reason in daemon.cli("doctor").stdout
            refused = daemon.cli("verify", model, check=False)
            assert (refused.returncode, reason in refused.stderr) == (1, True)
            daemon.cli("run", model, "--random-inputs", "--out", tmp_path)


def test_the_real_plug_in_loads_and_finds_no_card():
    plugin = built_file("runtime/devices/cuda/libstepscope_cuda.so")
    if not plugin.exists():
        with Daemon() as daemon:
            assert "or set CUDA_HOME" in daemon.cli("devices").stdout
        pytest.skip("this build has no CUDA plug-in")
    for flags in [[], ["--gpu-plugin", plugin]]:
        with Daemon(flags) as daemon:
            assert "NVIDIA driver" in daemon.cli("devices").stdout


def machine(**fields):
    """A daemon whose simulated machine has these fields."""
    env = {f"STEPSCOPE_SIMULATED_{k.upper()}": str(v) for k, v in fields.items()}
    return Daemon(SIMULATED_GPU, env=env)


def test_gpus_that_cannot_be_used_are_skipped_with_their_reasons(model):
    old = "physical GPU 0 (simulated accelerator) is skipped: it is too old"
    busy = "physical GPU 1 (simulated accelerator) is skipped: the GPU is busy"
    with machine(gpus=3, old_gpus=0b001, busy_gpus=0b010) as daemon:
        listed = daemon.cli("devices").stdout
        # Listing opens no GPU, so nothing is known yet of the busy one.
        assert (old in listed, busy in listed) == (True, False)
        run = json.loads(daemon.cli("profile", model, "--json").stdout)
        nodes = {node["name"]: node for node in run["nodes"]}
        assert nodes["product"]["device"].endswith("GPU:1")
        assert any(busy in note for note in run["notes"])
        assert busy in daemon.cli("devices").stdout
        checked = daemon.cli("doctor").stdout
        assert (busy in checked, "GPU:1: " in checked) == (True, True)


def test_a_model_runs_when_no_card_opens(model):
    with machine(busy_gpus=1) as daemon:
        daemon.cli("profile", model)
        assert (
            "No GPU kernel was checked: physical GPU 0" in daemon.cli("doctor").stdout
        )
        refused = daemon.cli("verify", model, check=False)
        assert (refused.returncode, "the GPU is busy" in refused.stderr) == (1, True)


def test_doctor_passes_on_a_card_before_ampere():
    with machine(generation=7) as daemon:
        cases = json.loads(daemon.cli("doctor", "--json").stdout)["comparisons"]
    assert any(c["op"] == "MatMul" and "bfloat16" in c["name"] for c in cases)
    assert any("70000" in c["name"] for c in cases)


def test_devices_and_ops(daemon):
    devices = json.loads(daemon.cli("devices", "--json").stdout)
    assert [device["type"] for device in devices] == ["CPU", "GPU"]
    assert "No GPU" not in daemon.cli("devices").stdout
    ops = {
        o["name"]: o["devices"] for o in json.loads(daemon.cli("ops", "--json").stdout)
    }
    assert (ops["Conv2D"], ops["Lgamma"]) == (["CPU", "GPU"], ["CPU"])


def test_doctor(daemon):
    cases = json.loads(daemon.cli("doctor", "--json").stdout)["comparisons"]
    assert {"Conv2D", "Softmax", "ResourceApplyAdam"} <= {case["op"] for case in cases}
    count = len(cases)
    assert f"GPU:0: {count} of {count} cases agree" in daemon.cli("doctor").stdout


def test_verify_names_the_first_node_that_differs(daemon, model, tmp_path):
    assert "agrees with the CPU at 2 nodes" in daemon.cli("verify", model).stdout
    # TF32 drops the fraction, which is all that is left of the sum.
    np.save(tmp_path / "x.npy", np.float32([[4096.25, -4096, 0]]))
    np.save(tmp_path / "w.npy", np.ones((3, 2), np.float32))
    result = daemon.cli(
        *("verify", model, "--feed", f"x={tmp_path / 'x.npy'}"),
        *("--feed", f"w={tmp_path / 'w.npy'}", "--set", "stepscope.allow_tf32=true"),
        check=False,
    )
    assert result.returncode == 1
    assert "differ is 'product' (MatMul)" in result.stdout


@pytest.mark.parametrize("bfloat16", ["false", "true"])
def test_verify_allows_for_mixed_precision(daemon, model, bfloat16):
    result = daemon.cli(
        *("verify", model, "--set", f"stepscope.mix_bfloat16={bfloat16}"),
        *("--set", "graph_options.rewrite_options.auto_mixed_precision=ON"),
    )
    assert "agrees with the CPU at 5 nodes" in result.stdout


def test_a_profile_counts_kernels_once_and_says_that_steps_replay(daemon, model):
    run = json.loads(daemon.cli("profile", model, "--json").stdout)
    nodes = {node["name"]: node for node in run["nodes"]}
    assert nodes["product"]["device"].endswith("GPU:0")
    assert nodes["product"]["calls"] == 1
    assert any("replay as one CUDA graph" in note for note in run["notes"])
