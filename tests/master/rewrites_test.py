"""Each switch of OptimizerOptions and RewriterConfig changes the graph that runs."""

import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from tests.master.client import node_stats, session, step

ONE_BY_ONE = "global_jit_level: OFF "
L0 = "opt_level: L0 "
NO_META = "disable_meta_optimizer: true "


def image():
    return tf.placeholder(tf.float32, [1, 4, 4, 4], name="x")


def constants(x):
    return x + tf.exp(tf.constant(1.0))


def large_constant(x):
    return x + tf.reduce_sum(tf.range(1000.0) * tf.reduce_sum(x))


def duplicates(x):
    return tf.stack([tf.sin(x), tf.sin(x)])


def identity(x):
    return tf.sin(tf.identity(x))


def marker(x):
    return tf.sin(tf.stop_gradient(x))


def arithmetic(x):
    return tf.sin(tf.negative(tf.negative(x)))


def shape(x):
    return tf.sin(x) + tf.cast(tf.raw_ops.Shape(input=x)[1], tf.float32)


def call(x):
    return tf.function(tf.sin, autograph=False)(x)


def dead_branch(x):
    untaken, taken = tf.raw_ops.Switch(data=x, pred=True)
    return tf.raw_ops.Merge(inputs=[tf.cos(untaken), tf.sin(taken)])[0]


def check(x):
    return tf.sin(tf.check_numerics(x, "x"))


def layer(x):
    return tf.nn.relu(tf.nn.conv2d(x, np.ones([1, 1, 4, 4], np.float32), 1, "SAME"))


def channels_first(x):
    return tf.nn.conv2d(
        x, np.ones([3, 3, 4, 4], np.float32), 1, "SAME", data_format="NCHW"
    )


def chain(x):
    return tf.tanh(tf.sigmoid(x) * x + 1)


# The graph, an op, and settings under which fewer nodes have it and more do.
# Each is the fields of OptimizerOptions, then of RewriterConfig.
EFFECTS = {
    "opt_level folds": (constants, "Exp", ("", NO_META), (L0, NO_META)),
    "opt_level merges": (duplicates, "Sin", ("", NO_META), (L0, NO_META)),
    "do_constant_folding": (
        constants,
        "Exp",
        (L0 + "do_constant_folding: true", ""),
        (L0, ""),
    ),
    "do_common_subexpression_elimination": (
        duplicates,
        "Sin",
        (L0 + "do_common_subexpression_elimination: true", ""),
        (L0, ""),
    ),
    "max_folded_constant_in_bytes": (
        large_constant,
        "Range",
        ("", ""),
        ("max_folded_constant_in_bytes: 100", ""),
    ),
    "do_function_inlining": (
        call,
        "PartitionedCall",
        ("do_function_inlining: true", NO_META),
        ("", NO_META),
    ),
    "disable_meta_optimizer": (identity, "Identity", ("", ""), ("", NO_META)),
    "constant_folding": (
        constants,
        "Exp",
        (L0, "constant_folding: ON"),
        ("", "constant_folding: OFF"),
    ),
    "common_subgraph_elimination": (
        duplicates,
        "Sin",
        ("", ""),
        ("", "common_subgraph_elimination: OFF"),
    ),
    "arithmetic_optimization": (
        arithmetic,
        "Neg",
        ("", ""),
        ("", "arithmetic_optimization: OFF"),
    ),
    "dependency_optimization": (
        identity,
        "Identity",
        ("", ""),
        ("", "dependency_optimization: OFF"),
    ),
    "layout_optimizer": (
        channels_first,
        "Transpose",
        ("", "layout_optimizer: OFF"),
        ("", ""),
    ),
    "remapping": (layer, "Relu", ("", ""), ("", "remapping: OFF")),
    "function_optimization": (
        call,
        "PartitionedCall",
        ("", ""),
        ("", "function_optimization: OFF"),
    ),
    "loop_optimization": (dead_branch, "Cos", ("", ""), ("", "loop_optimization: OFF")),
    "shape_optimization": (shape, "Shape", ("", ""), ("", "shape_optimization: OFF")),
    "debug_stripper": (check, "CheckNumerics", ("", "debug_stripper: ON"), ("", "")),
    "disable_model_pruning": (
        marker,
        "StopGradient",
        ("", ""),
        ("", "disable_model_pruning: true"),
    ),
}


def run(daemon, x, y, optimizer, rewrites="", graph=""):
    config = f"graph_options {{{graph} optimizer_options {{{optimizer}}} rewrite_options {{{rewrites}}}}}"
    feeds = {x: np.random.default_rng(0).normal(size=x.shape)}
    with session(daemon, config) as opened:
        return step(
            opened,
            y,
            feeds,
            "output_partition_graphs: true trace_level: SOFTWARE_TRACE",
        )


@pytest.mark.parametrize("name", EFFECTS)
def test_switch(name, daemon):
    build, op, *settings = EFFECTS[name]
    x = image()
    y = build(x)
    steps = [
        run(daemon, x, y, ONE_BY_ONE + optimizer, rewrites)
        for optimizer, rewrites in settings
    ]
    fewer, more = (
        sum(node.op == op for node in metadata.partition_graphs[0].node)
        for _, metadata in steps
    )
    assert fewer < more
    np.testing.assert_allclose(steps[0][0], steps[1][0], rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("level", ["DEFAULT", "ON_1", "ON_2"])
def test_only_off_stops_element_wise_fusion(level, daemon):
    x = image()
    y = chain(x)
    (want, apart), (got, fused) = (
        run(daemon, x, y, f"global_jit_level: {each}") for each in ["OFF", level]
    )
    assert (len(node_stats(apart)), len(node_stats(fused))) == (4, 1)
    np.testing.assert_allclose(got, want, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("infer", [True, False])
def test_infer_shapes_annotates_partition_graphs(infer, daemon):
    x = image()
    _, metadata = run(
        daemon, x, tf.reduce_sum(x, 1, name="y"), "", graph=f"infer_shapes: {infer}"
    )
    nodes = {node.name: node for node in metadata.partition_graphs[0].node}
    assert (nodes["x"].op, list(nodes["_retval_0"].input)) == ("_Arg", ["y"])
    shapes = nodes["y"].attr["_output_shapes"].list.shape
    assert [tf.TensorShape(each) for each in shapes] == [[1, 4, 4]] * infer
