"""Cases for the ops on sets, and on whole sparse and ragged tensors."""

from collections.abc import Callable

import numpy as np

from tests.conformance.case import (
    INDICES,
    SIGNED,
    STRING,
    Array,
    Case,
    Cases,
    Draw,
    DType,
    Maker,
    Shape,
    drawn,
    joined,
    listed,
)

SUMMED = [np.float32, np.float64, np.int32, np.int64]
MEMBERS = [*SIGNED, np.uint8, np.uint16, STRING]
OPERATIONS = ["a-b", "b-a", "intersection", "union"]
ONE_ENTRY = [np.int64([[0, 1]]), np.float32([1]), np.int64([2, 2])]


def sizes(draw: Draw, least: int = 1, most: int = 3) -> list[int]:
    return [draw.between(1, 4) for _ in range(draw.between(least, most))]


def sparse(draw: Draw, shape: Shape, dtype: DType) -> list[Array]:
    """The indices, values and shape of an ordered sparse tensor."""
    indices = np.argwhere(draw.integers(0, 1, shape)).astype(np.int64)
    make = draw.tensor if dtype is STRING else draw.summands
    return [indices, make([len(indices)], dtype), np.int64(shape)]


def splits(draw: Draw, rows: int, dtype: DType = np.int64) -> Array:
    return np.cumsum([0, *draw.integers(0, 3, [rows])]).astype(dtype)


def ragged(draw: Draw, rank: int, dtype: DType) -> list[Array]:
    """The splits of each level, and then the values."""
    levels, rows, kind = [], draw.between(1, 4), draw.one_of(INDICES)
    for _ in range(rank):
        levels.append(splits(draw, rows, kind))
        rows = int(levels[-1][-1])
    return [*levels, draw.tensor([rows, *sizes(draw, 0, 1)], dtype)]


def set_operation(sparse_operands: int) -> Cases:
    def make(draw: Draw, dtype: DType) -> Case:
        groups, inputs = sizes(draw, 1, 2), []
        for is_sparse in [sparse_operands > 1, sparse_operands > 0]:
            shape = [*groups, draw.between(1, 5)]
            inputs += (
                sparse(draw, shape, dtype) if is_sparse else [draw.tensor(shape, dtype)]
            )
        return Case(*inputs, set_operation=draw.one_of(OPERATIONS))

    return drawn(make, MEMBERS, 20)


def pair(draw: Draw, dtype: DType) -> Case:
    shape = sizes(draw)
    return Case(*sparse(draw, shape, dtype), *sparse(draw, shape, dtype))


def added(draw: Draw, dtype: DType) -> Case:
    threshold = np.asarray(draw.between(0, 3), np.asarray(0, dtype).real.dtype)
    return Case(*pair(draw, dtype).inputs, threshold)


def add_gradient(draw: Draw, dtype: DType) -> Case:
    a, _, _, b, _, _ = pair(draw, dtype).inputs
    both = np.unique(np.concatenate([a, b]), axis=0)
    kept = both[draw.integers(0, 4, [len(both)]) > 0]
    return Case(draw.tensor([len(kept)], dtype), a, b, kept)


def with_dense(draw: Draw, dtype: DType) -> Case:
    shape = sizes(draw)
    dense = [draw.one_of([1, size]) for size in shape[draw.between(0, len(shape)) :]]
    return Case(*sparse(draw, shape, dtype), draw.integers(1, 5, dense, dtype))


def reduced(draw: Draw, dtype: DType) -> Case:
    shape = sizes(draw)
    axes = draw.shuffled(range(len(shape)))[: draw.between(1, len(shape))]
    return Case(*sparse(draw, shape, dtype), np.int32(axes), keep_dims=draw.flag())


def concatenated(draw: Draw, dtype: DType) -> Case:
    shape = sizes(draw)
    axis = draw.between(-len(shape), len(shape) - 1)
    parts = []
    for _ in range(draw.between(2, 3)):
        shape[axis] = draw.between(1, 3)
        parts.append(sparse(draw, shape, dtype))
    return Case(*(part[i] for i in range(3) for part in parts), concat_dim=axis)


def sliced(draw: Draw, dtype: DType) -> Case:
    shape = sizes(draw)
    start, size = draw.integers(0, 3, [2, len(shape)], np.int64)
    return Case(*sparse(draw, shape, dtype), start, size)


def slice_gradient(draw: Draw, dtype: DType) -> Case:
    indices, _, _, start, size = sliced(draw, dtype).inputs
    kept = indices[((indices >= start) & (indices < start + size)).all(1)] - start
    return Case(draw.tensor([len(kept)], dtype), indices, start, kept)


def split(draw: Draw, dtype: DType) -> Case:
    shape = sizes(draw)
    axis = draw.between(-len(shape), len(shape) - 1)
    return Case(
        np.int64(axis),
        *sparse(draw, shape, dtype),
        num_split=draw.between(1, shape[axis]),
    )


def fill_gradient(draw: Draw, dtype: DType) -> Case:
    places = np.int64(draw.shuffled(range(6))[: draw.between(0, 6)])
    return Case(places, draw.summands([6], dtype))


def filled(draw: Draw, dtype: DType) -> Case:
    rows = np.sort(draw.integers(0, 4, [draw.between(1, 6)], np.int64))
    return Case(
        rows, draw.tensor(rows.shape, dtype), np.int64(5), draw.tensor([], dtype)
    )


def segment_gradient(draw: Draw, dtype: DType) -> Case:
    count = draw.between(1, 8)
    segments = np.sort(draw.integers(0, 3, [count]))
    gradients = draw.summands([segments[-1] + 1, *sizes(draw, 0, 2)], dtype)
    return Case(
        gradients, draw.integers(0, 4, [count]), segments, 4 if draw.rarely() else 5
    )


