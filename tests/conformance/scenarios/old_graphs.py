"""Scenarios with what early versions of TensorFlow wrote."""

from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.python.framework import function
from tensorflow.python.ops import control_flow_ops

from tests.conformance.scenario import Step, Steps, dataflow, functional, scalar

raw = tf.raw_ops
F32 = tf.float32


def _arrays(version: str) -> Steps:
    # Importing an old graph makes this one as old.
    tf.import_graph_def(tf.GraphDef(versions={"producer": 15}))

    def op(name: str, **arguments: Any) -> Any:
        return getattr(raw, f"TensorArray{name}{version}")(**arguments)

    def new() -> dict[str, Any]:
        return {"handle": op("", size=3, dtype=F32, clear_after_read=False)}

    index, rows = scalar(), tf.constant([[1.0, 2], [3, 4], [5, 6]])
    array = new()
    flow = op("Scatter", **array, indices=[2, 0], value=rows[:2], flow_in=0.0)
    array["flow_in"] = op("Write", **array, index=1, value=rows[2], flow_in=flow)
    read = op("Read", **array, index=index, dtype=F32)
    gathered = op("Gather", **array, indices=[1, 2], dtype=F32)
    yield Step([read, gathered, op("Size", **array)], {index: 2})
    yield Step(read, {index: 3}, fails=True)

    gradient = op("Grad", **array, source="gradients")
    for _ in range(2):
        flow = op("Write", handle=gradient, index=0, value=read, flow_in=flow)
    yield Step(
        op("Read", handle=gradient, index=0, flow_in=flow, dtype=F32), {index: 1}
    )

    array = new()
    array["flow_in"] = op("Split", **array, value=rows, lengths=[2, 0, 1], flow_in=0.0)
    joined = op("Concat", **array, dtype=F32)
    with tf.control_dependencies(joined):
        yield Step([*joined, op("Close", handle=array["handle"])])
    if not version:
        array = new()
        flow = op("Unpack", **array, value=rows, flow_in=0.0)
        yield Step(op("Pack", **array, flow_in=flow, dtype=F32))


def first_tensor_arrays() -> Steps:
    yield from _arrays("")


def second_tensor_arrays() -> Steps:
    yield from _arrays("V2")


def an_old_array_is_filled_in_a_loop() -> Steps:
    tf.import_graph_def(tf.GraphDef(versions={"producer": 25}))
    count = scalar()
    handle = raw.TensorArrayV2(size=count, dtype=tf.int32)

    def body(i: Any, flow: Any) -> Any:
        return i + 1, raw.TensorArrayWriteV2(
            handle=handle, index=i, value=i * i, flow_in=flow
        )

    _, flow = tf.while_loop(lambda i, _: i < count, body, (0, 0.0))
    squares = raw.TensorArrayGatherV2(
        handle=handle, indices=tf.range(count), flow_in=flow, dtype=tf.int32
    )
    for size in [4, 2]:
        yield Step(squares, {count: size})


def a_gradient_array_has_more_axes() -> Steps:
    handle, flow = raw.TensorArrayV3(size=2, dtype=F32, element_shape=[3])
    flow = raw.TensorArrayWriteV3(
        handle=handle, index=0, value=[1.0, 2, 3], flow_in=flow
    )
    handle, flow = raw.TensorArrayGradWithShape(
        handle=handle, flow_in=flow, shape_to_prepend=[4], source="gradients"
    )
    yield Step(raw.TensorArrayReadV3(handle=handle, index=0, flow_in=flow, dtype=F32))


def references_go_through_control_flow() -> Steps:
    first, second = (tf.Variable(x, use_resource=False) for x in [1.0, 10.0])
    yield Step([first.initializer, second.initializer])
    index = scalar()
    chosen = raw.RefSelect(index=index, inputs=[first._ref(), second._ref()])
    for i in [1, 0, 2]:
        yield Step(tf.assign_add(chosen, 1.0), {index: i}, fails=i == 2)
    sides = [raw.RefSwitch(data=v._ref(), pred=index > 0) for v in (first, second)]
    merged, _ = raw.RefMerge(inputs=[sides[0][0], sides[1][1]])
    for i in [1, 0]:
        yield Step(tf.assign_add(merged, 5.0), {index: i})
    count, kept = tf.while_loop(
        lambda i, _: i < index,
        lambda i, v: (i + 1, raw.RefIdentity(input=v)),
        (0, control_flow_ops._Identity(second._ref())),
    )
    yield Step([count, tf.assign_add(kept, 1.0)], {index: 3})
    yield Step([first, second])


