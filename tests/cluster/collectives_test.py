"""Collective ops among local devices and among our tasks."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from tensorflow.python.ops import collective_ops as ops

from tests.conformance.graph_level import TracingSession, assert_covers, listed_ops
from tests.harness.cluster import OURS, STOCK, Cluster
from tests.harness.daemon import Daemon

VALUES = np.random.default_rng(0).normal(size=(3, 2, 4)).astype(np.float32)
LOCAL = [f"/device:CPU:{index}" for index in range(3)]
TASKS = [f"/job:worker/task:{task}" for task in range(3)]


@pytest.fixture(scope="module")
def cluster():
    with Cluster(worker=[OURS] * 3) as running:
        yield running


@pytest.fixture(autouse=True)
def _graph():
    with tf.Graph().as_default():
        yield


def member(rank):
    x, shape = tf.constant(VALUES[rank]), VALUES.shape[1:]
    results = [
        ops.all_reduce(x, 3, 1, index, merge, final)
        for index, (merge, final) in enumerate(
            [("Add", "Id"), ("Add", "Div"), ("Mul", "Id"), ("Min", "Id"), ("Max", "Id")]
        )
    ]
    results += [
        ops.all_gather(x, 3, 1, 10),
        ops.all_reduce_v2(x, 3, 1, 11, final_op="Div"),
        ops.all_gather_v2(x, 3, 1, 12),
    ]
    if rank == 1:
        return [
            *results,
            ops.broadcast_send(x, shape, x.dtype, 3, 1, 20),
            ops.broadcast_send_v2(x, 3, 1, 21),
        ]
    return [
        *results,
        ops.broadcast_recv(shape, x.dtype, 3, 1, 20),
        ops.broadcast_recv_v2(shape, x.dtype, 3, 1, 21),
    ]


def group(devices):
    members = []
    for rank, device in enumerate(devices):
        with tf.device(device):
            members.append(member(rank))
    return members


@pytest.fixture(scope="module")
def expected():
    with tf.Graph().as_default():
        members = group(LOCAL)
        with tf.Session(config=tf.ConfigProto(device_count={"CPU": 3})) as session:
            return session.run(members)


def assert_near(got, wanted):
    for a, b in zip(tf.nest.flatten(got), tf.nest.flatten(wanted), strict=True):
        np.testing.assert_allclose(a, b, rtol=1e-6, atol=1e-6, strict=True)


def led(*filters):
    config = tf.ConfigProto(device_filters=filters)
    config.experimental.collective_group_leader = "/job:worker/replica:0/task:1"
    return config


def test_among_local_devices(expected):
    config = tf.ConfigProto(device_count={"CPU": 3}, inter_op_parallelism_threads=1)
    with Daemon(listen=True) as daemon, tf.Session(daemon.target, config=config) as s:
        members = group(LOCAL)
        for _ in range(3):
            assert_near(s.run(members), expected)
        tracing = TracingSession(s, listed_ops(__file__))
        assert_near(tracing.run(members), expected)
    assert_covers(__file__, tracing.ran)


def test_among_the_tasks_of_one_step(cluster, expected):
    with tf.Session(cluster.target("worker"), config=led()) as session:
        assert_near(session.run(group(TASKS)), expected)


def run_alone(cluster, task, make, key=1):
    """As a task does that has a client of its own."""
    options = tf.RunOptions()
    options.experimental.collective_graph_key = key
    with tf.Graph().as_default(), tf.device(TASKS[task]):
        fetches = make()
        target = cluster.target("worker", task)
        with tf.Session(target, config=led(TASKS[task])) as session:
            return session.run(fetches, options=options)


def test_among_the_steps_of_several_clients(cluster, expected):
    with ThreadPoolExecutor(3) as pool:
        got = pool.map(lambda t: run_alone(cluster, t, lambda: member(t)), range(3))
        assert_near(list(got), expected)


def test_graph_keys_keep_steps_apart(cluster):
    def add(task, key):
        value = 10.0 * key + task
        return run_alone(
            cluster, task, lambda: ops.all_reduce(tf.constant(value), 2, 2, 1), key
        )

    with ThreadPoolExecutor(4) as pool:
        sums = pool.map(add, [0, 2, 0, 2], [1, 2, 2, 1])
        assert list(sums) == [22, 42, 42, 22]


def test_a_missing_member_times_out(cluster):
    with pytest.raises(
        tf.errors.DeadlineExceededError, match=r"only these came: .*:0/"
    ):
        run_alone(cluster, 0, lambda: ops.all_reduce(tf.ones([]), 2, 3, 1, timeout=0.1))


def test_members_must_agree(cluster):
    results = []
    for task, size in (0, 2), (2, 3):
        with tf.device(TASKS[task]):
            results.append(ops.all_reduce(tf.ones([size]), 2, 4, 1))
    with (
        tf.Session(cluster.target("worker"), config=led()) as session,
        pytest.raises(tf.errors.InvalidArgumentError, match="disagree"),
    ):
        session.run(results)


@pytest.mark.parametrize("restarts", [False, True])
def test_a_member_that_died_is_not_waited_for(cluster, restarts):
    def add(task):
        return run_alone(cluster, task, lambda: ops.all_reduce(tf.ones([]), 2, 5, 1))

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(add, [0, 2])) == [2, 2]
        cluster.kill("worker", 2)
        if restarts:
            cluster.start("worker", 2)
        faults = (tf.errors.UnavailableError, tf.errors.AbortedError)
        with pytest.raises(faults, match="/job:worker/replica:0/task:2"):
            add(0)
        if not restarts:
            cluster.start("worker", 2)
        assert list(pool.map(add, [0, 2])) == [2, 2]


def test_under_a_stock_master(expected):
    with (
        Cluster(chief=[STOCK], worker=[OURS] * 3) as mixed,
        tf.Session(mixed.target("chief"), config=led()) as session,
    ):
        assert_near(session.run(group(TASKS)), expected)
