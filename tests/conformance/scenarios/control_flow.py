"""Scenarios for the calls, branches, loops and checks of runtime/kernels/graph."""

from itertools import product
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from tests.conformance.scenario import (
    Step,
    Steps,
    dataflow,
    functional,
    in_both_styles,
    scalar,
    unknown,
)

ops = tf.raw_ops


def _function(body: Any, *dtypes: Any) -> Any:
    specs = [tf.TensorSpec(None, dtype) for dtype in dtypes]
    function = tf.function(body, autograph=False).get_concrete_function(*specs)
    function.add_to_graph(tf.get_default_graph())
    return function


def _checked(condition: Any, value: Any) -> Any:
    with tf.control_dependencies([ops.Assert(condition=condition, data=[value])]):
        return tf.identity(value)


def calls() -> Steps:
    x = unknown()
    inner = _function(lambda a: (a * 2, a, tf.constant(7)), tf.float32)
    outer = _function(lambda a: inner(inner(a)[0] + x), tf.float32)
    results = outer(x + 1)
    yield Step([results, inner(x)], {x: [1, 2]})
    yield Step(results[0] + 1, {results[0]: 3})
    yield Step(_function(lambda: tf.constant("text"))())
    square = _function(lambda a: tf.matmul(a, a), tf.float32)(x)
    yield Step(square, {x: np.eye(2)})
    yield Step(square, {x: np.ones([2, 3])}, fails=True)


def a_call_runs_effects_that_no_output_needs() -> Steps:
    def body(a: Any) -> Any:
        ops.Assert(condition=a > 0, data=[a])
        return tf.constant(1)

    x = unknown()
    result = _function(body, tf.float32)(x)
    for fetch in [result, result.op]:
        yield Step(fetch, {x: 1})
        yield Step(fetch, {x: -1}, fails=True)


def truth_of_any_tensor() -> Steps:
    x = unknown()
    branches = {
        "then_branch": _function(lambda a: a + 1, tf.float32),
        "else_branch": _function(lambda a: a - 1, tf.float32),
    }
    for dtype, values in [
        (tf.bool, [True, False, [False], []]),
        (tf.int32, [0, -3, [0, 0]]),
        (tf.float32, [0, 0.5, np.nan]),
        (tf.string, ["", "a"]),
    ]:
        condition = unknown(dtype)
        result = ops.If(cond=condition, input=[x], Tout=[x.dtype], **branches)
        for value in values:
            yield Step(result, {condition: value, x: 5})


def cases() -> Steps:
    x, index = unknown(), unknown(tf.int32)
    branches = [_function(f, tf.float32) for f in [tf.negative, tf.square, tf.tanh]]
    results = [
        op(branch_index=index, input=[x], Tout=[x.dtype], branches=branches)
        for op in [ops.Case, ops.StatelessCase]
    ]
    for value in [0, 1, 2, 3, -1]:
        yield Step(results, {index: value, x: [2, 3]})
    yield Step(results, {index: [0, 1], x: 1}, fails=True)


def branches() -> Steps:
    p, q, x = scalar(tf.bool), scalar(tf.bool), unknown()
    fetches = [
        tf.cond(p, lambda: (x + 1, x), lambda: (x * 3, -x)),
        tf.cond(p, lambda: tf.cond(q, lambda: x, lambda: x * x), lambda: x - 1),
        tf.cond(tf.constant(False), lambda: x + 2, lambda: x + 3),
    ]
    for first, second in product([True, False], repeat=2):
        yield Step(fetches, {p: first, q: second, x: [2, 5]})


def branches_that_return_constants() -> Steps:
    p, x = scalar(tf.bool), tf.placeholder(tf.float32, [2])
    outside = tf.constant(4)
    fetches = [
        tf.cond(p, lambda: tf.constant(1), lambda: tf.constant(2)),
        tf.cond(p, lambda: outside, lambda: outside * 2 + 1),
        tf.cond(p, lambda: tf.constant("a"), lambda: tf.constant(["b", "c"])),
        tf.cond(p, lambda: ops.Shape(input=x), lambda: tf.constant([9])),
        tf.shape(tf.cond(p, lambda: tf.zeros([2]), lambda: tf.zeros([3, 1]))),
    ]
    for value in [True, False]:
        yield Step(fetches, {p: value, x: [1, 2]})


def only_the_taken_branch_runs() -> Steps:
    p, x = scalar(tf.bool), unknown()
    fetches = [
        tf.cond(p, lambda: _checked(False, x), lambda: x),
        tf.cond(p, lambda: tf.matmul(x, x), lambda: x),
    ]
    for fetch, value in product(fetches, [True, False]):
        yield Step(fetch, {p: value, x: np.ones([2, 3])}, fails=value)


def _sum_below(count: Any, scale: Any = 1) -> Any:
    return tf.while_loop(
        lambda i, _: i < count, lambda i, total: (i + 1, total + i * scale), [0, 0]
    )[1]


def loops() -> Steps:
    count, x = scalar(), tf.placeholder(tf.float32, [1])
    doubling = tf.while_loop(
        lambda i, _: i < count,
        lambda i, row: (i + 1, tf.concat([row, row + x], 0)),
        [0, x],
        shape_invariants=[tf.TensorShape([]), tf.TensorShape([None])],
    )
    swapping = tf.while_loop(
        lambda i, *_: i < count, lambda i, a, b, _: (i + 1, b, a, 7), [0, 1, 2, 3]
    )
    fetches = [doubling, tf.shape(doubling[1]), swapping, _sum_below(4)]
    fetches.append(_sum_below(_sum_below(count)))
    for value in [0, 1, 2, 5]:
        yield Step(fetches, {count: value, x: [0.5]})
    yield Step(_sum_below(count), {count: 3000})


