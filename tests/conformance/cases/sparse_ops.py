"""Cases for runtime/kernels/sparse."""

import math

import numpy as np

from tests.conformance.case import (
    ALL,
    FLOATS,
    INDICES,
    NUMBERS,
    REALS,
    Array,
    Case,
    Cases,
    Draw,
    DType,
    Shape,
    drawn,
    joined,
    listed,
)
from tests.conformance.cases.array_ops import ONE, X, index, moved, nearly

V = X.ravel()


def unsorted_sum(draw: Draw, dtype: DType) -> Case:
    shape, segments = draw.shape(0, 2), draw.between(0, 4)
    last = segments if draw.rarely() else segments - 1
    ids = draw.integers(-1, last, shape, draw.one_of([np.int16, *INDICES]))
    data = draw.summands(nearly(draw, shape) + draw.shape(0, 2), dtype)
    return Case(data, ids, index(draw, segments))


def sparse_sum(draw: Draw, dtype: DType) -> Case:
    rows, count = draw.between(1, 5), draw.between(0, 12)
    data = draw.summands([rows, *draw.shape(0, 2)], dtype)
    indices = draw.integers(0, rows if draw.rarely() else rows - 1, [count])
    return Case(data, indices, np.sort(draw.integers(0, 4, [count])))


def sorted_segments(draw: Draw, dtype: DType) -> Case:
    data = draw.summands(draw.shape(1, 3), dtype)
    ids = draw.integers(0, 4, [len(data) + draw.rarely()])
    return Case(data, np.sort(ids))


def counted_sum(draw: Draw, dtype: DType) -> Case:
    return Case(*sparse_sum(draw, dtype).inputs, index(draw, draw.between(4, 7)))


def sparse_sums(dtypes: list[DType]) -> Cases:
    return joined(
        drawn(sparse_sum, dtypes),
        listed(
            Case(X, [0, 1], [1, 0]),
            Case(X, [0, 1], [-1, 0]),
            Case(X, [0], [-1]),
            Case(X, [-1], [0]),
            Case(X, [0, 1], [0]),
            Case(X, [[0]], [[0]]),
            Case(ONE, [0], [0]),
            Case(np.float32([np.nan, np.inf, 1]), [0, 2, 1, 2], [0, 0, 1, 1]),
        ),
    )


def entries(draw: Draw, shape: Shape, in_order: bool) -> Array:
    """Distinct coordinates in a tensor of this shape."""
    found = np.argwhere(draw.integers(0, 2, shape) == 0)
    return found if in_order else found[draw.shuffled(range(len(found)))]


def fill_empty_rows(draw: Draw, dtype: DType) -> Case:
    shape = draw.shape(1, 3)
    indices = entries(draw, shape, draw.flag())
    if draw.rarely():
        shape[0] -= 1
    values = draw.tensor([len(indices)], dtype)
    return Case(indices, values, np.int64(shape), draw.tensor([], dtype))


def sparse_reshape(draw: Draw, _: DType) -> Case:
    shape = draw.shape(1, 4)
    sizes, cut = draw.shuffled(shape), draw.between(0, 2)
    sizes = nearly(draw, [math.prod(sizes[:cut]), *sizes[cut:]])
    if draw.flag():
        sizes[draw.between(0, len(sizes) - 1)] = -1
    return Case(entries(draw, shape, False), np.int64(shape), np.int64(sizes))


def to_dense(draw: Draw, dtype: DType) -> Case:
    shape, index_type = draw.shape(1, 3), draw.one_of(INDICES)
    indices = entries(draw, shape, draw.between(0, 2) > 0).astype(index_type)
    values = draw.tensor(draw.one_of([[], [len(indices)]]), dtype)
    if len(shape) == 1 and draw.flag():
        indices = indices.ravel()
    return Case(
        indices,
        np.array(nearly(draw, shape), index_type),
        values,
        draw.tensor([], dtype),
        validate_indices=draw.flag(),
    )


def ragged(draw: Draw, dtype: DType) -> Case:
    index_type, depth = draw.one_of(INDICES), draw.between(1, 3)
    count = draw.between(0, 4)
    types, partitions = [], []
    for level in range(depth):
        lengths = draw.integers(0, 3, [count])
        if draw.flag():
            types.append("ROW_SPLITS")
            partitions.append(np.cumsum([0, *lengths]))
        else:
            if level == 0:
                types.append("FIRST_DIM_SIZE")
                partitions.append(count)
            types.append("VALUE_ROWIDS")
            partitions.append(np.repeat(np.arange(count), lengths))
        count = int(lengths.sum())
    item = draw.shape(0, 2)
    sizes = [draw.one_of([-1, draw.between(1, 4)]) for _ in range(depth + 1)]
    sizes += [draw.one_of([-1, size]) for size in item]
    padding = draw.one_of([[], [draw.one_of([1, size]) for size in item]])
    return Case(
        index(draw, draw.one_of([-1, sizes, sizes])),
        draw.tensor([count, *item], dtype),
        draw.tensor(padding, dtype),
        *(np.array(partition, index_type) for partition in partitions),
        row_partition_types=types,
    )


