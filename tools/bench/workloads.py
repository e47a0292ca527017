"""The benchmark's models: Keras applications, frozen, with seeded weights."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float32]

# A workload's name, and its class in keras.applications.
APPLICATIONS = {"mobilenet-v2": "MobileNetV2", "resnet-50": "ResNet50"}

_IMAGE_SHAPE = (224, 224, 3)
# Outputs may differ from TensorFlow's by this share of their largest magnitude.
_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Workload:
    name: str
    graph_file: Path
    feed: str
    fetch: str
    image: Floats


def build(name: str, folder: Path) -> Workload:
    """Writes the workload's GraphDef into `folder`."""
    # Imported late, because the benchmark's workers first choose how it behaves.
    import keras
    import tensorflow as tf
    from tensorflow.python.framework import convert_to_constants

    keras.utils.set_random_seed(1)
    # Logits, because a softmax would hide most of a difference.
    model = getattr(keras.applications, APPLICATIONS[name])(
        weights=None, classifier_activation=None
    )
    images = np.random.default_rng(1).uniform(-1, 1, (8, *_IMAGE_SHAPE))
    images = images.astype(np.float32)
    # With the initial statistics the signal dies out, and anything would match.
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(images, training=True)

    function = tf.function(lambda image: model(image, training=False), autograph=False)
    frozen = convert_to_constants.convert_variables_to_constants_v2(
        function.get_concrete_function(tf.TensorSpec((1, *_IMAGE_SHAPE)))
    )
    graph_file = folder / f"{name}.pb"
    graph_file.write_bytes(frozen.graph.as_graph_def().SerializeToString())
    return Workload(
        name, graph_file, frozen.inputs[0].name, frozen.outputs[0].name, images[:1]
    )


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