def nested_loops() -> Steps:
    count = scalar()
    total = tf.while_loop(
        lambda i, _: _sum_below(i) < count,
        lambda i, total: (i + 1, total + _sum_below(i, count) + _sum_below(2)),
        [0, 0],
    )
    for value in [0, 1, 20]:
        yield Step(total, {count: value})


def a_branch_in_a_loop() -> Steps:
    def collatz(n: Any, steps: Any) -> Any:
        return tf.cond(n % 2 > 0, lambda: 3 * n + 1, lambda: n // 2), steps + 1

    start = scalar()
    result = tf.while_loop(lambda n, _: n > 1, collatz, [start, 0])
    for value in [1, 2, 27]:
        yield Step(result, {start: value})


def a_loop_in_a_branch() -> Steps:
    def endless() -> Any:
        return tf.while_loop(lambda _: True, lambda i: i + count, [0])

    p, count = scalar(tf.bool), scalar()
    result = tf.cond(p, lambda: _sum_below(count), lambda: -count)
    for taken, value in product([True, False], [0, 4]):
        yield Step(result, {p: taken, count: value})
    avoided = tf.cond(p, lambda: tf.nest.flatten(endless())[0], lambda: count)
    yield Step(avoided, {p: False, count: 3})


def a_call_in_a_branch_in_a_loop() -> Steps:
    count, constant = scalar(), _function(lambda: tf.constant(10))
    odd = _function(lambda i: tf.reshape(_checked(i % 2 > 0, i), []), tf.int32)
    result = tf.while_loop(
        lambda i, _: i < count,
        lambda i, n: (i + 1, n + tf.cond(i % 2 > 0, lambda: odd(i), constant)),
        [0, 0],
    )
    for value in [0, 5]:
        yield Step(result, {count: value})


def an_error_in_a_loop() -> Steps:
    count = scalar()
    result = tf.while_loop(lambda i: i < count, lambda i: _checked(i < 3, i) + 1, [0])
    for value in [3, 4, 2]:
        yield Step(result, {count: value}, fails=value > 3)


def control_dependencies() -> Steps:
    ok, p = scalar(tf.bool), scalar(tf.bool)
    check = ops.Assert(condition=ok, data=["not ok"])
    with tf.control_dependencies([check]):
        fetches = [_sum_below(3), tf.cond(p, lambda: 1, lambda: 2)]
    with tf.control_dependencies(fetches):
        fetches.append(tf.constant(5))
    for fetch, value in product(fetches, [True, False]):
        yield Step(fetch, {ok: value, p: True}, fails=not value)


def a_loop_waits_for_a_node_outside() -> Steps:
    def body(i: Any) -> Any:
        with tf.control_dependencies([check]):
            return i + 1

    ok = scalar(tf.bool)
    check = _checked(ok, 0)
    result = tf.while_loop(lambda i: i < 3, body, [0])
    for value in [True, False]:
        yield Step(result, {ok: value}, fails=not value)


def dead_tensors() -> Steps:
    x, p = unknown(), unknown(tf.bool)
    untaken, taken = ops.Switch(data=x, pred=p)
    with tf.control_dependencies([tf.identity(untaken)]):
        waiting = tf.constant(1.0)
    feeds = {x: 3, p: True}
    yield Step([taken, ops.Merge(inputs=[untaken + 1, taken * 2])], feeds)
    yield Step(ops.Merge(inputs=[waiting, taken]), feeds)
    yield Step(waiting, feeds | {p: False})
    yield Step(waiting.op, feeds)
    for dead in [untaken, -untaken, waiting, ops.Merge(inputs=[untaken, waiting])[0]]:
        # The code of TensorFlow's own server.
        yield Step(dead, feeds, fails=True, own_error=tf.errors.InternalError)
    yield Step(taken, feeds | {p: [True, True]}, fails=True)


def assertions() -> Steps:
    condition, x = unknown(tf.bool), unknown()
    for summarize in [-1, 0, 3]:
        check = ops.Assert(condition=condition, data=["x is", x], summarize=summarize)
        for value in [True, False, [True, True], []]:
            yield Step(check, {condition: value, x: range(5)}, fails=value is not True)


def guarded_assertions() -> Steps:
    x = unknown()
    check = tf.debugging.assert_less(x, 3.0)
    for value in [[1, 2], [], [1, 4]]:
        yield Step(check, {x: value}, fails=4 in value)


SCENARIOS = (
    functional(
        calls,
        a_call_runs_effects_that_no_output_needs,
        truth_of_any_tensor,
        cases,
        assertions,
    )
    | dataflow(a_loop_waits_for_a_node_outside, dead_tensors)
    | in_both_styles(
        branches,
        branches_that_return_constants,
        only_the_taken_branch_runs,
        loops,
        nested_loops,
        a_branch_in_a_loop,
        a_loop_in_a_branch,
        a_call_in_a_branch_in_a_loop,
        an_error_in_a_loop,
        control_dependencies,
        guarded_assertions,
    )
)
