"""The fields of ConfigProto about threads and devices, seen from a stock client."""

import os
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from tests.harness.daemon import Daemon
from tests.master.client import (
    branches,
    devices,
    field,
    last_run,
    method,
    node_stats,
    open_raw_session,
    runs,
    session,
    step,
    thread_names,
)

TRACE = "trace_level: SOFTWARE_TRACE "
ONE_INTRA = "intra_op_parallelism_threads: 1 "
TWO_CPUS = "device_count {key: 'CPU' value: 2} "
THREE_CPUS = "device_count {key: 'CPU' value: 3} "


def lanes(opened, fetch, feeds, options=""):
    """The threads that ran any node in a few steps."""
    traces = [step(opened, fetch, feeds, TRACE + options)[1] for _ in range(12)]
    return {node.thread_id for trace in traces for node in node_stats(trace)}


def count_threads(daemon, prefix):
    return sum(name.startswith(prefix) for name in thread_names(daemon))


def test_two_sessions_at_once_keep_their_own_threads():
    fetch, feeds = branches(6)
    with (
        Daemon(listen=True) as own,
        session(
            own, "intra_op_parallelism_threads: 5 inter_op_parallelism_threads: 1"
        ) as narrow,
        session(own, ONE_INTRA + "inter_op_parallelism_threads: 3") as wide,
        ThreadPoolExecutor() as threads,
    ):
        seen = list(threads.map(lambda each: lanes(each, fetch, feeds), [narrow, wide]))
        assert seen == [{0}, {0, 1, 2}]
        # The caller is one of each pool's threads.
        assert (count_threads(own, "intra-op"), count_threads(own, "inter-op")) == (
            4,
            2,
        )
        narrow.close()
        assert (count_threads(own, "intra-op"), count_threads(own, "inter-op")) == (
            0,
            2,
        )


@pytest.mark.parametrize("count", [0, -1])
def test_automatic_thread_counts(count):
    fetch, feeds = branches(2)
    config = f"intra_op_parallelism_threads: {count} inter_op_parallelism_threads: {count} use_per_session_threads: true"
    with Daemon(listen=True) as own, session(own, config) as opened:
        step(opened, fetch, feeds, TRACE)
        cores = last_run(own)["machine"]["cores"]
        assert 1 <= cores <= len(os.sched_getaffinity(0))
        assert count_threads(own, "intra-op") == cores - 1
        assert count_threads(own, "inter-op") == (cores - 1 if count == 0 else 0)


def test_a_step_chooses_its_pool(daemon):
    fetch, feeds = branches(6)
    pools = "".join(
        f"session_inter_op_thread_pool {{num_threads: {n}}} " for n in [1, 2]
    )
    with session(daemon, ONE_INTRA + pools) as opened:
        for index, wanted in [(0, {0}), (1, {0, 1}), (-1, {0})]:
            assert (
                lanes(opened, fetch, feeds, f"inter_op_thread_pool: {index}") == wanted
            )
        with pytest.raises(tf.errors.InvalidArgumentError, match="from -1 to 1, not 2"):
            step(opened, fetch, feeds, "inter_op_thread_pool: 2")


def test_a_named_pool_is_shared_and_keeps_its_size(daemon):
    def named(size):
        return session(
            daemon,
            f"session_inter_op_thread_pool {{num_threads: {size} global_name: 'p'}}",
        )

    one = tf.constant(1)
    with named(4) as first, named(4) as second:
        assert first.run(one) == second.run(one)
        assert count_threads(daemon, "shared-op") == 3
        with (
            named(2) as other,
            pytest.raises(tf.errors.InvalidArgumentError, match="'p' is in use with 4"),
        ):
            other.run(one)
    with named(2) as later:
        later.run(one)
        assert count_threads(daemon, "shared-op") == 1


def on(device, name, x):
    with tf.device(device):
        return tf.sin(x, name=name)