def product(draw: Draw, dtype: DType) -> Case:
    a, b = draw.summands([2, 3, 3], dtype)
    return Case(
        a, b, transpose_a=draw.flag(), transpose_b=draw.flag(), a_is_sparse=draw.flag()
    )


Matrix = Callable[[Draw, DType], tuple[list[Array], Array]]


def dense_matrix(draw: Draw, dtype: DType) -> tuple[list[Array], Array]:
    values = draw.integers(0, 6, sizes(draw, 1, 2), dtype)
    return [values], values


def sparse_matrix(draw: Draw, dtype: DType) -> tuple[list[Array], Array]:
    indices = np.argwhere(draw.integers(0, 2, [3, 4][draw.flag() :]) | np.arange(4) % 2)
    values = draw.integers(0, 6, [len(indices)], dtype)
    return [
        indices.astype(np.int64),
        values,
        np.int64([3, 4][-indices.shape[1] :]),
    ], values


def ragged_matrix(draw: Draw, dtype: DType) -> tuple[list[Array], Array]:
    starts = splits(draw, 3)
    values = draw.integers(0, 6, [starts[-1]], dtype)
    return [starts, values], values


def tallied(matrix: Matrix, has_size: bool) -> Cases:
    def make(draw: Draw, dtype: DType) -> Case:
        inputs, values = matrix(draw, dtype)
        is_binary = draw.flag()
        shape = [0] if is_binary or draw.flag() else values.shape
        weights = draw.summands(shape, draw.one_of(SUMMED))
        if has_size:
            return Case(
                *inputs, dtype(draw.between(1, 8)), weights, binary_output=is_binary
            )
        limits = {name: draw.one_of([-1, 4, 9]) for name in ["minlength", "maxlength"]}
        return Case(*inputs, weights, binary_output=is_binary, **limits)

    return drawn(make, INDICES)


def gathered(draw: Draw, dtype: DType) -> Case:
    rank = draw.between(1, 2)
    source = ragged(draw, rank, dtype)
    rows = draw.integers(0, len(source[0]) - 2 + draw.rarely(), sizes(draw, 0, 2))
    return Case(*source, rows, OUTPUT_RAGGED_RANK=rank + rows.ndim - 1)


def ranges(draw: Draw, dtype: DType) -> Case:
    inputs = [draw.integers(-6, 6, draw.one_of([[], [3]]), dtype) for _ in range(3)]
    return Case(*inputs, Tsplits=draw.one_of(INDICES))


def distances(draw: Draw, dtype: DType) -> Case:
    batch = sizes(draw, 1, 2)
    guess, truth = (sparse(draw, [*batch, 5], dtype) for _ in range(2))
    return Case(*guess, *truth, normalize=draw.flag())


def each(make: Maker, *ops: str) -> dict[str, Cases]:
    return dict.fromkeys(ops, drawn(make, SUMMED, 20))


CASES = {
    "DenseToDenseSetOperation": joined(
        set_operation(0),
        listed(
            Case([1], [1], set_operation="union"),
            Case([[1]], [[1], [2]], set_operation="a-b"),
        ),
    ),
    "DenseToSparseSetOperation": set_operation(1),
    "SparseToSparseSetOperation": set_operation(2),
    "SetSize": drawn(
        lambda draw, t: Case(*sparse(draw, sizes(draw, 2), t)), MEMBERS, 9
    ),
    "SparseAdd": joined(
        drawn(added, [*SUMMED, np.complex64]),
        listed(Case(*ONE_ENTRY, *ONE_ENTRY[:2], np.int64([2, 3]), 0.0)),
    ),
    **each(add_gradient, "SparseAddGrad"),
    **each(pair, "SparseSparseMaximum", "SparseSparseMinimum"),
    **each(
        with_dense, "SparseDenseCwiseAdd", "SparseDenseCwiseMul", "SparseDenseCwiseDiv"
    ),
    **each(
        reduced,
        "SparseReduceSum",
        "SparseReduceSumSparse",
        "SparseReduceMax",
        "SparseReduceMaxSparse",
    ),
    "SparseSoftmax": drawn(
        lambda draw, t: Case(*sparse(draw, sizes(draw, 2), t)), SUMMED[:2], 9
    ),
    "SparseMatMul": drawn(product, [np.float32], 9),
    "SparseConcat": drawn(concatenated, [np.float32, STRING]),
    "SparseSlice": drawn(sliced, [np.float32, STRING]),
    **each(slice_gradient, "SparseSliceGrad"),
    "SparseSplit": drawn(split, [np.float32, STRING]),
    **each(fill_gradient, "SparseFillEmptyRowsGrad", "RaggedFillEmptyRowsGrad"),
    "RaggedFillEmptyRows": drawn(filled, [np.float32, STRING], 9),
    **{
        f"SparseSegment{kind}Grad{version}": drawn(segment_gradient, SUMMED[:2], 20)
        for kind in ["Sum", "Mean", "SqrtN"]
        for version in ["", "V2"]
    },
    "SparseBincount": tallied(sparse_matrix, has_size=True),
    "RaggedBincount": tallied(ragged_matrix, has_size=True),
    "DenseCountSparseOutput": tallied(dense_matrix, has_size=False),
    "SparseCountSparseOutput": tallied(sparse_matrix, has_size=False),
    "RaggedCountSparseOutput": tallied(ragged_matrix, has_size=False),
    "RaggedGather": drawn(gathered, [np.float32, STRING]),
    **each(ranges, "RaggedRange"),
    "RaggedTensorToSparse": drawn(
        lambda draw, t: Case(*ragged(draw, draw.between(1, 3), t)), [np.float32, STRING]
    ),
    "EditDistance": drawn(distances, [np.int32, STRING], 20),
}
