"""The fields of RunOptions, and the RunMetadata that they ask for."""

import time

import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from tensorflow.python.debug.lib import debug_data

from tests.harness.daemon import Daemon
from tests.master.client import last_run, node_stats, session, step

VALUES = [-1.0, 0.0, 4.0, 9.0]


def watch(node, *ops, url=None, slot=0):
    fields = [
        f"node_name: '{node}' output_slot: {slot}",
        *(f"debug_ops: '{op}'" for op in ops),
    ]
    if url:
        fields.append(f"debug_urls: '{url}'")
    return f"debug_options {{debug_tensor_watch_opts {{{' '.join(fields)}}}}}"


def root_of_a_negative():
    x = tf.placeholder(tf.float32, [4], name="x")
    with tf.name_scope("inner"):
        root = tf.sqrt(x * 1.5, name="root")
    return x, tf.exp(root + 1, name="y")


@pytest.mark.parametrize("level", ["NO", "SOFTWARE", "HARDWARE", "FULL"])
def test_trace_levels(level, daemon):
    x = tf.placeholder(tf.float16, [64, 64])
    y = tf.matmul(x, x, name="y")
    start = time.time_ns()
    with session(daemon) as opened:
        _, metadata = step(opened, y, {x: np.eye(64)}, f"trace_level: {level}_TRACE")
    if level == "NO":
        assert not metadata.HasField("step_stats")
        return
    (node,) = node_stats(metadata)
    assert start < node.scheduled_nanos <= node.all_start_nanos < time.time_ns()
    assert node.all_start_nanos // 1000 == node.all_start_micros
    assert node.all_end_rel_nanos > 0
    assert metadata.step_stats.dev_stats[0].thread_names[node.thread_id] == "caller"
    output = node.output[0].tensor_description.allocation_description.requested_bytes
    assert output == 2 * 64 * 64
    changes = [record.alloc_bytes for record in node.memory[0].allocation_records]
    assert bool(changes) == (level == "FULL")
    if changes:
        # The product is worked out in float32, in memory that is given back.
        assert (
            node.memory_stats.temp_memory_size
            == -sum(c for c in changes if c < 0)
            > 4 * output
        )
        assert (
            output
            <= sum(changes)
            == node.memory[0].live_bytes
            < node.memory[0].peak_bytes
        )


def test_the_cost_graph_has_memory_and_control_inputs(daemon):
    x = tf.placeholder(tf.float16, [64, 64])
    first = tf.matmul(x, x, name="first")
    ones = tf.constant(np.ones([64, 64], np.float16))
    with tf.control_dependencies([first]):
        y = tf.add(x, ones, name="y")
    with session(daemon, "graph_options {build_cost_model: 1}") as opened:
        graph = step(opened, y, {x: np.eye(64)})[1].cost_graph
    nodes = {node.name: node for node in graph.node}
    assert list(nodes["y"].control_input) == [nodes["first"].id]
    assert nodes["first"].temporary_memory_size > 0
    assert max(node.persistent_memory_size for node in graph.node) >= 2 * 64 * 64


def test_partition_graphs_can_be_forbidden(daemon):
    with (
        session(
            daemon, "experimental {disable_output_partition_graphs: true}"
        ) as opened,
        pytest.raises(
            tf.errors.InvalidArgumentError, match="disable_output_partition_graphs"
        ),
    ):
        step(opened, tf.constant(1), None, "output_partition_graphs: true")


def test_watches_dump_what_tensorflows_do(daemon, allowed, tmp_path):
    x, y = root_of_a_negative()
    ops = ["DebugIdentity", "DebugNanCount", "DebugNumericSummary(upper_bound=3)"]

    def dump(opened, folder):
        with opened:
            step(
                opened,
                y,
                {x: VALUES},
                watch("inner/root", *ops, url=f"file://{folder}"),
            )
        found = debug_data.DebugDumpDir(str(folder), validate=False)
        return {
            (each.tensor_name, each.debug_op): each.get_tensor()
            for each in found.dumped_tensor_data
        }

    got, want = (
        dump(session(daemon), allowed / "dump"),
        dump(tf.Session(), tmp_path / "dump"),
    )
    assert len(got) == 3 and got.keys() == want.keys()
    for key, value in want.items():
        assert got[key].dtype == value.dtype
        np.testing.assert_allclose(got[key], value, rtol=1e-6)


def test_the_run_names_the_first_node_with_a_nan(daemon):
    x, y = root_of_a_negative()
    with session(daemon) as opened:
        value, _ = step(
            opened, y, {x: VALUES}, watch("*", "DebugNumericSummary", slot=-1)
        )
    assert np.isnan(value[0]) and value[1] == pytest.approx(np.e)
    run = last_run(daemon)
    assert any(
        "first watched tensor with a NaN is 'inner/root:0' (Sqrt)" in note
        for note in run["notes"]
    )
    seen = {each["node"]: each for each in run["watched"]}
    assert [seen[name]["nan_count"] for name in ["x", "inner/root", "y"]] == [0, 1, 1]
    assert seen["x"]["summary"]["mean"] == np.mean(VALUES)


def test_a_watch_sees_each_iteration(daemon):
    count = tf.while_loop(lambda i: i < 8, lambda i: i * 2, [1])
    with session(daemon) as opened:
        step(opened, count, None, watch("*", "DebugNumericSummary"))
    seen = [each for each in last_run(daemon)["watched"] if each["op"] == "Mul"]
    assert [each["summary"]["max"] for each in seen] == [2, 4, 8]


def test_watches_that_cannot_work_say_why(daemon, tmp_path):
    x, y = root_of_a_negative()
    with session(daemon) as opened:
        for options, error in [
            (
                watch("y", "DebugIdentity", url=f"file://{tmp_path}"),
                tf.errors.PermissionDeniedError,
            ),
            (
                watch("y", "DebugIdentity", url="grpc://127.0.0.1:1"),
                tf.errors.UnimplementedError,
            ),
            (watch("y", "DebugEverything"), tf.errors.InvalidArgumentError),
        ]:
            with pytest.raises(error):
                step(opened, y, {x: VALUES}, options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("report", [True, False])
def test_running_out_of_memory_lists_the_live_tensors(report):
    size = tf.placeholder(tf.int32, [])
    held = tf.fill([size], 1.0, name="held")
    y = tf.tile(held, [100])
    with (
        Daemon(["--memory-limit", 64 << 20], listen=True) as own,
        session(own) as opened,
    ):
        with pytest.raises(tf.errors.ResourceExhaustedError) as raised:
            step(
                opened,
                y,
                {size: 1_000_000},
                f"report_tensor_allocations_upon_oom: {report}",
            )
        assert ("4000000 bytes from held:0 (Fill)" in raised.value.message) == report
        assert raised.value.op == y.op
        assert opened.run(y, {size: 1}).sum() == 100
