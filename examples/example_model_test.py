"""TensorFlow runs the example model, and a signal reaches its output."""

from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

IMAGES = np.random.default_rng(0).uniform(size=(2, 1, 96, 96, 3))


@pytest.fixture(scope="module")
def session():
    graph_def = tf.compat.v1.GraphDef.FromString(
        Path("examples/example.pb").read_bytes()
    )
    with tf.Graph().as_default():
        tf.import_graph_def(graph_def, name="")
        with tf.compat.v1.Session() as session:
            yield session


def test_no_layer_dies_or_explodes(session):
    relus = {
        op.name: op.outputs[0]
        for op in session.graph.get_operations()
        if op.type == "Relu"
    }
    assert relus
    for name, value in session.run(relus, {"image:0": IMAGES[0]}).items():
        assert 0.1 < np.sqrt(np.mean(value**2)) < 10, name


def test_probabilities_are_unsaturated_and_depend_on_the_image(session):
    bright = session.run("probabilities:0", {"image:0": IMAGES[0]})
    dark = session.run("probabilities:0", {"image:0": IMAGES[1] / 4})
    assert bright.shape == (1, 10)
    assert bright.sum() == pytest.approx(1)
    assert bright.min() > 0.001
    assert np.abs(bright - dark).max() > 0.01
