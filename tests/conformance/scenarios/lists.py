"""Scenarios for runtime/kernels/list."""

from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from tests.conformance.case import STRING, Draw
from tests.conformance.scenario import (
    Step,
    Steps,
    functional,
    in_both_styles,
    scalar,
    unknown,
)

ops = tf.raw_ops
F32 = tf.float32
ROWS = np.arange(6, dtype=np.float32).reshape(3, 2)
DTYPES = [np.float16, np.float64, np.uint8, np.int64, np.complex64, np.bool_, STRING]


def mapped_and_scanned() -> Steps:
    x = tf.placeholder(F32, [None, 2])
    fetches = [
        tf.map_fn(lambda row: tf.map_fn(tf.square, row), x),
        tf.scan(lambda total, row: total * 0.5 + row, x, tf.ones([2])),
    ]
    for rows in [ROWS, ROWS[:1], np.tile(ROWS, (100, 1))]:
        yield Step(fetches, {x: rows})
    yield Step(fetches[1], {x: ROWS[:0]})


def grown_in_a_loop() -> Steps:
    count = scalar()
    _, array = tf.while_loop(
        lambda i, _: i < count,
        lambda i, array: (
            i + 1,
            tf.cond(
                i % 3 > 0, lambda: array.write(array.size(), [i, -i]), lambda: array
            ),
        ),
        [0, tf.TensorArray(tf.int32, 0, dynamic_size=True, element_shape=[2])],
    )
    fetches = [array.size(), array.stack()]
    for value in [0, 2, 50]:
        yield Step(fetches, {count: value})


def every_dtype() -> Steps:
    draw = Draw("lists")
    for dtype in DTYPES:
        x = unknown(tf.as_dtype(dtype))
        array = tf.TensorArray(x.dtype, 0, dynamic_size=True).unstack(x)
        # TensorFlow's arrays cannot fill a gap with empty strings.
        stacked = array.write(3 if dtype is STRING else 4, x[0]).stack()
        for shape in [[3], [3, 2, 2], [3, 0]]:
            yield Step(stacked, {x: draw.tensor(shape, dtype)})


def _array(size: Any, **attrs: Any) -> Any:
    handle, flow = ops.TensorArrayV3(size=size, dtype=F32, **attrs)
    return {"handle": handle, "flow_in": flow}


def _written(array: Any, index: Any, value: Any) -> Any:
    return array | {
        "flow_in": ops.TensorArrayWriteV3(**array, index=index, value=value)
    }


def _read(array: Any, index: Any, dtype: Any = F32) -> Any:
    return ops.TensorArrayReadV3(**array, index=index, dtype=dtype)


def array_sizes() -> Steps:
    size, index = unknown(tf.int32), unknown(tf.int32)
    for dynamic in [False, True]:
        array = _written(_array(size, dynamic_size=dynamic), index, 1.0)
        length = ops.TensorArraySizeV3(**array)
        yield Step(length, {size: 3, index: 2})
        yield Step(length, {size: 3, index: 7}, fails=not dynamic)
        for bad in [(3, -1), (-1, 0), ([3], 0), (3, [0])]:
            yield Step(length, {size: bad[0], index: bad[1]}, fails=True)


def array_reads() -> Steps:
    index = unknown(tf.int32)
    for array, has_zeros in [
        (_array(2), False),
        (_array(2, element_shape=[None]), False),
        (_array(2, element_shape=[2]), True),
        (_array(2, identical_element_shapes=True), True),
    ]:
        value = _read(_written(array, 0, ROWS[1]), index)
        for at in [0, 1, 2, -1]:
            yield Step(value, {index: at}, fails=at not in [0, int(has_zeros)])
    yield Step(_read(_written(_array(1), 0, 1.0), 0, tf.int32), fails=True)


def array_elements_are_used_once() -> Steps:
    index = scalar()
    for clear in [True, False]:
        array = _array(2, clear_after_read=clear, element_shape=[])
        array = _written(array, 0, 5.0)
        yield Step(_written(array, 0, 6.0)["flow_in"], fails=True)
        with tf.control_dependencies([_read(array, index)]):
            again, late = _read(array, index), _written(array, index, 6.0)
        for at in [0, 1]:
            yield Step(again, {index: at}, fails=clear)
            yield Step(late["flow_in"], {index: at}, fails=True)


def array_element_shapes() -> Steps:
    x = unknown()
    for array in [
        _array(2, element_shape=[2]),
        _array(2, identical_element_shapes=True),
    ]:
        value = _read(_written(_written(array, 0, ROWS[0]), 1, x), 1)
        yield Step(value, {x: ROWS[2]})
        yield Step(value, {x: ROWS}, fails=True)
    yield Step(_written(_array(1), 0, 1)["flow_in"], fails=True)


