"""Scenarios for the optimisers and the partial updates of variables."""

from itertools import product
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.python.framework import op_def_registry

from tests.conformance.case import Draw
from tests.conformance.graph_level import OPTIMISERS, SCATTERS
from tests.conformance.scenario import Scenario, Step, Steps, functional, unknown

ops = tf.raw_ops
SHAPE = [5, 9]
# Any other scalar is 0.25.
SCALARS = {
    "lr_power": -0.5,
    "rho": 0.75,
    "beta2": 0.875,
    "beta1_power": 0.5,
    "momentum": 0.5,
    "l1": 0.5,
}
FLAGS = {"use_nesterov", "update_slots", "multiply_linear_by_lr"}


def _variable(op: str, value: Any) -> tuple[Any, Any]:
    """One of the style that the op takes, and the input that stands for it."""
    variable = tf.Variable(value, use_resource=op.startswith("Resource"))
    return variable, variable.handle if op.startswith("Resource") else variable


def optimiser(op: str) -> Scenario:
    schema, draw = op_def_registry.get(op), Draw(op)
    flags = [attr.name for attr in schema.attr if attr.name in FLAGS]
    is_sparse = "Sparse" in op

    def steps() -> Steps:
        for dtype, flag in product(
            [np.float32, np.float64], [False, True][: 1 + len(flags)]
        ):
            gradient, indices, state, inputs = unknown(dtype), unknown(tf.int32), [], {}
            for argument in schema.input_arg:
                if argument.is_ref or argument.type == tf.resource:
                    # The mean square stays above the square of the mean.
                    start = abs(draw.tensor(SHAPE, dtype)) / 8 + (
                        0 if argument.name == "mg" else 1
                    )
                    variable, inputs[argument.name] = _variable(op, start)
                    state.append(variable)
                elif argument.name in {"grad", "delta"}:
                    inputs[argument.name] = gradient
                elif argument.name == "indices":
                    inputs[argument.name] = indices
                elif argument.name == "global_step":
                    inputs[argument.name] = np.int64(2)
                else:
                    inputs[argument.name] = dtype(SCALARS.get(argument.name, 0.25))
            update = getattr(ops, op)(**inputs, **dict.fromkeys(flags, flag))
            shape = [3, 9] if is_sparse else SHAPE
            good = {gradient: draw.tensor(shape, dtype), indices: [4, 0, 2]}
            yield Step(
                update, good, fails=True, own_error=tf.errors.FailedPreconditionError
            )
            yield Step([variable.initializer for variable in state])
            for _ in range(2):
                yield Step(update, good | {gradient: draw.tensor(shape, dtype) / 2})
                yield Step(state)
            yield Step(update, good | {gradient: np.ones([2, 2])}, fails=True)
            if is_sparse:
                yield Step(
                    update, good | {indices: [0, 5, 1]}, fails=True, cpu_only=True
                )

    steps.__name__ = op
    return steps


def scatter(op: str) -> Scenario:
    first, draw = op_def_registry.get(op).input_arg[0].name, Draw(op)

    def steps() -> Steps:
        for dtype in [np.float32, np.int64]:
            variable, target = _variable(op, draw.summands(SHAPE, dtype))
            indices, updates = unknown(tf.int32), unknown(dtype)
            change = getattr(ops, op)(
                **{first: target}, indices=indices, updates=updates
            )
            # Indices, and the shape of the updates for them.
            good = (
                [([[4], [0]], [2, 9]), ([[1, 2], [1, 2]], [2])]
                if "Nd" in op
                else [
                    ([4, 0, 4], [3, 9]),
                    ([[1], [2]], [2, 1, 9]),
                    (3, [9]),
                    ([1, 2], []),
                ]
            )
            yield Step(variable.initializer)
            for where, shape in reversed(good):
                feeds = {indices: where, updates: draw.integers(1, 4, shape, dtype)}
                in_order = op.endswith("ScatterUpdate") and where == good[0][0]
                yield Step(change, feeds, cpu_only=in_order)
                yield Step(variable, cpu_only=in_order)
            where, shape = good[0]
            yield Step(
                change,
                {indices: np.add(where, 1), updates: np.ones(shape)},
                fails=True,
                cpu_only=True,
            )
            yield Step(change, {indices: where, updates: np.ones([7, 7])}, fails=True)

    steps.__name__ = op
    return steps


def slices_of_variables() -> Steps:
    for use_resource in [False, True]:
        variable, value = (
            tf.Variable(np.eye(4, dtype=np.float32), use_resource=use_resource),
            unknown(),
        )
        yield Step(variable.initializer)
        yield Step(variable[1:3, ::-2].assign(value), {value: [[5, 6], [7, 8]]})
        yield Step(variable[-1].assign(value), {value: 9})
        yield Step(variable[-1].assign(value), {value: [1, 2]}, fails=True)


def a_read_outlasts_a_change_in_place() -> Steps:
    variable = tf.Variable(np.arange(4.0), use_resource=True)
    before = variable.read_value()
    with tf.control_dependencies([before]):
        after = variable.scatter_add(tf.IndexedSlices(np.ones(1), [2]))
    yield Step(variable.initializer)
    for _ in range(2):
        yield Step([before, after])


def counters() -> Steps:
    for use_resource in [False, True]:
        counter = tf.Variable(0, use_resource=use_resource)
        count = counter.count_up_to(2)
        yield Step(counter.initializer)
        yield from [Step(count), Step(count), Step(count, fails=True), Step(counter)]
    old = ops.VariableV2(shape=[], dtype=tf.int32)
    yield Step(ops.Assign(ref=ops.RefIdentity(input=old), value=3))


def looks_at_a_variable() -> Steps:
    variable = tf.Variable(np.arange(6.0).reshape(2, 3), use_resource=True)
    handle = variable.handle
    yield Step(variable.initializer)
    yield Step([ops.VariableShape(input=handle), variable.gather_nd([[1, 2], [0, 0]])])
    yield Step(ops.DestroyResourceOp(resource=handle))
    yield Step(ops.VarIsInitializedOp(resource=handle))


SCENARIOS = functional(
    *map(optimiser, OPTIMISERS),
    *map(scatter, SCATTERS),
    slices_of_variables,
    a_read_outlasts_a_change_in_place,
    counters,
    looks_at_a_variable,
)
