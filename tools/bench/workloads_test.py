"""The benchmark's models give TensorFlow's outputs, optimised or not."""

import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from tests.harness.daemon import Daemon
from tests.keras_models.weights import check_outputs
from tools.bench import workloads


@pytest.mark.parametrize("name", workloads.APPLICATIONS)
def test_matches_tensorflow(name, tmp_path):
    workload = workloads.build(name, tmp_path)
    with tf.Graph().as_default(), tf.Session() as session:
        graph_def = tf.GraphDef.FromString(workload.graph_file.read_bytes())
        tf.import_graph_def(graph_def, name="")
        want = session.run(workload.fetch, {workload.feed: workload.image})

    np.save(tmp_path / "image.npy", workload.image)
    with Daemon() as daemon:
        for disabled in (False, True):
            daemon.cli(
                *("run", workload.graph_file, "--out", tmp_path),
                *("--feed", f"{workload.feed}={tmp_path / 'image.npy'}"),
                "--set",
                f"graph_options.rewrite_options.disable_meta_optimizer={disabled}",
            )
            check_outputs(np.load(tmp_path / "out0.npy"), want)


def test_the_check_can_fail():
    logits = np.linspace(-1, 1, 10, dtype=np.float32)
    for got, want in [
        (logits + 1e-3, logits),
        (logits * np.nan, logits),
        (logits[np.newaxis], logits),
        (logits * 0, logits * 0),
    ]:
        with pytest.raises(ValueError, match=r"output|flat"):
            check_outputs(got, want)
