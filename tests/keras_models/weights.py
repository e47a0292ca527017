"""Random weights with which a deep network's output still depends on all of it.

With Keras's initial weights the signal dies out, and any runtime would match.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float32]

# Outputs may differ from TensorFlow's by this share of their largest magnitude.
_TOLERANCE = 1e-4


def vary_constant_weights(model: Any) -> None:
    """Biases start as zeros, and scales as ones or nearly zero."""
    random = np.random.default_rng(1)
    for weight in model.trainable_weights:
        value = weight.numpy()
        if np.ptp(value) == 0:
            weight.assign(value + random.normal(0, 0.1, value.shape))


def fit_batch_norms(model: Any, inputs: Any) -> None:
    """Sets the moving statistics to those of `inputs`."""
    for layer in model.layers:
        if hasattr(layer, "moving_variance"):
            layer.momentum = 0.0
    model(inputs, training=True)


def check_outputs(got: Floats, want: Floats) -> float:
    """Returns the relative difference, or raises if it is more than rounding."""
    if want.std() < 0.01:
        raise ValueError("the expected logits are flat, so a match would mean nothing")
    if got.shape != want.shape:
        raise ValueError(f"the output's shape is {got.shape}, not {want.shape}")
    difference = float(np.abs(got - want).max() / np.abs(want).max())
    if not difference <= _TOLERANCE:
        raise ValueError(f"the output differs from TensorFlow's by {difference:.1e}")
    return difference
