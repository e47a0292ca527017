"""The benchmark's models: Keras applications, frozen, with seeded weights."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tests.keras_models.weights import Floats, fit_batch_norms

# A workload's name, and its class in keras.applications.
APPLICATIONS = {"mobilenet-v2": "MobileNetV2", "resnet-50": "ResNet50"}

_IMAGE_SHAPE = (224, 224, 3)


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
    fit_batch_norms(model, images)

    function = tf.function(lambda image: model(image, training=False), autograph=False)
    frozen = convert_to_constants.convert_variables_to_constants_v2(
        function.get_concrete_function(tf.TensorSpec((1, *_IMAGE_SHAPE)))
    )
    graph_file = folder / f"{name}.pb"
    graph_file.write_bytes(frozen.graph.as_graph_def().SerializeToString())
    return Workload(
        name, graph_file, frozen.inputs[0].name, frozen.outputs[0].name, images[:1]
    )
