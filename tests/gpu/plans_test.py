"""The plans of Keras networks stay within their budgets of launches and bytes.

The graphs are in the reference data. The counts come from tools/gpu/plans.py.
"""

import math
import os
from pathlib import Path

import pytest

from tools.gpu import plans

GRAPHS = Path(os.environ["STEPSCOPE_REFERENCE_DATA"], "gpu", "graphs")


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
def test_a_step_at_batch_32_with_tf32(name, most_launches, most_gigabytes, tmp_path):
    settings = [plans.PRECISIONS["tf32"]]
    gpu = plans.profile_dry(GRAPHS / f"{name}.pb.xz", 32, settings, tmp_path)["gpu"]
    assert 0 < gpu["launches"] <= most_launches
    assert 0 < gpu["bytes_moved_outside_contractions"] <= most_gigabytes * 1e9
    assert gpu["replayed"]
    assert gpu["host_waits"] == 1
