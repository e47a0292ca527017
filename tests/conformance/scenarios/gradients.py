"""Scenarios for what the gradients of branches and loops keep their values in."""

import numpy as np
import tensorflow.compat.v1 as tf

from tests.conformance.scenario import (
    Step,
    Steps,
    functional,
    in_both_styles,
    scalar,
    unknown,
)

ops = tf.raw_ops
ROWS = np.arange(8, dtype=np.float32).reshape(4, 2) / 8


def gradient_of_a_loop() -> Steps:
    x, count = tf.placeholder(tf.float32, [None]), scalar()

    def inner(y: tf.Tensor) -> tf.Tensor:
        return tf.while_loop(
            lambda j, _: j < 2, lambda j, z: (j + 1, tf.sin(z) * x), [0, y]
        )[1]

    _, y = tf.while_loop(
        lambda i, _: i < count,
        lambda i, y: (i + 1, tf.cond(i % 2 > 0, lambda: inner(y), lambda: y * y)),
        [0, x],
    )
    gradient = tf.gradients(y, x)
    for steps in [0, 1, 4]:
        yield Step([y, gradient], {x: [0.5, -1], count: steps})


def gradient_of_a_branch() -> Steps:
    x = tf.placeholder(tf.float32, [])
    y = tf.cond(x > 0, lambda: tf.sin(x) * x, lambda: tf.exp(x) ** 2)
    first = tf.gradients(y, x)
    for value in [-1, 2]:
        yield Step([first, tf.gradients(first, x)], {x: value})


def gradient_of_a_scan() -> Steps:
    x = tf.placeholder(tf.float32, [None, 2])
    y = tf.scan(lambda total, row: tf.tanh(total * row + row), x)
    yield Step(tf.gradients(y[1:] * tf.map_fn(tf.cos, x)[1:], x), {x: ROWS})


def gradient_of_pieces() -> Steps:
    x = tf.placeholder(tf.float32, [4, 2])
    split = tf.TensorArray(tf.float32, 2, infer_shape=False).split(x, [1, 3])
    scattered = tf.TensorArray(tf.float32, 4).scatter([3, 1, 0, 2], x)
    y = tf.sin(split.concat()) + scattered.gather([1, 3, 2, 0]) * x
    yield Step([y, tf.gradients(y, x)], {x: ROWS})


def lists_as_stacks() -> Steps:
    x, shape = unknown(), {"element_shape": [2], "element_dtype": tf.float32}
    empty = ops.EmptyTensorList(max_num_elements=2, **shape)
    one = ops.TensorListPushBack(input_handle=empty, tensor=x)
    two = ops.TensorListPushBack(input_handle=one, tensor=x * 2)
    rest, last = ops.TensorListPopBack(input_handle=two, **shape)
    lists = [
        empty,
        two,
        rest,
        ops.TensorListResize(input_handle=one, size=3),
        tf.add_n([two, two]),
        ops.ZerosLike(x=two),
    ]
    stacked = [ops.TensorListStack(input_handle=each, **shape) for each in lists]
    yield Step(
        [
            last,
            stacked,
            ops.TensorListElementShape(input_handle=one, shape_type=tf.int64),
        ],
        {x: [1, 2]},
    )
    yield Step(
        ops.TensorListPushBack(input_handle=two, tensor=x).op, {x: [1, 2]}, fails=True
    )
    yield Step(ops.TensorListPopBack(input_handle=empty, **shape)[1], fails=True)
    yield Step(last, {x: [1, 2, 3]}, fails=True)


def lists_from_rows() -> Steps:
    indices, rows = unknown(tf.int32), {"tensor": ROWS, "element_shape": [2]}
    grown = ops.TensorListScatter(indices=indices, **rows)
    sized = ops.TensorListScatterV2(indices=indices, num_elements=7, **rows)
    joined = [
        ops.TensorListConcat(
            input_handle=each, element_dtype=tf.float32, element_shape=[None]
        )
        for each in [grown, sized]
    ]
    yield Step(joined[0], {indices: [3, 0, 1, 2]})
    yield Step(
        ops.TensorListStack(
            input_handle=sized, element_shape=[2], element_dtype=tf.float32
        ),
        {indices: [5, 0, 1, 2]},
    )
    yield Step(joined[1], {indices: [7, 0, 1, 2]}, fails=True)
    yield Step(joined[0], {indices: [0, 1]}, fails=True)


def stacks_and_closing() -> Steps:
    stack = ops.StackV2(max_size=1, elem_type=tf.float32)
    pushed = ops.StackPushV2(handle=stack, elem=2.0)
    with tf.control_dependencies([pushed]):
        popped = ops.StackPopV2(handle=stack, elem_type=tf.float32)
        yield Step(ops.StackPushV2(handle=stack, elem=3.0), fails=True)
    with tf.control_dependencies([popped]):
        yield Step([popped, ops.StackCloseV2(handle=stack)])
    yield Step(ops.StackPopV2(handle=stack, elem_type=tf.float32), fails=True)
    yield Step(
        ops.TensorArrayCloseV3(
            handle=ops.TensorArrayV3(size=1, dtype=tf.float32).handle
        )
    )


def optionals() -> Steps:
    some, none = ops.OptionalFromValue(components=[ROWS, 7]), ops.OptionalNone()
    values = [
        ops.OptionalGetValue(
            optional=each,
            output_types=[tf.float32, tf.int32],
            output_shapes=[[4, 2], []],
        )
        for each in [some, tf.add_n([some, some]), none]
    ]
    yield Step(
        [values[:2], [ops.OptionalHasValue(optional=each) for each in [some, none]]]
    )
    yield Step(values[2], fails=True)
    yield Step(tf.shape(ops.FakeParam(dtype=tf.float32, shape=[2, None])))


SCENARIOS = in_both_styles(
    gradient_of_a_loop, gradient_of_a_branch, gradient_of_a_scan, gradient_of_pieces
) | functional(lists_as_stacks, lists_from_rows, stacks_and_closing, optionals)
