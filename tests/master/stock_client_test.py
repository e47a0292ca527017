"""An unmodified TensorFlow session against our daemon."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from tensorflow.python.client import timeline

from tests.harness.daemon import Daemon
from tests.master.client import field, method, open_raw_session

FULL_TRACE = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)


def small_model():
    x = tf.placeholder(tf.float32, [None, 3], name="x")
    weights = tf.constant(np.arange(6, dtype=np.float32).reshape(3, 2))
    product = tf.matmul(x, weights, name="product")
    return x, tf.reduce_sum(product, axis=0, name="total")


def endless_step():
    """Returns a fetch and its feeds, for a step that would take minutes."""
    x = y = tf.placeholder(tf.float32, [1536, 1536])
    for _ in range(4000):
        y = tf.matmul(y, x)
    return y, {x: np.eye(1536, dtype=np.float32)}


def wait_until(condition):
    """The test's own time limit ends a wait that is in vain."""
    while not condition():
        time.sleep(0.05)


def is_computing(daemon):
    def cpu_ticks():
        fields = Path(f"/proc/{daemon.process.pid}/stat").read_text().split()
        return int(fields[13]) + int(fields[14])

    before = cpu_ticks()
    time.sleep(0.5)
    return cpu_ticks() > before + 1


def test_runs_and_extends(daemon):
    x, total = small_model()
    feeds = {x: [[1, 2, 3], [1, 0, 0]]}
    with tf.Session(daemon.target) as session:
        np.testing.assert_array_equal(session.run(total, feeds), [16, 23])
        doubled, target = total * 2, tf.no_op()
        results = session.run([doubled, target, total], feeds)
        np.testing.assert_array_equal(results[0], [32, 46])
        np.testing.assert_array_equal(results[2], [16, 23])
        np.testing.assert_array_equal(session.run(doubled, {total: [1, 2]}), [2, 4])


def test_carries_12_mib_each_way(daemon):
    x = tf.placeholder(tf.float32)
    values = np.arange(3 << 20, dtype=np.float32)
    with tf.Session(daemon.target) as session:
        np.testing.assert_array_equal(session.run(-x, {x: values}), -values)


def test_device_count_makes_devices(daemon):
    config = tf.ConfigProto(device_count={"CPU": 3})
    with tf.Session(daemon.target, config=config) as session:
        assert [device.name for device in session.list_devices()] == [
            f"/job:localhost/replica:0/task:0/device:CPU:{n}" for n in range(3)
        ]


def test_a_sessions_config_overrides_the_daemons(tmp_path):
    (tmp_path / "config").write_text('device_count { key: "CPU" value: 2 }')
    with Daemon(["--config", tmp_path / "config"], listen=True) as daemon:
        for config, count in [(None, 2), (tf.ConfigProto(device_count={"CPU": 1}), 1)]:
            with tf.Session(daemon.target, config=config) as session:
                assert len(session.list_devices()) == count


def test_errors_have_tensorflows_codes_and_name_the_op(daemon):
    x = tf.placeholder(tf.float32, name="x")
    square = tf.matmul(x, x, name="square")
    with tf.device("/cpu:7"):
        misplaced = tf.negative(x)
    config = tf.ConfigProto(graph_options={"place_pruned_graph": True})
    with tf.Session(daemon.target, config=config) as session:
        for fetch, feeds, op in [
            (square, {}, x.op),
            (square, {x: np.ones((2, 3))}, square.op),
            (misplaced, {x: 1}, misplaced.op),
        ]:
            with pytest.raises(tf.errors.InvalidArgumentError) as raised:
                session.run(fetch, feeds)
            assert raised.value.op is op
        assert session.run(square, {x: [[3]]}) == 9


def test_a_missing_op_fails_only_the_steps_that_need_it(daemon):
    x = tf.placeholder(tf.float32)
    in_python = tf.py_func(np.negative, [x], tf.float32)
    with tf.Session(daemon.target) as session:
        with pytest.raises(tf.errors.UnimplementedError, match="PyFunc"):
            session.run(in_python, {x: 1})
        assert session.run(-x, {x: 1}) == -1


