"""The options of a session whose master is our daemon, and joining a cluster."""

import json
import subprocess

import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from google.protobuf import text_format

from tests.harness.cluster import OURS, STOCK, Cluster
from tests.harness.daemon import STEPSCOPED, Daemon
from tests.harness.stock_server import free_address, free_addresses

TRACED = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)


@pytest.fixture(scope="module")
def cluster():
    with Cluster(chief=[OURS], ps=[OURS, STOCK]) as running:
        yield running


@pytest.fixture(autouse=True)
def _graph():
    with tf.Graph().as_default():
        yield


def session(cluster, config=""):
    parsed = text_format.Parse(config, tf.ConfigProto())
    return tf.Session(cluster.target("chief"), config=parsed)


def tasks(opened):
    return [device.name.split("/device")[0] for device in opened.list_devices()]


def counters():
    made = []
    for task in range(2):
        with tf.device(f"/job:ps/task:{task}"):
            made.append(tf.Variable(task, name=f"counter_{task}"))
    return made


def test_variables_are_shared_unless_isolated_and_reset_clears_them(cluster):
    both = counters()
    with session(cluster) as opened:
        opened.run(tf.global_variables_initializer())
    with session(cluster) as opened:
        assert opened.run(both) == [0, 1]

    def assert_uninitialised(config):
        for counter in both:
            with (
                session(cluster, config) as opened,
                pytest.raises(tf.errors.FailedPreconditionError),
            ):
                opened.run(counter)

    assert_uninitialised("isolate_session_state: true")
    tf.Session.reset(cluster.target("chief"))
    assert_uninitialised("")


def test_device_filters_hide_tasks(cluster):
    with session(cluster) as opened:
        assert len(tasks(opened)) == 3
    with tf.device("/job:ps/task:0"):
        hidden = tf.constant(1) + 1
    with session(cluster, 'device_filters: "/job:ps/task:1"') as opened:
        assert tasks(opened) == [
            "/job:chief/replica:0/task:0",
            "/job:ps/replica:0/task:1",
        ]
        with pytest.raises(tf.errors.InvalidArgumentError, match="none of the session"):
            opened.run(hidden)


def test_cluster_def_makes_a_cluster_of_any_servers(cluster):
    with Daemon(listen=True) as alone:
        spec = tf.train.ClusterSpec({"a": [alone.address], "b": cluster.spec["ps"]})
        config = tf.ConfigProto(cluster_def=spec.as_cluster_def())
        x = total = tf.placeholder(tf.int32, [])
        for task in "b/task:0", "b/task:1", "b/task:0", "a/task:0":
            with tf.device(f"/job:{task}"):
                total = total * 2 + x
        with tf.Session(alone.target, config=config) as opened:
            assert opened.run(total, {x: 1}, TRACED) == 31
        run = json.loads(alone.cli("show", 1, "--json").stdout)
        assert len({node["device"] for node in run["nodes"]}) == 3
        outcomes = {each["field"]: each["status"] for each in run["options"]}
        assert outcomes["cluster_def.job"] == "honoured"

        with (
            tf.Session(cluster.target("chief"), config=config) as opened,
            pytest.raises(tf.errors.InvalidArgumentError, match="session's target"),
        ):
            opened.run(total, {x: 1})


@pytest.mark.parametrize("scheduled", [False, True])
def test_recv_scheduling_delays_a_transfer(cluster, scheduled):
    x = tf.placeholder(tf.float32, [300, 300])
    with tf.device("/job:ps/task:0"):
        late = tf.random_uniform([300, 300], name="late")
    first = tf.matmul(x, x, name="first")
    result = tf.matmul(first, first) @ late
    metadata = tf.RunMetadata()
    config = f"graph_options {{ enable_recv_scheduling: {scheduled} }}"
    with session(cluster, config) as opened:
        opened.run(result, {x: np.eye(300)}, TRACED, metadata)
    nodes = {
        n.node_name: n for d in metadata.step_stats.dev_stats for n in d.node_stats
    }
    first_end = nodes["first"].all_start_micros + nodes["first"].all_end_rel_micros
    assert (nodes["RecvTensor"].all_start_micros >= first_end) == scheduled


def test_a_partial_run_refuses_a_fetch_too_early_or_twice(cluster):
    a, b = tf.placeholder(tf.int32, [], "a"), tf.placeholder(tf.int32, [], "b")
    with tf.device("/job:ps/task:1"):
        total = tf.add(a, b, "sum")
        doubled = 2 * total
    with session(cluster) as opened:
        handle = opened.partial_run_setup([total], [a, b])
        with pytest.raises(tf.errors.InvalidArgumentError, match="before 'b:0' is fed"):
            opened.partial_run(handle, total, {a: 1})
        assert opened.partial_run(handle, total, {a: 1, b: 2}) == 3
        handle = opened.partial_run_setup([total, doubled], [a, b])
        assert opened.partial_run(handle, total, {a: 1, b: 2}) == 3
        with pytest.raises(tf.errors.InvalidArgumentError, match="'sum:0' has been"):
            opened.partial_run(handle, total)
        assert opened.partial_run(handle, doubled) == 6


@pytest.mark.parametrize("as_map", [False, True])
def test_tf_config_names_the_task(as_map):
    own, other = free_addresses(2)
    job = {"0": other, "1": own} if as_map else [other, own]
    task = {"type": "ps", "index": "1" if as_map else 1}
    config = json.dumps({"cluster": {"ps": job}, "task": task})
    with Daemon(env={"TF_CONFIG": config}) as daemon:
        assert daemon.address == own
        alone = tf.ConfigProto(device_filters=["/job:ps/task:1"])
        with tf.Session(daemon.target, config=alone) as opened:
            assert tasks(opened) == ["/job:ps/replica:0/task:1"]


@pytest.mark.parametrize(
    ("flags", "tf_config", "cause"),
    [
        (["--cluster=ps"], "", "is not JOB=HOST:PORT"),
        (["--cluster=ps=nowhere"], "", "not HOST:PORT"),
        (["--cluster=p/s=ADDRESS"], "", "not a job's name"),
        (["--cluster=ps=ADDRESS", "--task=1"], "", "has no /job:ps/replica:0/task:1"),
        (["--cluster=a=ADDRESS", "--cluster=b=ADDRESS"], "", "say which with --job"),
        (["--cluster=a=ADDRESS"] * 2 + ["--job=a"], "", "listed twice"),
        (["--job=ps"], "", "requires --cluster"),
        ([], "{'cluster'", "TF_CONFIG: "),
        ([], '{"cluster": {"ps": ["127.0.0.1:1"]}}', "'task' not found"),
    ],
)
def test_a_faulty_cluster_is_wrong_usage(tmp_path, flags, tf_config, cause):
    words = [flag.replace("ADDRESS", free_address()) for flag in flags]
    result = subprocess.run(
        [STEPSCOPED, "--state-dir", tmp_path, *words],
        capture_output=True,
        check=False,
        env={"TF_CONFIG": tf_config},
        text=True,
        timeout=60,
    )
    assert result.returncode == 2
    assert cause in result.stderr
