"""The plans of Keras networks stay within their budgets of launches and bytes.

The graphs are in the reference data. The counts come from tools/gpu/plans.py.
"""

import math
import os
import subprocess
from pathlib import Path

import pytest

from tests.harness.daemon import built_file
from tools.gpu import plans

GRAPHS = Path(os.environ["STEPSCOPE_REFERENCE_DATA"], "gpu", "graphs")
HAS_NO_NVRTC = 77


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.mark.parametrize(
    ("name", "most_launches", "most_gigabytes"),
    [
        ("resnet-50", 60, math.inf),
        ("mobilenet-v2", 60, math.inf),
        ("efficientnet-b0", 160, math.inf),
        ("encoder-12x768", 170, 20),
        ("lstm-128x100", 6, math.inf),
        ("train-resnet-50", 900, 22),
        ("train-encoder-6x384", 450, 5),
    ],
)
def test_a_step_at_batch_32_with_tf32(name, most_launches, most_gigabytes, cache):
    settings = [plans.PRECISIONS["tf32"]]
    gpu = plans.profile_dry(GRAPHS / f"{name}.pb.xz", 32, settings, cache)["gpu"]
    assert 0 < gpu["launches"] <= most_launches
    assert 0 < gpu["bytes_moved_outside_contractions"] <= most_gigabytes * 1e9
    assert gpu["replayed"]
    assert gpu["host_waits"] == 1


def test_nvrtc_compiles_every_kernel_of_those_plans(cache):
    program = built_file("runtime/devices/cuda/compile_kernels")
    done = subprocess.run(
        [program, cache / "stepscope" / "kernels", "90"],
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode == HAS_NO_NVRTC:
        pytest.skip(done.stderr)
    assert done.returncode == 0, done.stdout + done.stderr
