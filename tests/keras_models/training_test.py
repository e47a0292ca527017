"""A stock client trains on the daemon as it does in process, and saves the result."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from tests.keras_models import networks

v1 = tf.compat.v1

STEPS = 50
IN_PROCESS = ""


def cross_entropy(model, inputs, labels):
    return keras.losses.SparseCategoricalCrossentropy(from_logits=True)(
        labels, model(inputs, training=True)
    )


def with_keras_optimiser(model, inputs, labels):
    optimiser = keras.optimizers.Adam(0.01)
    optimiser.build(model.trainable_weights)

    @tf.function(autograph=False)
    def step(inputs, labels):
        with tf.GradientTape() as tape:
            loss = cross_entropy(model, inputs, labels)
        optimiser.apply(tape.gradient(loss, model.trainable_weights))
        return loss

    return step(inputs, labels)


def with_v1_optimiser(model, inputs, labels):
    loss = tf.function(cross_entropy, autograph=False)(model, inputs, labels)
    variables = [weight.value for weight in model.trainable_weights]
    update = v1.train.MomentumOptimizer(0.1, 0.9).minimize(loss, var_list=variables)
    with tf.control_dependencies([update]):
        return tf.identity(loss)


def batches(inputs):
    """Each class has a pattern of its own, with noise."""
    random = np.random.default_rng(1)
    patterns = random.normal(0, 1, (networks.CLASSES, *inputs.shape[1:]))
    for _ in range(STEPS):
        labels = random.integers(0, networks.CLASSES, 16)
        values = patterns[labels] + random.normal(0, 0.3, patterns[labels].shape)
        if inputs.dtype.is_integer:
            values = np.clip(values * 3 + 5, 0, networks.VOCABULARY - 1)
        yield values.astype(inputs.dtype.as_numpy_dtype), labels


@pytest.mark.parametrize("add_step", [with_keras_optimiser, with_v1_optimiser])
@pytest.mark.parametrize("network", [networks.cnn, networks.lstm])
def test_training(network, add_step, daemon, tmp_path):
    with tf.Graph().as_default() as graph:
        model = network()
        inputs = v1.placeholder(model.inputs[0].dtype, model.input_shape)
        labels = v1.placeholder(tf.int64, [None])
        loss = add_step(model, inputs, labels)
        variables = v1.global_variables()
        initialise, saver = v1.global_variables_initializer(), v1.train.Saver()

    def train(session):
        session.run(initialise)
        return [session.run(loss, {inputs: x, labels: y}) for x, y in batches(inputs)]

    config = v1.ConfigProto(isolate_session_state=True)
    with v1.Session(daemon.target, graph, config) as session:
        losses = train(session)
        trained = session.run(variables)
        checkpoint = saver.save(session, str(tmp_path / "trained"))

    with v1.Session(IN_PROCESS, graph) as session:
        wanted = train(session)
        assert np.mean(wanted[-5:]) < wanted[0] / 2, "it must learn"
        np.testing.assert_allclose(losses, wanted, rtol=1e-4, atol=1e-5)
        session.run(initialise)
        saver.restore(session, checkpoint)
        for restored, value in zip(session.run(variables), trained, strict=True):
            np.testing.assert_array_equal(restored, value)
