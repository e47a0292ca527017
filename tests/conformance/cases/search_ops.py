"""Cases for runtime/kernels/search."""

import numpy as np

from tests.conformance.case import (
    COMPLEX,
    FLOATS,
    INDICES,
    PLAIN,
    REALS,
    STRING,
    Case,
    Draw,
    DType,
    drawn,
    extremes,
    joined,
    listed,
)
from tests.conformance.cases.array_ops import X


def where(draw: Draw, dtype: DType) -> Case:
    values = draw.tensor if dtype is np.bool_ else draw.summands
    return Case(values(draw.shape(), dtype))


def unique(draw: Draw, dtype: DType) -> Case:
    values = draw.summands if dtype in FLOATS else draw.tensor
    return Case(values([draw.between(0, 20)], dtype), out_idx=draw.one_of(INDICES))


def bound(draw: Draw, dtype: DType) -> Case:
    rows, length = draw.shape(2, 2)
    table = np.sort(draw.summands([rows, 3 * length], dtype))
    values = draw.summands([rows + draw.rarely(), draw.between(0, 5)], dtype)
    return Case(table, values, out_type=draw.one_of(INDICES))


def bincount(draw: Draw, dtype: DType) -> Case:
    shape = draw.shape()
    values = draw.integers(-1 if draw.rarely() else 0, 6, shape, np.int32)
    weights = draw.summands(draw.one_of([shape, [0]]), dtype)
    return Case(values, draw.between(0, 8), weights)


# TensorFlow refuses float16 in Where, with a kernel that only reports that.
WHERE_TYPES = [t for t in reversed(PLAIN) if t is not np.float16]
EXTREMES = extremes(np.float32)[None]
BOUNDS = joined(
    drawn(bound, REALS),
    listed(Case(np.sort(EXTREMES), EXTREMES), Case(X[0], X[0]), Case(X, X[0])),
)

CASES = {
    "Where": joined(
        drawn(where, WHERE_TYPES),
        listed(Case(EXTREMES), *(Case(np.array([0, 1j], t)) for t in COMPLEX)),
    ),
    "Unique": joined(
        drawn(unique, [*REALS, np.bool_, STRING]),
        listed(Case(X), *(Case(np.tile(extremes(t), 2)) for t in REALS)),
    ),
    "LowerBound": BOUNDS,
    "UpperBound": BOUNDS,
    "Bincount": joined(
        drawn(bincount, [np.float32, np.float64, *INDICES]),
        listed(Case([1], -1, []), Case([1], [2], []), Case([1, 0], 2, [1, 2, 3])),
    ),
}
