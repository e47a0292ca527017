"""Clusters that mix our tasks with stock ones behave as an all-stock cluster."""

import threading

import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from google.protobuf import text_format
from tensorflow.python.client import timeline

from tests.cluster import programs
from tests.cluster.programs import PS, WORKER
from tests.harness.cluster import OURS, OURS_WITH_GPU, STOCK, Cluster
from tests.harness.watching import eventually, status

MIXES = {
    "stock master": (STOCK, OURS),
    "our master": (OURS, STOCK),
    "all ours": (OURS, OURS),
    "all ours, with GPUs": (OURS_WITH_GPU, OURS_WITH_GPU),
}


def cluster_of(master, others):
    return Cluster(chief=[master], ps=[others], worker=[others])


@pytest.fixture(scope="module")
def stock():
    with cluster_of(STOCK, STOCK) as cluster:
        yield cluster


@pytest.fixture(scope="module", params=MIXES)
def mix(request):
    with cluster_of(*MIXES[request.param]) as cluster:
        yield cluster


@pytest.fixture(autouse=True)
def _graph():
    with tf.Graph().as_default():
        yield


def session(cluster, config=""):
    config += " isolate_session_state: true operation_timeout_in_ms: 60000"
    parsed = text_format.Parse(config, tf.ConfigProto())
    return tf.Session(cluster.target("chief"), config=parsed)


def run(program, cluster, functional):
    (tf.enable_control_flow_v2 if functional else tf.disable_control_flow_v2)()
    try:
        with tf.Graph().as_default():
            return tf.nest.flatten(program(lambda *config: session(cluster, *config)))
    finally:
        tf.enable_control_flow_v2()


@pytest.mark.parametrize(
    ("program", "functional"),
    [
        (programs.training, True),
        (programs.inference, True),
        (programs.loop, False),
        (programs.loop, True),
        (programs.branches, False),
        (programs.branches, True),
        (programs.partial_run, True),
        (programs.bfloat16_transfers, True),
    ],
)
def test_results_are_those_of_a_stock_cluster(program, functional, mix, stock):
    expected = run(program, stock, functional)
    for got, wanted in zip(run(program, mix, functional), expected, strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-5)


def test_an_error_names_its_node_and_ends_the_step_everywhere(mix):
    index = tf.placeholder(tf.int32, [])
    with tf.device(f"{PS}/device:CPU:0"):
        picked = tf.gather([1.0, 2.0], index, name="pick")
    with tf.device(WORKER):
        result = picked * 2
    with session(mix) as opened:
        with pytest.raises(tf.errors.InvalidArgumentError) as raised:
            opened.run(result, {index: 5})
        assert raised.value.op == picked.op
        assert opened.run(result, {index: 1}) == 4


def test_one_trace_has_every_task_and_the_transfers(mix):
    x = tf.placeholder(tf.float32, [64, 64])
    with tf.device(PS):
        first = tf.matmul(x, x, name="first")
    with tf.device(WORKER):
        second = tf.matmul(first, first, name="second")
    metadata = tf.RunMetadata()
    options = tf.RunOptions(
        trace_level=tf.RunOptions.FULL_TRACE, output_partition_graphs=True
    )
    with session(mix, "graph_options { build_cost_model: 1 }") as opened:
        opened.run(second, {x: np.eye(64)}, options, metadata)
    stats = [
        (device.device, node)
        for device in metadata.step_stats.dev_stats
        for node in device.node_stats
    ]
    ran = {node.node_name: (device, node.all_start_micros) for device, node in stats}
    assert "/job:ps/" in ran["first"][0]
    assert "/job:worker/" in ran["second"][0]
    assert ran["first"][1] < ran["second"][1]
    assert any(
        "/job:worker/" in device and "first from /job:ps/" in node.timeline_label
        for device, node in stats
        if node.node_name == "RecvTensor"
    )
    assert (
        "second"
        in timeline.Timeline(metadata.step_stats).generate_chrome_trace_format()
    )
    assert {"first", "second"} <= {node.name for node in metadata.cost_graph.node}
    tasks = {g.node[0].device.split("/device")[0] for g in metadata.partition_graphs}
    assert len(tasks) == 3


def test_a_timeout_stops_a_loop_on_every_task(mix):
    def body(i):
        with tf.device(PS):
            return [i + 1]

    with tf.device(WORKER):
        endless = tf.while_loop(lambda i: i > -1, body, [tf.constant(0, tf.int64)])
    with session(mix) as opened, pytest.raises(tf.errors.DeadlineExceededError):
        opened.run(endless, options=tf.RunOptions(timeout_in_ms=1000))
    assert_nothing_is_left(mix)


def assert_nothing_is_left(cluster):
    def left(daemon):
        held = status(daemon)
        return held["open_sessions"], held["tensor_bytes_in_use"]

    for task, daemon in cluster.daemons.items():
        assert eventually(lambda d=daemon: left(d) == (0, 0)), (task, left(daemon))


def test_killing_a_worker_fails_the_step_and_a_new_session_works(mix):
    with tf.device("/job:chief"):
        started = tf.FIFOQueue(1, tf.bool)
        has_started = started.dequeue()
    with tf.device(PS):
        never = tf.FIFOQueue(1, tf.float32)
        doubled = tf.placeholder_with_default(2.0, []) * 2
        with tf.control_dependencies([doubled]):
            signal = started.enqueue(True)
        waited = never.dequeue()
    with tf.device(WORKER):
        stuck, works = waited + tf.ones([100_000]), doubled + 1

    with session(mix) as opened:
        assert opened.run(works) == 5

        def kill():
            opened.run(has_started)
            mix.kill("ps", 0)

        killer = threading.Thread(target=kill)
        killer.start()
        faults = (tf.errors.UnavailableError, tf.errors.AbortedError)
        with pytest.raises(faults, match="/job:ps/replica:0/task:0"):
            opened.run([stuck, signal])
        killer.join()
        mix.start("ps", 0)
        with pytest.raises(faults, match="/job:ps/replica:0/task:0"):
            opened.run(works)
    with session(mix) as opened:
        assert opened.run(works) == 5
    assert_nothing_is_left(mix)
