"""The benchmark's workloads and a training step stay on the GPU, and are right."""

import json

import keras
import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from tensorflow.python.client import timeline

from tests.harness.daemon import SIMULATED_GPU, Daemon
from tests.keras_models import networks, training_test
from tools.bench import workloads

TRACED = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)


@pytest.fixture(scope="module")
def daemon():
    with Daemon(SIMULATED_GPU, listen=True) as running:
        yield running
        assert running.stop() == 0, running.log()


def calls_on(metadata, lane):
    devices = metadata.step_stats.dev_stats
    return [n for d in devices if d.device.endswith(lane) for n in d.node_stats]


@pytest.mark.parametrize("name", workloads.BASIC)
def test_workload(name, daemon, tmp_path):
    case = workloads.build(name, tmp_path)
    feeds = {name: np.load(file) for name, file in case.feeds.items()}
    metadata = tf.RunMetadata()
    with tf.Graph().as_default():
        tf.import_graph_def(case.meta_graph().graph_def, name="")
        with tf.Session(daemon.target) as session:
            case.check(session.run(list(case.fetches), feeds, TRACED, metadata))
    assert not calls_on(metadata, "CPU:0")
    assert len(calls_on(metadata, "<MemcpyD2H>")) == 1

    trace = timeline.Timeline(metadata.step_stats)
    events = json.loads(trace.generate_chrome_trace_format(op_time="gpu"))
    lanes = {e["args"]["name"] for e in events["traceEvents"] if e["ph"] == "M"}
    assert "/device:GPU:0/stream:all Compute" in lanes


@pytest.mark.parametrize(
    "add_step", [training_test.with_keras_optimiser, training_test.with_v1_optimiser]
)
def test_cnn_training_step(add_step, daemon):
    keras.utils.set_random_seed(1)
    with tf.Graph().as_default() as graph:
        model = networks.cnn()
        inputs = tf.placeholder(tf.float32, model.input_shape)
        labels = tf.placeholder(tf.int64, [None])
        loss = add_step(model, inputs, labels)
        initialise = tf.global_variables_initializer()
    batches = [{inputs: x, labels: y} for x, y in training_test.batches(inputs)]

    def train(target):
        config = tf.ConfigProto(isolate_session_state=True)
        metadata = tf.RunMetadata()
        with tf.Session(target, graph, config) as session:
            session.run(initialise)
            losses = [session.run(loss, batch) for batch in batches[:10]]
            session.run(loss, batches[10], TRACED, metadata)
        return losses, metadata

    losses, metadata = train(daemon.target)
    np.testing.assert_allclose(losses, train("")[0], rtol=1e-4, atol=1e-5)
    # Only the loss comes back. The CPU keeps counters and seeds, which are integers.
    assert [call.node_name for call in calls_on(metadata, "<MemcpyD2H>")[1:]] == []
    for call in calls_on(metadata, "CPU:0"):
        types = [output.tensor_description.dtype for output in call.output]
        assert tf.float32.as_datatype_enum not in types, call.timeline_label