_FORMULAS = [
    lambda x, y: tf.tanh(x) * y - tf.sigmoid(x) / (2 + tf.cos(y)) + tf.exp(-x),
    lambda x, y: tf.log(tf.square(x) + 1) + tf.sqrt(tf.abs(y)) + tf.rsqrt(x * x + 1),
    lambda x, y: (
        tf.asin(x / 9) + tf.acos(y / 9) + tf.atan(x) + tf.tan(y / 9) + tf.sin(x)
    ),
    lambda x, y: tf.atanh(x / 9) + tf.sinh(y / 3),
    lambda x, y: tf.cosh(x / 3) + tf.expm1(y / 3) + tf.log1p(x * x) + 1 / (y * y + 1),
    lambda x, y: tf.maximum(x, y) * tf.minimum(x, y) + tf.squared_difference(x, y),
    lambda x, y: (
        tf.pow(x * x + 1, y / 3) + tf.math.xlogy(x, y * y) + tf.math.xdivy(x, y)
    ),
    lambda x, y: tf.math.divide_no_nan(x, y) + tf.math.multiply_no_nan(x, y),
    lambda x, y: tf.nn.relu(x) + tf.nn.relu6(tf.nn.bias_add(x, y)),
    lambda x, y: tf.nn.softmax(x) + tf.nn.log_softmax(x * y),
    lambda x, y: tf.reduce_max(x, 0) * y + tf.reduce_mean(x, 0) + tf.reduce_min(y),
    lambda x, y: tf.reduce_sum(x * y, 1, keepdims=True) + tf.stop_gradient(x),
    lambda x, y: tf.matmul(tf.matmul(x, x * y, transpose_a=True), x, transpose_b=True),
    lambda x, y: tf.matmul(tf.stack([x, x * y]), tf.transpose(x)),
    lambda x, y: tf.concat([x, tf.expand_dims(y, 0)], 0)[1:, ::2],
    lambda x, y: (
        tf.multiply(*tf.split(x, 2)) + tf.unstack(x, 2)[1] * tf.reverse(y, [0])
    ),
    lambda x, y: tf.slice(x, [1, 1], [1, 2]) + tf.split(y, [1, 2])[1],
    lambda x, y: tf.where(x > 0, x, tf.broadcast_to(y, [2, 3])) + tf.fill([3], y[0]),
    lambda x, y: tf.gather_nd(x, [[1, 2], [1, 2]]) * tf.to_float(tf.to_double(y[:2])),
    lambda x, y: tf.cast(tf.square(tf.cast(x, tf.float64)), F32) - y,
    lambda x, y: (
        tf.nn.avg_pool(
            tf.nn.conv2d(
                tf.reshape(x, [1, 2, 3, 1]), tf.reshape(y, [1, 3, 1, 1]), 1, "SAME"
            ),
            2,
            1,
            "SAME",
        )
        + tf.nn.max_pool(tf.reshape(x, [1, 2, 3, 1]), 2, 1, "SAME")
    ),
]


def _shaped(formula: Any, **options: Any) -> Any:
    def body(x: Any, y: Any) -> Any:
        return formula(tf.reshape(x, [2, 3]), tf.reshape(y, [3]))

    return function.Defun(F32, F32, **options)(body)


def symbolic_gradients() -> Steps:
    x, y = tf.placeholder(F32), tf.placeholder(F32)
    feeds = {x: np.float32([[0.5, -1, 2], [1.5, 0.25, -2]]), y: [0.75, -1.5, 1]}
    for formula in _FORMULAS:
        yield Step(tf.gradients(tf.sin(_shaped(formula)(x, y) / 4), [x, y]), feeds)

    def given(x: Any, y: Any, dz: Any) -> Any:
        return 7 * x, dz[0] * y

    inner, custom = (
        _shaped(tf.multiply),
        _shaped(tf.add, grad_func=function.Defun(F32, F32, F32)(given)),
    )
    nested = _shaped(lambda x, y: inner(x, y) * custom(x, y))
    yield Step(tf.gradients(nested(x, y), [x, y]), feeds)
    yield Step(tf.gradients(_shaped(lambda x, _: x)(x, y), [x, y]), feeds)
    yield Step(tf.gradients(_shaped(tf.atan2)(x, y), x), feeds, fails=True)


SCENARIOS = functional(
    first_tensor_arrays,
    second_tensor_arrays,
    a_gradient_array_has_more_axes,
    symbolic_gradients,
) | dataflow(an_old_array_is_filled_in_a_loop, references_go_through_control_flow)
