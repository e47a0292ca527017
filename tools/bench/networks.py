"""The functions behind the benchmark's workloads, with seeded weights."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from tests.keras_models.weights import fit_batch_norms, vary_constant_weights

# A function of one tensor, and that tensor's shape.
type Network = tuple[Callable[[Any], Any], tuple[int, ...]]

IMAGE = (224, 224, 3)


def one_op() -> Network:
    return tf.sin, (1, 4)


def small_ops() -> Network:
    def chain(x: Any) -> Any:
        for _ in range(2500):
            x = tf.sin(x + tf.reverse(x, [1]) * x)
        return x

    return chain, (1, 4)


def loop() -> Network:
    def repeat(x: Any) -> Any:
        return tf.while_loop(
            lambda i, _: i < 10_000, lambda i, y: (i + 1, tf.sin(y)), (0, x)
        )[1]

    return repeat, (1, 4)


def lstm() -> Network:
    inputs = keras.Input((100, 64))
    model = keras.Model(inputs, layers.LSTM(128)(inputs))
    return model, (1, 100, 64)


def application(name: str, batch: int = 1) -> Network:
    # Logits, because a softmax would hide most of a difference.
    model = getattr(keras.applications, name)(weights=None, classifier_activation=None)
    images = np.random.default_rng(1).uniform(-1, 1, (8, *IMAGE))
    fit_batch_norms(model, images.astype(np.float32))
    return model, (batch, *IMAGE)


def encoder() -> Network:
    x = inputs = keras.Input((128, 384))
    for _ in range(6):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(12, 32)(x, x))
        widened = layers.Dense(384)(layers.Dense(1536, "gelu")(x))
        x = layers.LayerNormalization()(x + widened)
    model = keras.Model(inputs, x)
    vary_constant_weights(model)
    return model, (1, 128, 384)


def large_feed() -> Network:
    return lambda x: x[:, 0, 0], (1, 1024, 1024, 3)


def classifier() -> Any:
    x = inputs = keras.Input((32, 32, 3))
    for channels in [32, 64, 128]:
        for _ in range(2):
            x = layers.Conv2D(channels, 3, padding="same", use_bias=False)(x)
            x = layers.ReLU()(layers.BatchNormalization()(x))
        x = layers.MaxPooling2D()(x)
    return keras.Model(inputs, layers.Dense(10)(layers.Flatten()(x)))


def training_step(model: Any, batch: Any) -> tuple[Any, Any, Any]:
    """Adds a step on inputs like `batch`. Returns its inputs, labels and loss."""
    optimiser = keras.optimizers.Adam()
    optimiser.build(model.trainable_weights)

    def step(inputs: Any, labels: Any) -> Any:
        with tf.GradientTape() as tape:
            loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)(
                labels, model(inputs, training=True)
            )
        optimiser.apply(tape.gradient(loss, model.trainable_weights))
        return loss

    inputs = tf.compat.v1.placeholder(batch.dtype, batch.shape)
    labels = tf.compat.v1.placeholder(tf.int64, (len(batch), *model.output_shape[1:-1]))
    return inputs, labels, tf.function(step, autograph=False)(inputs, labels)
