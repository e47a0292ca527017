"""Scenarios for the passes that rewrite loops and training steps."""

from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.python.framework import convert_to_constants

from tests.conformance.scenario import Step, Steps, functional, in_both_styles, scalar


def _numbers(*shape: int) -> Any:
    """Multiples of 1/8, whose sums do not depend on their order."""
    return (np.random.default_rng(shape).integers(-8, 9, shape) / 8).astype(np.float32)


def _variable(*shape: int, **options: Any) -> Any:
    return tf.Variable(_numbers(*shape), use_resource=True, **options)


def counted_loops() -> Steps:
    start, limit = scalar(), scalar()
    loops = [
        tf.while_loop(
            lambda i, _: i < limit,
            lambda i, x: (i + 1, 0.5 * x + 1),
            (start, 0.0),
            maximum_iterations=most,
        )
        for most in [None, 4]
    ]
    loops.append(
        tf.while_loop(lambda i, _: i < limit, lambda i, x: (1 + i, x + i), (start, 0))
    )
    top = np.iinfo(np.int32).max
    for first, last in [(0, 7), (3, 3), (5, -2), (-3, 1), (top - 1, top), (top, -top)]:
        yield Step(loops, {start: first, limit: last})


def loops_that_cannot_be_counted() -> Steps:
    limit = scalar()
    calls = tf.Variable(0, use_resource=True)
    yield Step(calls.initializer)

    def counts_its_calls(i: Any, _: Any) -> Any:
        with tf.control_dependencies([calls.assign_add(1)]):
            return i < limit

    for condition, body in [
        (lambda i, n: i < n, lambda i, n: (i + 1, n - 1)),
        (lambda i, n: i < n, lambda i, n: (i + 2, n)),
        (lambda i, n: (i < n) | (i < 3), lambda i, n: (i + 1, n)),
        (lambda i, n: i < n, lambda i, n: (n, i)),
        (counts_its_calls, lambda i, n: (i + 1, n)),
    ]:
        loop = tf.while_loop(condition, body, (0, limit))
        for value in [9, 0]:
            yield Step(loop, {limit: value})
    yield Step(calls)


def a_frozen_loop() -> Steps:
    with tf.Graph().as_default():

        def recur(x: Any, count: Any) -> Any:
            def body(i: Any, y: Any) -> Any:
                return i + 1, tf.tanh(y @ tf.constant(_numbers(4, 4)))

            return tf.while_loop(lambda i, _: i < count, body, (0, x))[1]

        function = tf.function(recur, autograph=False).get_concrete_function(
            tf.zeros([4, 4]), scalar()
        )
    frozen = convert_to_constants.convert_variables_to_constants_v2(function)
    x, count, y = tf.import_graph_def(
        frozen.graph.as_graph_def(),
        return_elements=[each.name for each in frozen.inputs + frozen.outputs],
    )
    for value in [3, 0, 1]:
        yield Step(y, {x: _numbers(4, 4), count: value})


def weights_in_a_loop_change_between_steps() -> Steps:
    weights, table = _variable(3, 3), _variable(5, 3)
    yield Step([weights.initializer, table.initializer])
    count = scalar()
    _, y = tf.while_loop(
        lambda i, _: i < count,
        lambda i, y: (i + 1, y @ weights + tf.gather(table, [i])),
        (0, tf.ones([1, 3])),
    )
    for variable in [weights, table, weights]:
        yield from [Step(y, {count: 2})] * 3
        yield Step(variable.assign_add(tf.ones_like(variable)))
    yield Step(y, {count: 6}, fails=True, cpu_only=True)


def a_variable_changes_its_shape() -> Steps:
    variable = _variable(3, shape=tf.TensorShape(None))
    yield Step(variable.initializer)
    read = variable.read_value()
    step = [tf.shape(read), variable.assign_add(read * 2 + 1)]
    for shape in [(2, 2), (5,), (0,)]:
        yield from [Step(step)] * 3
        yield Step(variable.assign(_numbers(*shape)))
    yield Step(step)


