"""TensorFlow reads the graphs of the GPU benchmark, and computes what we do."""

import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from tests.harness.daemon import Daemon
from tests.keras_models.weights import check_outputs
from tools.gpu import models
from tools.gpu.graph_writer import GraphWriter


@pytest.mark.parametrize("name", models.MODELS)
def test_matches_tensorflow(name, tmp_path):
    example = models.example(name, 2)
    writer = GraphWriter(example.shape)
    output = models.MODELS[name](writer, writer.input)
    with tf.Graph().as_default(), tf.Session() as session:
        tf.import_graph_def(tf.GraphDef.FromString(writer.serialized()), name="")
        want = session.run(f"{output}:0", {f"{writer.input}:0": example})

    (tmp_path / "model.pb").write_bytes(writer.serialized())
    np.save(tmp_path / "input.npy", example)
    with Daemon() as daemon:
        feed = f"--feed={writer.input}=input.npy"
        daemon.cli("run", "model.pb", feed, "--out", tmp_path, cwd=tmp_path)
    check_outputs(np.load(tmp_path / "out0.npy"), want)
