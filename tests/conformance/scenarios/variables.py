"""Scenarios for runtime/kernels/state."""

from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from tests.conformance.case import STRING, Draw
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
F32 = tf.float32
NUMBERS = [np.float16, np.float32, np.float64, np.int32, np.int64, np.complex64]


def _handle(name: Any, dtype: Any = F32) -> Any:
    return ops.VarHandleOp(dtype=dtype, shape=None, shared_name=name)


def ref_variables() -> Steps:
    x = unknown()
    for make in [ops.Variable, ops.VariableV2]:
        ref = make(shape=None, dtype=F32)
        is_set = ops.IsVariableInitialized(ref=ref)
        assign, add = ops.Assign(ref=ref, value=x), ops.AssignAdd(ref=ref, value=x)
        reshape = ops.Assign(ref=ref, value=x, validate_shape=False)
        descend = ops.ApplyGradientDescent(var=ref, alpha=0.5, delta=x)
        yield Step(is_set)
        for early in [ref, tf.identity(ref), -ref, add, descend]:
            yield Step(early, {x: [1, 2]}, fails=True)
        yield Step(reshape, {x: [1, 2]})
        for change in [add, assign, ops.AssignSub(ref=ref, value=x * 3), descend]:
            yield Step(change, {x: [4, 8]})
            yield Step(change, {x: [1, 2, 3]}, fails=True)
            yield Step([ref, is_set])
        yield Step(reshape, {x: np.eye(2)})
        yield Step(-ref, {ref: [5]})
        yield Step(-ref)


def resource_variables() -> Steps:
    x, rate, handle = unknown(), unknown(), _handle("v")
    is_set = ops.VarIsInitializedOp(resource=handle)
    read = ops.ReadVariableOp(resource=handle, dtype=F32)
    assign = ops.AssignVariableOp(resource=handle, value=x)
    descend = ops.ResourceApplyGradientDescent(var=handle, alpha=rate, delta=x)
    yield Step(is_set)
    yield Step(read, fails=True)
    yield Step(assign, {x: [1, 2]})
    for change in [
        ops.AssignAddVariableOp(resource=handle, value=x),
        ops.AssignVariableOp(resource=handle, value=x, validate_shape=True),
        ops.AssignSubVariableOp(resource=handle, value=x * 3),
        descend,
    ]:
        yield Step(change, {x: [4, 8], rate: 0.5})
        yield Step(change, {x: [1, 2, 3], rate: 0.5}, fails=True)
        yield Step([read, is_set])
    yield Step(descend, {x: [1, 2], rate: [1, 2]}, fails=True)
    yield Step(ops.DisableCopyOnRead(resource=handle))
    yield Step(assign, {x: np.eye(2)})
    yield Step(ops.ReadVariableOp(resource=_handle("v"), dtype=F32))
    yield Step(
        ops.ReadVariableOp(resource=_handle("v", tf.int32), dtype=tf.int32), fails=True
    )
    with tf.container("other"):
        yield Step(ops.VarIsInitializedOp(resource=_handle("v")))


def uninitialised_resources() -> Steps:
    handle = _handle("v")
    for early in [
        ops.AssignAddVariableOp(resource=handle, value=1.0),
        ops.ResourceApplyGradientDescent(var=handle, alpha=1.0, delta=1.0),
        ops.ResourceGather(resource=handle, indices=[0], dtype=F32),
    ]:
        # The code of a read; TensorFlow's varies from op to op.
        yield Step(early, fails=True, own_error=tf.errors.FailedPreconditionError)


def variables_of_every_dtype() -> Steps:
    draw = Draw("variables")
    for use_resource in [False, True]:
        values = [draw.summands([2, 3], dtype) for dtype in NUMBERS]
        values += [draw.tensor([3], dtype) for dtype in [np.bool_, STRING]]
        made = [tf.Variable(value, use_resource=use_resource) for value in values]
        yield Step([variable.initializer for variable in made])
        yield Step([v.assign_add(v.initial_value) for v in made[: len(NUMBERS)]])
        yield Step(made)