def an_optimiser_in_plain_arithmetic() -> Steps:
    weights, mean = _variable(70, 90), _variable(70, 90)
    yield Step([weights.initializer, mean.initializer])
    x = tf.placeholder(tf.float32, [2, 70])
    before, old_mean = weights.read_value(), mean.read_value()
    gradient, of_x = tf.gradients(tf.nn.relu(x @ before), [before, x])
    new_mean = mean.assign_add((gradient - old_mean) * 0.5)
    update = weights.assign_sub(new_mean * 0.25, read_value=False)
    feeds = {x: _numbers(2, 70)}
    yield from [Step([update, of_x], feeds)] * 2
    # What was read before the update keeps its value.
    yield Step([update, before, old_mean, of_x], feeds)
    yield Step([weights, mean])
    row = tf.placeholder(tf.float32)
    bad = tf.raw_ops.AssignAddVariableOp(resource=mean.handle, value=row * 2 + 1)
    yield Step(bad, {row: _numbers(90)}, fails=True)
    yield Step(mean)


def broadcasts_in_gradients() -> Steps:
    x = tf.placeholder(tf.float32, [4, 16, 32])
    bias = tf.placeholder(tf.float32, [32])
    centred = tf.nn.bias_add(x - tf.reduce_mean(x, -1, keepdims=True), bias)
    loss = tf.reduce_mean(tf.nn.relu(centred) * x, 1) + tf.reduce_sum(x * x, 1)
    feeds = {x: _numbers(4, 16, 32), bias: _numbers(32)}
    yield Step(tf.gradients(loss, [x, bias]), feeds)
    # These repeat an axis that is longer than 1, or fill the whole result.
    tiled = tf.tile(x[:, :8], [1, 2, 1]) * x + tf.broadcast_to(bias, x.shape)
    yield Step([tiled, -tf.tile(x[:1], [4, 1, 1])], feeds)


def thin_products() -> Steps:
    for rows, depth, columns in [(1, 7, 5), (17, 130, 75), (200, 9, 67), (48, 64, 128)]:
        for flip_a, flip_b in np.ndindex(2, 2):
            a, b = tf.placeholder(tf.float32), tf.placeholder(tf.float32)
            x, y = _numbers(rows, depth), _numbers(depth, columns)
            yield Step(
                tf.matmul(a, b, bool(flip_a), bool(flip_b)),
                {a: x.T if flip_a else x, b: y.T if flip_b else y},
            )


def int8_products_are_exact() -> Steps:
    for depth in [33, 1024, 5001]:
        random = np.random.default_rng(depth)
        x = random.choice([-128, -127], [3, depth]).astype(np.int8)
        weights = random.choice([-128, -127], [depth, 20]).astype(np.int8)
        weights[:, ::2] = random.integers(-128, 128, [depth, 10])
        fed = tf.placeholder(tf.int8, x.shape)
        product = tf.raw_ops.BatchMatMulV3(x=fed, y=weights, Tout=tf.int32)
        yield from [Step(product, {fed: x})] * 2
        lowest = np.full_like(weights, -128)
        largest = tf.raw_ops.BatchMatMulV3(x=fed, y=lowest, Tout=tf.int32)
        yield Step(largest, {fed: np.full_like(x, -128)})
        # Large partial sums that cancel.
        halves = np.concatenate([weights | 1, -(weights[::-1] | 1), weights[:1]])
        fed = tf.placeholder(tf.int8, [3, len(halves)])
        product = tf.raw_ops.BatchMatMulV3(x=fed, y=halves, Tout=tf.int32)
        yield Step(product, {fed: np.full(fed.shape, 127, np.int8)})


SCENARIOS = in_both_styles(
    counted_loops, loops_that_cannot_be_counted, weights_in_a_loop_change_between_steps
) | functional(
    a_frozen_loop,
    a_variable_changes_its_shape,
    an_optimiser_in_plain_arithmetic,
    broadcasts_in_gradients,
    thin_products,
    int8_products_are_exact,
)
