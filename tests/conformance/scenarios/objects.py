"""Scenarios in which handles and lists are the elements of tensors."""

from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.ops import composite_tensor_ops

from tests.conformance.scenario import Step, Steps, functional, in_both_styles, scalar

ops = tf.raw_ops
F32 = tf.float32


def _list(*values: float) -> Any:
    return ops.TensorListFromTensor(
        tensor=list(values), element_shape=tf.constant([], tf.int32)
    )


def _values(items: Any) -> Any:
    return ops.TensorListStack(input_handle=items, element_shape=-1, element_dtype=F32)


def a_queue_is_picked_from_a_list() -> Steps:
    queues = [tf.FIFOQueue(2, tf.int32, shapes=[()]) for _ in range(3)]
    index = scalar()
    put = tf.QueueBase.from_list(index, queues).enqueue(index + 7)
    for i in [2, 0]:
        yield Step(put, {index: i})
        yield Step([queue.size() for queue in queues])
        yield Step(queues[i].dequeue())
    yield Step(put, {index: 3}, fails=True)


def lists_go_through_layout_ops() -> Steps:
    short, long = _list(1.0), _list(2.0, 3.0)
    four = tf.stack([short, long, long, _list(4.0)])
    yield Step([ops.Shape(input=four), ops.Size(input=four)])
    yield Step([_values(each) for each in tf.unstack(four)])
    yield Step(_values(tf.reshape(four, [2, 2])[1, 0]))
    yield Step(_values(tf.gather(four, 3)))


def changing_a_list_leaves_its_copies() -> Steps:
    x = scalar(F32)
    items = ops.TensorListPushBack(input_handle=_list(1.0), tensor=x)
    first, second = tf.unstack(tf.stack([items, items]))
    longer = ops.TensorListPushBack(input_handle=first, tensor=5.0)
    with tf.control_dependencies([longer]):
        kept = _values(second)
    yield Step([_values(longer), kept], {x: 2})


def a_variable_holds_a_list() -> Steps:
    v = ops.VarHandleOp(dtype=tf.variant, shape=[], shared_name="list")
    held = ops.ReadVariableOp(resource=v, dtype=tf.variant)
    longer = ops.TensorListPushBack(input_handle=held, tensor=3.0)
    yield Step(ops.AssignVariableOp(resource=v, value=_list(1.0, 2.0)))
    for _ in range(2):
        yield Step(_values(longer))
        yield Step(_values(held))
    yield Step(ops.AssignVariableOp(resource=v, value=longer))
    yield Step(_values(held))


def containers_hold_lists() -> Steps:
    pair = tf.stack([_list(1.0), _list(2.0, 3.0)])
    nested = ops.TensorListFromTensor(
        tensor=pair, element_shape=tf.constant([], tf.int32)
    )
    again = ops.TensorListStack(
        input_handle=nested, element_shape=-1, element_dtype=tf.variant
    )
    yield Step(_values(again[1]))
    array = tf.TensorArray(tf.variant, 2).write(0, pair[0]).write(1, pair[1])
    yield Step(_values(array.read(1)))
    queue = tf.FIFOQueue(2, tf.variant)
    yield Step(queue.enqueue(pair[1]))
    yield Step(_values(queue.dequeue()))


def batches_of_lists() -> Steps:
    lists = tf.stack([_list(1.0), _list(2.0, 3.0)])
    rows = tf.placeholder(F32)
    pushed = ops.TensorListPushBackBatch(input_handles=lists, tensor=rows)
    joined = ops.TensorListConcatLists(input_a=pushed, input_b=lists, element_dtype=F32)
    values = [_values(each) for each in tf.unstack(joined, 2)]
    yield Step(values, {rows: [8, 9]})
    yield Step(values, {rows: [8]}, fails=True)
    yield Step(values, {rows: [[8], [9]]}, fails=True)


def a_composite_tensor_goes_through_a_variant() -> Steps:
    x = scalar(F32)
    ragged = tf.ragged.constant([[1.0, 2], [3]]) * x
    packed = composite_tensor_ops.composite_tensor_to_variants(ragged)
    unpack = composite_tensor_ops.composite_tensor_from_variant
    yield Step(unpack(packed, tf.type_spec_from_value(ragged)).to_tensor(), {x: 2})
    for wrong in [
        tf.SparseTensorSpec([2, 2]),
        tf.RaggedTensorSpec([2, None], tf.int32),
    ]:
        yield Step(unpack(packed, wrong).values, {x: 2}, fails=True)


SCENARIOS = in_both_styles(containers_hold_lists) | functional(
    a_queue_is_picked_from_a_list,
    lists_go_through_layout_ops,
    changing_a_list_leaves_its_copies,
    a_variable_holds_a_list,
)
SCENARIOS |= functional(batches_of_lists, a_composite_tensor_goes_through_a_variant)
