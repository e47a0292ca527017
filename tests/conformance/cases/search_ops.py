"""Cases for runtime/kernels/search."""

import numpy as np

from tests.conformance.case import (
    COMPLEX,
    FLOATS,
    HALVES,
    INDICES,
    INTEGERS,
    PLAIN,
    REALS,
    STRING,
    Array,
    Case,
    Cases,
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


def unique_rows(draw: Draw, dtype: DType) -> Case:
    x = draw.integers(
        0, 1, [draw.between(1, 3) for _ in range(draw.between(1, 3))], dtype
    )
    return Case(
        x, draw.integers(-x.ndim, x.ndim - 1, [1]), out_idx=draw.one_of(INDICES)
    )


def list_diff(draw: Draw, dtype: DType) -> Case:
    return Case(
        *(unique(draw, dtype).inputs[0] for _ in "xy"), out_idx=draw.one_of(INDICES)
    )


def ranked(draw: Draw, dtype: DType) -> tuple[Array, int]:
    """Rows with ties, and a place among their elements."""
    length = draw.one_of([1, 5, 200])
    return draw.summands([*draw.shape(0, 2), length], dtype), draw.between(
        0, length + draw.rarely()
    )


def top_k(draw: Draw, dtype: DType) -> Case:
    return Case(*ranked(draw, dtype), index_type=draw.one_of(INDICES))


def old_top_k(draw: Draw, dtype: DType) -> Case:
    x, k = ranked(draw, dtype)
    return Case(x, k=k).judged_as("TopKV2", Case(x, k))


def in_top_k(k_is_input: bool) -> Cases:
    def make(draw: Draw, dtype: DType) -> Case:
        scores = draw.summands([9, 5])
        scores[0, draw.between(0, 4)] = draw.one_of([np.nan, np.inf])
        targets, k = (
            draw.integers(-1, 5, [9 + draw.rarely()], dtype),
            draw.between(0, 6),
        )
        return (
            Case(scores, targets, dtype(k))
            if k_is_input
            else Case(scores, targets, k=k)
        )

    return drawn(make, INDICES, 20)


def dense_bincount(draw: Draw, dtype: DType) -> Case:
    shape, index_type = draw.shape(1, 2), draw.one_of(INDICES)
    weights = draw.summands(draw.one_of([shape, [0]]), dtype)
    return Case(
        draw.integers(0, 6, shape, index_type),
        index_type(draw.between(0, 8)),
        weights,
        binary_output=draw.flag(),
    )


def histogram(draw: Draw, dtype: DType) -> Case:
    low = draw.between(-4, 1)
    return Case(
        draw.tensor(draw.shape(), dtype),
        np.array([low, low + draw.between(0, 9)], dtype),
        draw.between(0, 12),
    )


def bucketize(draw: Draw, dtype: DType) -> Case:
    edges = np.sort(draw.summands([draw.between(0, 5)]) / 2)
    return Case(draw.summands(draw.shape(), dtype), boundaries=edges.tolist())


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
        listed(
            Case(X), *(Case(np.tile(extremes(t), 2)) for t in FLOATS[:2] + INTEGERS)
        ),
        # TensorFlow hashes the bits of a 16-bit float, and so has two zeros.
        listed(*(Case(np.tile(extremes(t)[1:], 2)) for t in HALVES)),
    ),
    "UniqueWithCounts": drawn(unique, [*REALS, np.bool_, STRING]),
    "UniqueV2": drawn(unique_rows, REALS),
    "UniqueWithCountsV2": drawn(unique_rows, REALS),
    "ListDiff": drawn(list_diff, [*REALS, STRING]),
    "TopKV2": drawn(top_k, REALS),
    "TopK": drawn(old_top_k, REALS, 10),
    "NthElement": drawn(lambda d, t: Case(*ranked(d, t), reverse=d.flag()), REALS),
    "InTopK": in_top_k(k_is_input=False),
    "InTopKV2": in_top_k(k_is_input=True),
    "DenseBincount": drawn(dense_bincount, [np.float32, np.float64, *INDICES]),
    "HistogramFixedWidth": drawn(histogram, [np.float32, np.float64, *INDICES]),
    "Bucketize": drawn(bucketize, [np.float32, np.float64, *INDICES]),
    "LowerBound": BOUNDS,
    "UpperBound": BOUNDS,
    "Bincount": joined(
        drawn(bincount, [np.float32, np.float64, *INDICES]),
        listed(Case([1], -1, []), Case([1], [2], []), Case([1, 0], 2, [1, 2, 3])),
    ),
}
