"""Keras 3's SavedModel exports give TensorFlow's outputs."""

from functools import partial

import numpy as np
import pytest
import tensorflow as tf

from tests.keras_models import networks, weights

APPLICATIONS = ["MobileNetV3Small", "EfficientNetB0", "DenseNet121", "ConvNeXtTiny"]
MODELS = {name: partial(networks.application, name) for name in APPLICATIONS} | {
    "u_net": networks.u_net,
    "bidirectional_gru": networks.bidirectional_gru,
    "transformer": networks.transformer,
}


def some_inputs(model):
    random = np.random.default_rng(1)
    shape = (8, *model.input_shape[1:])
    if model.inputs[0].dtype == "float32":
        return random.uniform(0, 255, shape).astype(np.float32)
    tokens = random.integers(1, networks.VOCABULARY, shape, np.int32)
    tokens[1, 7:] = 0
    return tokens


@pytest.mark.parametrize("name", MODELS)
def test_an_export_matches(name, daemon, tmp_path):
    model = MODELS[name]()
    inputs = some_inputs(model)
    weights.vary_constant_weights(model)
    weights.fit_batch_norms(model, inputs)
    want = model(inputs[:2]).numpy()
    assert np.abs(want[0] - want[1]).max() > 0.01, "the input must matter"

    model.export(str(tmp_path / "model"), verbose=False)
    graph = (tmp_path / "model" / "saved_model.pb").read_bytes()
    assert name != "ConvNeXtTiny" or b"_XlaMustCompile" in graph
    np.save(tmp_path / "in.npy", inputs[:2])
    feed = f"{model.inputs[0].name}={tmp_path / 'in.npy'}"
    daemon.cli("run", tmp_path / "model", "--feed", feed, "--out", tmp_path)
    weights.check_outputs(np.load(tmp_path / "out0.npy"), want)
    assert "Top ops" in daemon.cli("profile", tmp_path / "model", "--steps", 1).stdout


def test_a_compiled_module_is_refused_by_name(daemon, tmp_path):
    graph = tf.compat.v1.GraphDef()
    graph.node.add(name="jax2tf", op="XlaCallModule")
    (tmp_path / "model.pb").write_bytes(graph.SerializeToString())
    result = daemon.cli("profile", tmp_path / "model.pb", check=False)
    assert result.returncode == 1
    assert "XlaCallModule (node 'jax2tf')" in result.stderr
    assert "TensorFlow backend" in result.stderr