def sparse_tensor(draw: Draw, shape: Shape, dtype: DType) -> list[Array]:
    indices = entries(draw, shape, False)
    values = draw.summands if dtype in NUMBERS else draw.tensor
    return [indices, values([len(indices) + draw.rarely()], dtype), np.int64(shape)]


def sparse_add(draw: Draw, dtype: DType) -> Case:
    shape = draw.shape(1, 3)
    return Case(
        *sparse_tensor(draw, shape, dtype), draw.summands(nearly(draw, shape), dtype)
    )


def sparse_product(draw: Draw, dtype: DType) -> Case:
    (m, k, n), flip_a, flip_b = draw.shape(3, 3), draw.flag(), draw.flag()
    b = draw.summands(nearly(draw, [n, k] if flip_b else [k, n]), dtype)
    return Case(
        *sparse_tensor(draw, [k, m] if flip_a else [m, k], dtype),
        b,
        adjoint_a=flip_a,
        adjoint_b=flip_b,
    )


def longs(*inputs: object) -> Case:
    return Case(*(np.int64(x) for x in inputs))


SPLITS = ["ROW_SPLITS"]
ROW_IDS = ["FIRST_DIM_SIZE", "VALUE_ROWIDS"]

CASES = {
    "UnsortedSegmentSum": joined(
        drawn(unsorted_sum, NUMBERS),
        listed(Case(X, [0, 0], -1), Case(X, [0, 0], [1, 1]), Case(ONE, [0], 1)),
    ),
    "UnsortedSegmentProd": drawn(unsorted_sum, NUMBERS),
    **dict.fromkeys(
        ["UnsortedSegmentMin", "UnsortedSegmentMax"], drawn(unsorted_sum, REALS)
    ),
    **{
        f"Segment{name}": joined(
            drawn(sorted_segments, dtypes),
            listed(Case(X, [1, 0]), Case(X, [-1, 0]), Case(ONE, [0])),
        )
        for name, dtypes in [
            ("Sum", NUMBERS),
            ("Mean", NUMBERS),
            ("Prod", NUMBERS),
            ("Min", REALS),
            ("Max", REALS),
        ]
    },
    **{
        f"SparseSegment{name}WithNumSegments": drawn(counted_sum, FLOATS)
        for name in ["Sum", "Mean", "SqrtN"]
    },
    "SparseReorder": moved(
        lambda d, t: Case(*sparse_tensor(d, [*d.integers(1, 4, [3])], t))
    ),
    "SparseTensorDenseAdd": drawn(sparse_add, NUMBERS),
    "SparseTensorDenseMatMul": drawn(sparse_product, NUMBERS),
    "SparseSegmentSum": sparse_sums(REALS),
    "SparseSegmentMean": sparse_sums(FLOATS),
    "SparseSegmentSqrtN": sparse_sums(FLOATS),
    "SparseFillEmptyRows": joined(
        drawn(fill_empty_rows, ALL),
        listed(
            longs([[0, 0]], [1, 2], [2, 2], 0),
            longs([[0, 0]], [1], [2, 2], [0]),
            longs([[-1, 0]], [1], [2, 2], 0),
            longs([[0, 7]], [1], [2, 2], 0),
            longs([[0, 0]], [1], [], 0),
            longs([[0, 0]], [1], [2], 0),
            longs([0], [1], [2], 0),
        ),
    ),
    "SparseReshape": joined(
        drawn(sparse_reshape, [np.int64]),
        listed(
            longs([[0, 1]], [2, 3], [2, 3]),
            longs([[0, 0]], [1, 1], []),
            longs([[5, -7]], [2, 3], [3, 2]),
            longs([[0, 1]], [2, 3], [-1, -1]),
            longs([[0, 1]], [2, 3], [-2, -3]),
            longs([[0, 1]], [2, -3], [-1]),
            longs([[0, 1]], [2, 0], [0]),
            longs([[0, 1]], [6], [6]),
            longs([0, 1], [6], [6]),
        ),
    ),
    "SparseToDense": moved(
        to_dense,
        Case(1, [3], 5, 0),
        Case([1, 1], [3], [4, 5], 0),
        Case([1, 1], [3], [4, 5], 0, validate_indices=False),
        Case([3], [3], 5, 0, validate_indices=False),
        Case([-1], [3], 5, 0),
        Case([1], [-3], 5, 0),
        Case([1], [3], [4, 5], 0),
        Case([1], [3], 5, [0]),
        Case([[[1]]], [3], 5, 0),
    ),
    "RaggedTensorToTensor": moved(
        ragged,
        Case([0, -1], V, ONE, [0, 2, 6], row_partition_types=SPLITS),
        Case([-1], V, ONE, [0, 2, 6], row_partition_types=SPLITS),
        Case([-2, 1], V, ONE, [0, 2, 6], row_partition_types=SPLITS),
        Case(3, V, ONE, [0, 2, 6], row_partition_types=SPLITS),
        Case([1, 1, 2], X, ONE, [0, 2], row_partition_types=SPLITS),
        Case(-1, X, V[:2], [0, 2], row_partition_types=SPLITS),
        Case(-1, X, X, [0, 2], row_partition_types=SPLITS),
        Case(-1, V, ONE, [1, 6], row_partition_types=SPLITS),
        Case(-1, V[:2], ONE, 1, [0, 1], row_partition_types=ROW_IDS),
    ),
}
