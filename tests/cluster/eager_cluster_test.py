"""An eager program on several tasks, ours and stock."""

import itertools

import numpy as np
import pytest
import tensorflow as tf

from tests.harness.cluster import OURS, OURS_WITH_GPU, STOCK, Cluster

TASKS = [f"/job:worker/replica:0/task:{task}/device:CPU:0" for task in range(3)]
each_pair = pytest.mark.parametrize(
    ("first", "second"), list(itertools.permutations(TASKS, 2))
)


@pytest.fixture(scope="module", autouse=True)
def _cluster():
    with Cluster(worker=[OURS, OURS_WITH_GPU, STOCK]) as cluster:
        spec = tf.train.ClusterSpec(cluster.spec)
        tf.config.experimental_connect_to_cluster(spec)
        yield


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
    gpu = "/job:worker/replica:0/task:1/device:GPU:0"
    with tf.device(gpu):
        v = tf.Variable([[1.0, 2.0], [3.0, 4.0]])
        square = tf.function(lambda: v.assign(v @ v))
        assert square().device == gpu
        assert (v + 1).numpy().tolist() == [[8, 11], [16, 23]]
