"""The benchmark's models give TensorFlow's outputs, optimised or not."""

import numpy as np
import pytest

from tests.harness.daemon import Daemon
from tests.keras_models.weights import check_outputs
from tools.bench import workloads


@pytest.mark.parametrize(
    "name",
    ["lstm-128x100", "mobilenet-v2", "resnet-50", "encoder-6x384", "cnn-training"],
)
def test_matches_tensorflow(name, tmp_path):
    case = workloads.build(name, tmp_path)
    with Daemon() as daemon:
        for disabled in (False, True):
            daemon.cli(
                *("run", case.model, *case.flags(), "--out", tmp_path, "--set"),
                f"graph_options.rewrite_options.disable_meta_optimizer={disabled}",
            )
            output = np.load(tmp_path / "out0.npy")
            case.check([output])
    with pytest.raises(AssertionError):
        case.check([output * np.float32(1.001)])


def test_the_check_of_logits_can_fail():
    logits = np.linspace(-1, 1, 10, dtype=np.float32)
    for got, want in [
        (logits + 1e-3, logits),
        (logits * np.nan, logits),
        (logits[np.newaxis], logits),
        (logits * 0, logits * 0),
    ]:
        with pytest.raises(ValueError, match=r"output|flat"):
            check_outputs(got, want)