def test_a_long_message_keeps_its_code(daemon):
    unfed = tf.placeholder(tf.float32, name="x" * 40000)
    with (
        tf.Session(daemon.target) as session,
        pytest.raises(tf.errors.InvalidArgumentError, match=r"x \[\.\.\.\] x"),
    ):
        session.run(unfed)


def test_an_unknown_session_is_aborted(channel):
    handle, errors_in_body = field(1, b"gone"), b"\x38\x01"
    for name in ["RunStep", "ExtendSession", "ListDevices", "CloseSession"]:
        with pytest.raises(grpc.RpcError) as raised:
            method(channel, name)(handle)
        assert raised.value.code() == grpc.StatusCode.ABORTED
    reply = method(channel, "RunStep")(handle + errors_in_body)
    assert reply.startswith(bytes([0x18, tf.errors.ABORTED]))


def test_a_disconnect_stops_the_step(daemon, channel):
    fetch, feeds = endless_step()
    ((x, value),) = feeds.items()
    handle = open_raw_session(channel)
    with pytest.raises(grpc.RpcError) as raised:
        method(channel, "RunStep")(handle + field(3, b"absent:0"))
    assert raised.value.code() == grpc.StatusCode.NOT_FOUND

    tensor = tf.make_tensor_proto(value).SerializeToString()
    feed = field(2, field(1, x.name.encode()) + field(2, tensor))
    request = handle + feed + field(3, fetch.name.encode())
    step = method(channel, "RunStep").future(request)
    wait_until(lambda: is_computing(daemon) and is_computing(daemon))
    assert not step.done()
    channel.close()
    wait_until(lambda: not is_computing(daemon))


def test_a_timeout_or_a_close_stops_the_step(daemon):
    fetch, feeds = endless_step()
    with tf.Session(daemon.target) as session, ThreadPoolExecutor() as background:
        with pytest.raises(tf.errors.DeadlineExceededError):
            session.run(fetch, feeds, options=tf.RunOptions(timeout_in_ms=500))
        wait_until(lambda: not is_computing(daemon))

        step = background.submit(session.run, fetch, feeds)
        wait_until(lambda: is_computing(daemon) and is_computing(daemon))
        session.close()
        assert isinstance(step.exception(), tf.errors.CancelledError)


def test_timeline_reads_the_step_stats(daemon):
    x, total = small_model()
    metadata = tf.RunMetadata()
    with tf.Session(daemon.target) as session:
        session.run(total, {x: np.ones((4, 3))}, FULL_TRACE, metadata)
    assert not metadata.HasField("cost_graph")
    trace = timeline.Timeline(metadata.step_stats).generate_chrome_trace_format(
        show_memory=True
    )
    events = json.loads(trace)["traceEvents"]
    spans = {e["args"]["name"]: e["name"] for e in events if e["ph"] == "X"}
    assert spans == {"product": "MatMul", "total": "Sum"}
    assert max(e["args"]["cpu"] for e in events if e["ph"] == "C") >= 4 * 2 * 4


def test_build_cost_model_gives_a_cost_graph(daemon):
    x, total = small_model()
    config = tf.ConfigProto(graph_options={"build_cost_model": 1})
    metadata = tf.RunMetadata()
    with tf.Session(daemon.target, config=config) as session:
        session.run(total, {x: np.ones((4, 3))}, run_metadata=metadata)
    nodes = {node.name: node for node in metadata.cost_graph.node}
    assert nodes["product"].output_info[0].size == 4 * 2 * 4
    assert nodes["total"].input_info[0].preceding_node == nodes["product"].id


def test_only_traced_steps_enter_the_history():
    x, total = small_model()
    with Daemon(listen=True) as daemon:
        with tf.Session(daemon.target) as session:
            session.run(total, {x: np.ones((4, 3))})
            session.run(total, {x: np.ones((4, 3))}, FULL_TRACE)
        (run,) = json.loads(daemon.cli("runs", "--json").stdout)
        shown = daemon.cli("show", run["run_id"]).stdout
    for words in ["TensorFlow session", "MatMul", "trace_level"]:
        assert words in shown
