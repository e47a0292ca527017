"""What Keras 3 emits for each of its parts runs, forward and backward."""

import inspect

import keras
import numpy as np
import pytest
import tensorflow as tf

from tests.keras_models import parts

v1 = tf.compat.v1


@pytest.fixture(autouse=True)
def _graph():
    with tf.Graph().as_default():
        yield


def random_feeds(*shapes):
    random = np.random.default_rng(1)
    return {
        v1.placeholder(tf.float32, (None, *shape)): random.normal(0, 2, (3, *shape))
        for shape in shapes
    }


def assert_same_steps(daemon, fetches, feeds, steps=1):
    initialise = v1.global_variables_initializer()

    def run(target):
        config = v1.ConfigProto(isolate_session_state=True)
        with v1.Session(target, config=config) as session:
            session.run(initialise)
            return tf.nest.flatten([session.run(fetches, feeds) for _ in range(steps)])

    wanted = run("")
    assert np.isfinite(wanted[0]).all() and np.any(wanted[0])
    for got, want in zip(run(daemon.target), wanted, strict=True):
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        np.testing.assert_allclose(got, want, atol=2e-5 * (1 + np.abs(want).max()))


def apply(setting):
    make, shapes = setting
    layer, feeds = make(), random_feeds(*shapes)
    inputs = list(feeds)
    # Merging layers take a list, and attention its query and value.
    if len(inputs) > 1 and "query" not in inspect.signature(layer.call).parameters:
        inputs = [inputs]
    return layer, feeds, layer(*inputs, training=True)


@pytest.mark.parametrize("name", parts.LAYERS)
def test_layer(name, daemon):
    layer, feeds, output = apply(parts.LAYERS[name])
    sources = [*feeds, *(weight.value for weight in layer.trainable_weights)]
    gradients = tf.gradients(tf.sin(output), sources)
    assert_same_steps(daemon, [output, *map(tf.convert_to_tensor, gradients)], feeds)


@pytest.mark.parametrize("name", parts.PREPROCESSING)
def test_preprocessing(name, daemon):
    _, feeds, output = apply(parts.PREPROCESSING[name])
    assert_same_steps(daemon, [output], feeds)


@pytest.mark.parametrize("name", parts.LOSSES)
def test_loss(name, daemon):
    feeds = random_feeds([4], [4])
    truth, guess = map(tf.nn.softmax, feeds)
    if name.startswith(("Sparse", "CategoricalGeneralized")):
        truth = tf.argmax(truth, -1)
    loss = getattr(keras.losses, name)()(truth, guess)
    assert_same_steps(daemon, [loss, *tf.gradients(loss, list(feeds)[1])], feeds)


def test_ctc_loss(daemon):
    feeds = random_feeds([6, 4])
    labels = tf.constant([[1, 2], [3, 3], [2, 0]])
    loss = keras.ops.ctc_loss(labels, *feeds, [2, 2, 1], [6, 5, 6])
    assert_same_steps(daemon, [loss, *tf.gradients(loss, [*feeds])], feeds)


@pytest.mark.parametrize("name", parts.OPTIMISERS)
def test_optimiser(name, daemon):
    """The embedding's gradient is sparse, and the rest are dense."""
    model = keras.Sequential(
        [keras.Input([2]), keras.layers.Embedding(5, 3), keras.layers.Dense(2)]
    )
    optimiser = getattr(keras.optimizers, name)(0.1, global_clipnorm=1)
    optimiser.build(model.trainable_weights)

    @tf.function(autograph=False)
    def step():
        with tf.GradientTape() as tape:
            loss = tf.square(model(tf.constant([[0, 3], [3, 4]])) - 1)
        optimiser.apply(tape.gradient(loss, model.trainable_weights))
        return [tf.identity(weight.value) for weight in model.trainable_weights]

    assert_same_steps(daemon, step(), {}, steps=3)