def test_soft_placement_and_the_reasons_for_a_refusal(daemon):
    x = tf.placeholder(tf.float32)
    y = on("/gpu:0", "y", x)
    with (
        session(daemon, TWO_CPUS) as opened,
        pytest.raises(
            tf.errors.InvalidArgumentError, match=r"(?s)CPU:0.*CPU:1"
        ) as raised,
    ):
        opened.run(y, {x: 1})
    assert raised.value.op.name == "y"
    with session(daemon, "allow_soft_placement: true") as opened:
        assert devices(step(opened, y, {x: 1}, TRACE)[1]) == {"y": "CPU:0"}


def test_place_pruned_graph_ignores_the_other_nodes(daemon):
    x = tf.placeholder(tf.float32)
    y, _ = tf.cos(x), on("/gpu:0", "unused", x)
    with (
        session(daemon) as opened,
        pytest.raises(tf.errors.InvalidArgumentError, match="unused"),
    ):
        opened.run(y, {x: 0})
    with session(daemon, "graph_options {place_pruned_graph: true}") as opened:
        assert opened.run(y, {x: 0}) == 1


@pytest.mark.parametrize("use_resource", [True, False])
def test_colocation_and_variables_decide_devices(use_resource, daemon):
    x = tf.placeholder(tf.float32, [])
    first = on("/job:localhost/device:CPU:2", "first", x)
    with tf.colocate_with(first):
        second = tf.cos(first, name="second")
    with tf.device("/cpu:1"):
        variable = tf.Variable(0.0, use_resource=use_resource)
    if use_resource:
        update = tf.raw_ops.AssignAddVariableOp(
            resource=variable.handle, value=second, name="update"
        )
    else:
        update = tf.raw_ops.AssignAdd(ref=variable, value=second, name="update")
    with session(
        daemon,
        THREE_CPUS
        + "isolate_session_state: true graph_options {optimizer_options {global_jit_level: OFF}}",
    ) as opened:
        opened.run(variable.initializer)
        placed = devices(step(opened, update, {x: 1}, TRACE)[1])
    assert [placed[name] for name in ["first", "second", "update"]] == [
        "CPU:2",
        "CPU:2",
        "CPU:1",
    ]


def test_device_filters_hide_devices(daemon):
    x = tf.placeholder(tf.float32)
    with session(daemon, THREE_CPUS + "device_filters: '/cpu:2'") as opened:
        assert [each.name[-5:] for each in opened.list_devices()] == ["CPU:0", "CPU:2"]
        assert devices(step(opened, on("/cpu:2", "y", x), {x: 1}, TRACE)[1]) == {
            "y": "CPU:2"
        }
        with pytest.raises(tf.errors.InvalidArgumentError):
            opened.run(on("/cpu:1", "hidden", x), {x: 1})


def test_log_device_placement(daemon):
    x = tf.placeholder(tf.float32)
    for name, config in [("quiet", ""), ("logged", "log_device_placement: true")]:
        with session(daemon, TWO_CPUS + config) as opened:
            opened.run(on("/cpu:1", name, x), {x: 1})
    daemon.wait_for_log(
        r"logged: \(Sin\): /job:localhost/replica:0/task:0/device:CPU:1"
    )
    assert "quiet" not in daemon.log()


def test_placement_period_spreads_costly_branches(daemon):
    fetch, feeds = branches(4)
    with session(daemon, TWO_CPUS + ONE_INTRA + "placement_period: 3") as opened:
        steps = [step(opened, fetch, feeds, TRACE) for _ in range(4)]
    assert [len(set(devices(metadata).values())) for _, metadata in steps] == [
        1,
        1,
        1,
        2,
    ]
    assert {value for value, _ in steps} == {512}


