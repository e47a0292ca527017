"""An eager program on several tasks, ours and stock."""

import itertools
import json
import threading

import numpy as np
import pytest
import tensorflow as tf

from tests.cluster import eager_test
from tests.harness.cluster import OURS, OURS_WITH_GPU, STOCK, Cluster

TASKS = [f"/job:worker/replica:0/task:{task}/device:CPU:0" for task in range(3)]
GPU = "/job:worker/replica:0/task:1/device:GPU:0"
each_pair = pytest.mark.parametrize(
    ("first", "second"), list(itertools.permutations(TASKS, 2))
)


@pytest.fixture(scope="module", autouse=True)
def cluster():
    with Cluster(worker=[OURS, OURS_WITH_GPU, STOCK]) as running:
        spec = tf.train.ClusterSpec(running.spec)
        tf.config.experimental_connect_to_cluster(spec)
        yield running


@each_pair
def test_a_tensor_goes_from_task_to_task(first, second):
    with tf.device(first):
        large = tf.range(100_000.0)
    with tf.device(second):
        doubled = large * 2
        tripled = tf.function(lambda x: x * 3)(large + 0)
    assert doubled.device == second
    np.testing.assert_array_equal(doubled + tripled, np.arange(100_000) * 5)


@each_pair
def test_a_function_trains_a_variable_of_another_task(first, second):
    with tf.device(first):
        v, rate = tf.Variable([1.0, 2.0]), tf.constant(0.25) + 0

    @tf.function
    def step(rate):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(v * v)
        v.assign_sub(rate * tape.gradient(loss, v))
        return loss

    with tf.device(second):
        losses = [float(step(rate)) for _ in range(3)]
    assert losses == [5, 1.25, 0.3125]
    assert v.numpy().tolist() == [0.125, 0.25]


def test_a_client_without_a_gpu_uses_that_of_a_task():
    with tf.device(GPU):
        v = tf.Variable([[1.0, 2.0], [3.0, 4.0]])
        square = tf.function(lambda: v.assign(v @ v))
        assert square().device == GPU
        assert (v + 1).numpy().tolist() == [[8, 11], [16, 23]]


@pytest.mark.parametrize("name", ["ops", "variables", "control_flow", "gradients"])
def test_results_on_a_gpu_are_those_of_local_tensorflow(name):
    eager_test.check_results(GPU, getattr(eager_test, name))


def test_tensors_stay_on_the_gpu_between_operations(cluster):
    def recorded_ops(weights):
        done = threading.Event()

        def program():
            with tf.device(GPU):
                while not done.is_set():
                    # Reading the result keeps the client from running ahead.
                    tf.tanh(tf.matmul(x, weights)).numpy()

        thread = threading.Thread(target=program)
        thread.start()
        try:
            daemon = cluster.daemons["worker", 1]
            run = json.loads(daemon.cli("record", "--seconds=0.5", "--json").stdout)
        finally:
            done.set()
            thread.join()
        return {node["op"] for node in run["nodes"]}

    with tf.device(GPU):
        x = tf.exp(tf.eye(4))
    assert recorded_ops(x) == {"MatMul", "Tanh"}
    # The copy of an input is recorded as a _Recv.
    assert recorded_ops(np.eye(4, dtype=np.float32)) == {"MatMul", "Tanh", "_Recv"}
