"""Cases for runtime/kernels/graph."""

import tensorflow as tf

from tests.conformance.case import (
    ALL,
    HALVES,
    PLAIN,
    Case,
    Cases,
    Draw,
    DType,
    drawn,
    listed,
)
from tests.conformance.cases.array_ops import any_tensor, moved


def constant(draw: Draw, dtype: DType) -> Case:
    # A short list of values repeats its last one to fill the shape.
    shape = draw.shape()
    values = draw.tensor([1] if all(shape) and draw.flag() else shape, dtype)
    proto = tf.make_tensor_proto(values, shape=shape)
    return Case(value=proto, dtype=proto.dtype)


def placeholder(draw: Draw, dtype: DType) -> Case:
    value = draw.tensor(draw.shape(), dtype)
    case = Case(dtype=dtype, shape=draw.one_of([value.shape, [None] * value.ndim]))
    return case if draw.rarely() else case.fed_with(value)


def with_default(draw: Draw, dtype: DType) -> Case:
    default, value = (draw.tensor([draw.between(0, 3)], dtype) for _ in "ab")
    case = Case(default, shape=[None])
    return case.fed_with(value) if draw.flag() else case


CASES: dict[str, Cases] = {
    "Const": moved(constant, rounds=10),
    "NoOp": listed(Case()),
    "Placeholder": moved(placeholder, rounds=10),
    "PlaceholderV2": moved(placeholder, rounds=10),
    "PlaceholderWithDefault": moved(with_default, rounds=0),
    "Identity": moved(any_tensor, rounds=0),
    # A GPU takes only the second list.
    "IdentityN": lambda d: [
        Case(*(d.tensor(d.shape(), t) for t in dtypes)).exactly()
        for dtypes in (ALL, HALVES)
    ],
    "PreventGradient": moved(any_tensor, rounds=0),
    "Snapshot": drawn(any_tensor, PLAIN, rounds=0),
    "StopGradient": moved(any_tensor, rounds=0),
}