def array_scatter_and_gather() -> Steps:
    x, to, back = unknown(), unknown(tf.int32), unknown(tf.int32)
    good = {x: ROWS, to: [3, 0, 1], back: [1, 3]}
    for dynamic, declared in [(False, None), (True, [2])]:
        array = _array(4, dynamic_size=dynamic)
        array["flow_in"] = ops.TensorArrayScatterV3(**array, indices=to, value=x)
        rows = ops.TensorArrayGatherV3(
            **array, indices=back, dtype=F32, element_shape=declared
        )
        yield Step(rows, good)
        yield Step(rows, good | {to: [3, 9, 1]}, fails=not dynamic)
        yield Step(rows, good | {x: ROWS[:, :1]}, fails=declared is not None)
        for indices in [[], [2, 0]]:
            yield Step(rows, good | {back: indices}, fails=declared is None)
        for bad in [[0, 1], [1, 3, 3], [1, 3, -1], [[3, 0, 1]]]:
            yield Step(rows, good | {to: bad}, fails=True)
        for bad in [[1, 1], [4], [-1], 1]:
            yield Step(rows, good | {back: bad}, fails=True)
        yield Step(rows, good | {x: 1.0, to: [0]}, fails=True)
    ragged = _written(_written(_array(2), 0, ROWS), 1, ROWS[0])
    yield Step(ops.TensorArrayGatherV3(**ragged, indices=[0, 1], dtype=F32), fails=True)


def array_concat() -> Steps:
    x, y = unknown(), unknown()
    array = _written(_written(_array(2), 0, x), 1, y)
    for declared in [None, [None], [2]]:
        attrs = {"dtype": F32, "element_shape_except0": declared}
        joined = ops.TensorArrayConcatV3(**array, **attrs)
        for second in [ROWS[:1], ROWS[:0]]:
            yield Step(joined, {x: ROWS, y: second})
        yield Step(joined, {x: ROWS[0], y: ROWS[1]}, fails=declared is not None)
        yield Step(joined, {x: ROWS, y: ROWS.T}, fails=True)
        yield Step(joined, {x: 1.0, y: 2.0}, fails=True)
        yield Step(ops.TensorArrayConcatV3(**_array(0), **attrs), fails=declared != [2])


def _stack(handle: Any, shape: Any = -1, dtype: Any = F32, **attrs: Any) -> Any:
    return ops.TensorListStack(
        input_handle=handle, element_shape=shape, element_dtype=dtype, **attrs
    )


def _item(handle: Any, index: Any, shape: Any = -1, dtype: Any = F32) -> Any:
    return ops.TensorListGetItem(
        input_handle=handle, index=index, element_shape=shape, element_dtype=dtype
    )


def list_reserve() -> Steps:
    size, shape, asked = unknown(tf.int32), unknown(tf.int64), unknown(tf.int32)
    handle = ops.TensorListReserve(
        element_shape=shape, num_elements=size, element_dtype=F32
    )
    stacked, item = _stack(handle, asked), _item(handle, 1, asked)
    for fetch in [stacked, item]:
        for held, given in [([], -1), ([2, 3], -1), ([-1, 3], [2, -1]), (-1, [0])]:
            yield Step(fetch, {size: 2, shape: held, asked: given})
        for held, given in [(-1, -1), ([-1], [-1]), ([2], [3]), ([2], [2, 1])]:
            yield Step(fetch, {size: 2, shape: held, asked: given}, fails=True)
    yield Step(stacked, {size: 0, shape: [2], asked: -1})
    yield Step(stacked, {size: 0, shape: -1, asked: -1}, fails=True)
    length = ops.TensorListLength(input_handle=handle)
    yield Step(length, {size: 5, shape: -1})
    for count, held in [(-1, -1), ([1], -1), (1, 3), (1, [-2]), (1, [[1]])]:
        yield Step(length, {size: count, shape: held}, fails=True)


def list_items() -> Steps:
    x, y, shape, index = unknown(), unknown(), unknown(tf.int32), scalar()
    good = {x: ROWS, y: [8, 9], shape: [-1], index: 1}
    old = ops.TensorListFromTensor(tensor=x, element_shape=shape)
    for grows in [False, True]:
        new = ops.TensorListSetItem(
            input_handle=old, index=index, item=y, resize_if_index_out_of_bounds=grows
        )
        # The old list is read last, and must be as it was.
        with tf.control_dependencies([new]):
            fetches = [_stack(new), _item(new, index - 1), _stack(old, num_elements=3)]
        yield Step(fetches, good)
        yield Step(fetches, good | {index: 5}, fails=not grows)
        for fed, bad in [
            (index, 0),
            (y, [1]),
            (y, 1),
            (shape, [3]),
            (x, 1),
            (x, ROWS[:2]),
        ]:
            yield Step(fetches, good | {fed: bad}, fails=True)
    yield Step(_item(old, index), good | {index: 3}, fails=True)


SCENARIOS = in_both_styles(
    mapped_and_scanned, grown_in_a_loop, every_dtype
) | functional(
    array_sizes,
    array_reads,
    array_elements_are_used_once,
    array_element_shapes,
    array_scatter_and_gather,
    array_concat,
    list_reserve,
    list_items,
)