@pytest.mark.parametrize("functional", [True, False])
def test_a_loop_is_partitioned_between_devices(functional, daemon):
    x = tf.placeholder(tf.float32, [])
    if not functional:
        tf.disable_control_flow_v2()
    try:
        _, y = tf.while_loop(
            lambda i, _: i < 3, lambda i, y: (i + 1, on("/cpu:1", "far", y) + 1), [0, x]
        )
    finally:
        tf.enable_control_flow_v2()
    with session(daemon, TWO_CPUS) as opened:
        value, metadata = step(
            opened, y, {x: 0}, TRACE + "output_partition_graphs: true"
        )
    np.testing.assert_allclose(value, np.sin(np.sin(1) + 1) + 1, rtol=1e-6)
    assert [
        device for name, device in devices(metadata).items() if name.endswith("far")
    ] == ["CPU:1"]
    keys = {"_Send": set(), "_Recv": set()}
    for graph in metadata.partition_graphs:
        assert len({node.device for node in graph.node}) == 1
        names = {node.name for node in graph.node}
        for node in graph.node:
            assert {each.lstrip("^").partition(":")[0] for each in node.input} <= names
            if node.op in keys:
                keys[node.op].add(node.attr["tensor_name"].s)
    assert len(metadata.partition_graphs) == 2
    assert len(keys["_Send"]) >= 2 and keys["_Send"] == keys["_Recv"]


def test_operation_timeout_stops_a_blocked_step(daemon):
    queue = tf.FIFOQueue(1, [tf.int32])
    queue.enqueue(7, "put")
    queue.dequeue("take")
    put, take = field(4, b"put"), field(3, b"take:0")
    # A stock client has the same deadline, and would give up before the daemon does.
    with grpc.insecure_channel(daemon.address) as channel:
        handle = open_raw_session(channel, "operation_timeout_in_ms: 1000")
        run = method(channel, "RunStep")
        with pytest.raises(grpc.RpcError) as failure:
            run(handle + take)
        assert failure.value.code() == grpc.StatusCode.DEADLINE_EXCEEDED
        run(handle + put)
        assert np.int32(7).tobytes() in run(handle + take)


def test_the_clients_default_counts_are_reported_as_adjusted(daemon):
    with tf.Session(daemon.target) as opened:
        step(opened, tf.constant(1) + 1, None, TRACE)
    outcomes = {each["field"]: each["status"] for each in last_run(daemon)["options"]}
    assert outcomes["device_count.GPU"] == "adjusted"


def test_timeline_step_stores_every_nth_step(daemon):
    x = tf.placeholder(tf.float32)
    y = tf.sin(x, name="y")
    config = "graph_options {timeline_step: 3} experimental {session_metadata {name: 'mine' version: 2}}"
    before = len(runs(daemon))
    with session(daemon, config) as opened:
        for number in range(1, 8):
            _, metadata = step(opened, y, {x: 1})
            assert not metadata.HasField("step_stats")
            assert len(runs(daemon)) - before == number // 3
    assert metadata.session_metadata.name == "mine"
    assert [node["name"] for node in last_run(daemon)["nodes"]] == ["y"]
    assert "mine v2" in daemon.cli("runs").stdout


def test_cost_models_come_on_the_chosen_steps(daemon):
    fetch, feeds = branches(1)
    with session(
        daemon, "graph_options {build_cost_model: 2 build_cost_model_after: 1}"
    ) as opened:
        graphs = [step(opened, fetch, feeds)[1].cost_graph for _ in range(5)]
    assert [len(graph.node) > 0 for graph in graphs] == [
        False,
        False,
        True,
        False,
        True,
    ]
    product = next(node for node in graphs[-1].node if node.name == "branch_0")
    assert product.output_info[0].size == 4 * 512 * 512
    assert len(product.input_info) == 2
    assert min(product.compute_cost, product.compute_time, product.memory_time) > 0


@pytest.mark.parametrize(
    ("pin", "wanted"),
    [
        ("block=/job:localhost/cpu:0", "honoured"),
        ("absent=CPU:0", "no_effect"),
        ("block=CPU:1", "no_effect"),
    ],
)
def test_a_traced_step_holds_a_pin_against_its_graph(daemon, pin, wanted):
    y = tf.random.uniform([], name="block/y")
    config = f"""allow_soft_placement: true
        graph_options {{ rewrite_options {{ custom_optimizers {{
          name: "stepscope"
          parameter_map {{ key: "pin" value {{ s: "{pin}" }} }}
        }} }} }}"""
    with session(daemon, config) as opened:
        step(opened, y, options="trace_level: FULL_TRACE")
    outcomes = {each["field"]: each["status"] for each in last_run(daemon)["options"]}
    assert outcomes["stepscope.pin"] == wanted