def gathers() -> Steps:
    table = tf.Variable(Draw("table").tensor([2, 4, 3]), use_resource=True)
    indices = unknown(tf.int64)
    rows, batched = (
        ops.ResourceGather(
            resource=table.handle, indices=indices, dtype=F32, batch_dims=batch_dims
        )
        for batch_dims in [0, 1]
    )
    yield Step(table.initializer)
    for value in [1, [], [[1, 0], [1, 1]]]:
        yield Step(rows, {indices: value})
    for value in [[2], [-1]]:
        yield Step(rows, {indices: value}, fails=True, cpu_only=True)
    yield Step(batched, {indices: [[3, 0], [1, 2]]})


def a_value_that_was_read_stays() -> Steps:
    variable = tf.Variable([1.0, 2.0], use_resource=True)
    before = variable.read_value()
    with tf.control_dependencies([before]):
        after = variable.assign_add([10.0, 10.0])
    with tf.control_dependencies([after]):
        late = -before
    yield Step(variable.initializer)
    for _ in range(2):
        yield Step([before, after, late])
    # Neither an update nor a reader may write into the initial value.
    yield Step(tf.tanh(variable.read_value()))
    yield Step(variable)
    yield Step(variable.initializer)
    yield Step(variable)


def a_ref_is_read_when_it_is_used() -> Steps:
    ref = ops.VariableV2(shape=[], dtype=F32)
    yield Step(ops.Assign(ref=ref, value=1.0))
    with tf.control_dependencies([ops.AssignAdd(ref=ref, value=1.0)]):
        after = ref * 10
    for fetch in [
        after,
        after,
        tf.stack([ref, ref, ops.AssignAdd(ref=ref, value=5.0)]),
    ]:
        yield Step(fetch)


def _counting(use_resource: bool) -> Steps:
    def count(i: Any) -> Any:
        with tf.control_dependencies([tf.assign_add(total, i)]):
            return i + 1

    total = tf.Variable(0, use_resource=use_resource)
    p, limit = scalar(tf.bool), scalar()
    branch = tf.cond(
        p, lambda: tf.assign_add(total, 100) + 0, lambda: tf.assign_sub(total, 1) + 0
    )
    loop = tf.while_loop(lambda i: i < limit, count, [0], parallel_iterations=1)
    yield Step(total.initializer)
    for taken, iterations in [(True, 5), (False, 0), (False, 3)]:
        yield Step(branch, {p: taken})
        yield Step(loop, {limit: iterations})
        yield Step(total)


def resources_in_branches_and_loops() -> Steps:
    return _counting(use_resource=True)


def refs_in_branches_and_loops() -> Steps:
    return _counting(use_resource=False)


def a_call_keeps_its_effects_in_order() -> Steps:
    def update(x: Any) -> Any:
        before = variable.read_value()
        variable.assign(before * 2)
        variable.assign_add(x)
        return before

    variable = tf.Variable(1.0, use_resource=True)
    bump = tf.function(update, autograph=False)
    twice = tf.function(lambda: [bump(1.0), bump(5.0)], autograph=False)()
    yield Step(variable.initializer)
    for fetch in [twice, twice[0], twice[0].op]:
        yield Step(fetch)
        yield Step(variable)


def gradient_descent() -> Steps:
    draw = Draw("descent")
    x, y = tf.placeholder(tf.float64, [8, 3]), tf.placeholder(tf.float64, [8, 1])
    feeds = {x: draw.tensor([8, 3]), y: draw.tensor([8, 1])}
    for use_resource in [False, True]:
        weights = tf.Variable(np.ones([3, 1]), use_resource=use_resource)
        loss = tf.reduce_mean(tf.square(tf.matmul(x, weights) - y))
        train = tf.train.GradientDescentOptimizer(0.02).minimize(
            loss, var_list=[weights]
        )
        yield Step(weights.initializer)
        for _ in range(5):
            yield Step(train, feeds)
            yield Step([loss, weights], feeds)


SCENARIOS = (
    functional(
        ref_variables,
        resource_variables,
        uninitialised_resources,
        variables_of_every_dtype,
        gathers,
        a_value_that_was_read_stays,
        a_ref_is_read_when_it_is_used,
        a_call_keeps_its_effects_in_order,
        gradient_descent,
    )
    | dataflow(refs_in_branches_and_loops)
    | in_both_styles(resources_in_branches_and_loops)
)
