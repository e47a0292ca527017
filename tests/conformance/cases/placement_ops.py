"""Cases for the ops in runtime/kernels/array that scatter, shift or relabel."""

import numpy as np
import tensorflow as tf

from tests.conformance.case import (
    ALL,
    COMPLEX,
    FLOATS,
    INDICES,
    NUMBERS,
    PLAIN,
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
from tests.conformance.cases.array_ops import (
    ONE,
    X,
    any_tensor,
    index,
    moved,
    nearly,
    strided_slice,
    transpose,
)


def coordinates(draw: Draw, shape: Shape, dtype: DType) -> tuple[Array, Array]:
    """Indices into a tensor of this shape, and updates for them."""
    depth, outer = draw.between(1, len(shape)), draw.shape(1, 2)
    columns = [draw.integers(0, size - 1, outer, np.int64) for size in shape[:depth]]
    indices = index(draw, np.stack(columns, -1) + draw.rarely())
    values = draw.summands if dtype in NUMBERS else draw.tensor
    return indices, values(nearly(draw, [*outer, *shape[depth:]]), dtype)


def target_shape(draw: Draw) -> list[int]:
    return [draw.between(1, 4) for _ in range(draw.between(1, 4))]


def tensor_scatter(draw: Draw, dtype: DType) -> Case:
    shape = target_shape(draw)
    values = draw.summands if dtype in NUMBERS else draw.tensor
    return Case(
        values(shape, dtype),
        *coordinates(draw, shape, dtype),
        bad_indices_policy=draw.one_of(["", "IGNORE"]),
    )


def scatter_nd(draw: Draw, dtype: DType) -> Case:
    shape = target_shape(draw)
    indices, updates = coordinates(draw, shape, dtype)
    return Case(indices, updates, np.array(shape, indices.dtype))


def sliced(draw: Draw, dtype: DType) -> tuple[Case, Array]:
    """A strided slice, and new values of the shape that it gives."""
    case = strided_slice(draw, dtype)
    try:
        shape = tf.strided_slice(
            np.zeros(case.inputs[0].shape), *case.inputs[1:], **case.attrs
        ).shape
    except (tf.errors.OpError, ValueError):
        shape = []
    return case, draw.tensor(shape, dtype)


def slice_gradient(draw: Draw, dtype: DType) -> Case:
    case, dy = sliced(draw, dtype)
    x, *bounds = case.inputs
    return Case(np.array(x.shape, bounds[0].dtype), *bounds, dy, **case.attrs)


def slice_update(draw: Draw, dtype: DType) -> Case:
    case, value = sliced(draw, dtype)
    return Case(
        *case.inputs, draw.tensor([], dtype) if draw.rarely() else value, **case.attrs
    )


def roll(draw: Draw, dtype: DType) -> Case:
    x, count = draw.tensor(draw.shape(1), dtype), draw.between(1, 3)
    return Case(
        x,
        draw.integers(-7, 7, [count]),
        index(draw, [draw.axis(x.ndim) for _ in range(count)]),
    )


def reverse_sequence(draw: Draw, dtype: DType) -> Case:
    x = draw.tensor(draw.shape(2, 5), dtype)
    batch, sequence = draw.shuffled(range(x.ndim))[:2]
    lengths = draw.integers(0, x.shape[sequence] + draw.rarely(), [x.shape[batch]])
    return Case(x, lengths, batch_dim=batch, seq_dim=sequence)


def partition(draw: Draw, dtype: DType) -> Case:
    shape = draw.shape(0, 2)
    data = draw.tensor(shape + draw.shape(0, 2), dtype)
    return Case(
        data, draw.integers(0, 2 + draw.rarely(), shape, np.int32), num_partitions=3
    )


def mirror_gradient(draw: Draw, dtype: DType) -> Case:
    shape, mode = target_shape(draw), draw.one_of(["REFLECT", "SYMMETRIC"])
    pads = [
        [draw.between(0, size - (mode == "REFLECT")) for _ in "ab"] for size in shape
    ]
    padded = [size + sum(pad) for size, pad in zip(shape, pads, strict=True)]
    return Case(draw.summands(padded, dtype), index(draw, pads), mode=mode)


def concat_offset(draw: Draw, dtype: DType) -> Case:
    shape = target_shape(draw)
    shapes = np.array([shape] * 3, dtype)
    axis = draw.between(-len(shape), len(shape) - 1)
    shapes[:, axis] = draw.integers(0, 5, [3])
    return Case(axis + draw.rarely(), *shapes)


def invert(draw: Draw, dtype: DType) -> Case:
    return Case(np.array(nearly(draw, draw.shuffled(range(draw.between(0, 9)))), dtype))


def unravel(draw: Draw, dtype: DType) -> Case:
    shape = target_shape(draw)
    return Case(
        draw.integers(
            0, int(np.prod(shape)) - 1 + draw.rarely(), draw.one_of([[], [5]]), dtype
        ),
        np.array(shape, dtype),
    )


def bitcast(draw: Draw, dtype: DType) -> Case:
    target = draw.one_of([np.uint8, np.int16, np.uint32, np.int64])
    ratio = np.dtype(target).itemsize // np.dtype(dtype).itemsize
    shape = draw.shape() + [ratio + draw.rarely()] * (ratio > 1)
    return Case(draw.tensor(shape, dtype), type=target)


def ensure_shape(draw: Draw, dtype: DType) -> Case:
    shape = draw.shape()
    return Case(
        draw.tensor(shape, dtype),
        shape=[draw.one_of([None, size]) for size in nearly(draw, shape)],
    )


def distinct_stitch(draw: Draw, dtype: DType) -> Case:
    order = draw.shuffled(range(7))
    return Case(
        order[:3], order[3:], draw.tensor([3, 2], dtype), draw.tensor([4, 2], dtype)
    )


CASES: dict[str, Cases] = {
    "TensorScatterUpdate": moved(
        tensor_scatter, Case(X, [0], X[:1]), Case(ONE, [[0]], [ONE])
    ),
    **dict.fromkeys(
        ["TensorScatterAdd", "TensorScatterSub"], drawn(tensor_scatter, NUMBERS)
    ),
    **dict.fromkeys(
        ["TensorScatterMin", "TensorScatterMax"], drawn(tensor_scatter, REALS)
    ),
    "ScatterNd": joined(
        drawn(scatter_nd, PLAIN),
        listed(
            Case([1, 1], [1, 2], [3]), Case([[0]], [1], [0]), Case([[0]], [1], [-1])
        ),
    ),
    "StridedSliceGrad": drawn(slice_gradient, PLAIN, 80),
    "TensorStridedSliceUpdate": moved(slice_update, rounds=80),
    "Roll": moved(roll),
    "ReverseSequence": moved(reverse_sequence),
    "DynamicPartition": moved(partition),
    "ParallelDynamicStitch": moved(distinct_stitch, rounds=0),
    "MirrorPadGrad": drawn(mirror_gradient, NUMBERS),
    "ConcatOffset": drawn(concat_offset, INDICES, 20),
    "InvertPermutation": drawn(invert, INDICES, 20),
    "UnravelIndex": drawn(unravel, INDICES, 20),
    "Bitcast": drawn(bitcast, NUMBERS),
    "EnsureShape": moved(ensure_shape),
    "ConjugateTranspose": drawn(transpose, COMPLEX + FLOATS, 10),
    "DeepCopy": moved(any_tensor, rounds=0),
    "Empty": drawn(lambda d, t: Case(d.shape(), dtype=t, init=True), ALL, 0),
}
