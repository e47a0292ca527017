"""Cases for runtime/kernels/array."""

import math

import numpy as np

from tests.conformance.case import (
    ALL,
    INDICES,
    PLAIN,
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
from tests.conformance.cases.channels_first import channels_first

X = np.arange(6, dtype=np.float32).reshape(2, 3)
ONE = np.float32(1)


def moved(make: Maker, *more: Case, rounds: int = 40) -> Cases:
    """For an op that only moves elements: any dtype, and no rounding."""
    cases = joined(drawn(make, ALL, rounds), listed(*more))
    return lambda draw: [case.exactly() for case in cases(draw)]


def index(draw: Draw, values: object) -> Array:
    return np.array(values, draw.one_of(INDICES))


def nearly(draw: Draw, shape: Shape) -> list[int]:
    """The shape, or now and then one that is wrong in one place."""
    result = list(shape)
    if draw.rarely():
        if result and draw.flag():
            result[draw.between(0, len(result) - 1)] += 1
        else:
            result.append(1)
    return result


def any_tensor(draw: Draw, dtype: DType) -> Case:
    return Case(draw.tensor(draw.shape(), dtype))


def measure(count: int) -> Cases:
    return moved(
        lambda d, t: Case(
            *(d.tensor(d.shape(), t) for _ in range(count)), out_type=d.one_of(INDICES)
        ),
        rounds=5,
    )


def reshape(draw: Draw, dtype: DType) -> Case:
    shape = draw.shape()
    sizes = nearly(draw, draw.shuffled(shape))
    if sizes and draw.flag():
        sizes[: draw.between(1, 2)] = [-1]
    return Case(draw.tensor(shape, dtype), index(draw, sizes))


def squeeze(draw: Draw, dtype: DType) -> Case:
    shape = [draw.one_of([1, 1, 1, 3]) for _ in range(draw.between(0, 4))]
    axes = [draw.axis(len(shape)) for _ in range(draw.between(0, 1))]
    return Case(draw.tensor(shape, dtype), squeeze_dims=axes)


def expand_dims(draw: Draw, dtype: DType) -> Case:
    x = draw.tensor(draw.shape(), dtype)
    return Case(x, index(draw, draw.axis(x.ndim + 1)))


def concat_parts(draw: Draw, dtype: DType) -> tuple[list[Array], int]:
    shape = draw.shape(1)
    axis = draw.axis(len(shape))
    parts = []
    for _ in range(draw.between(2, 3)):
        shape[axis % len(shape)] = draw.between(0, 4)
        parts.append(draw.tensor(nearly(draw, shape), dtype))
    return parts, axis


def concat(draw: Draw, dtype: DType) -> Case:
    parts, axis = concat_parts(draw, dtype)
    return Case(axis, *parts)


def concat_v2(draw: Draw, dtype: DType) -> Case:
    parts, axis = concat_parts(draw, dtype)
    return Case(*parts, index(draw, axis))


def pack(draw: Draw, dtype: DType) -> Case:
    shape = draw.shape()
    parts = [draw.tensor(nearly(draw, shape), dtype) for _ in range(draw.between(1, 3))]
    return Case(*parts, axis=draw.axis(len(shape) + 1))


def unpack(draw: Draw, dtype: DType) -> Case:
    shape = draw.shape(1)
    axis = draw.axis(len(shape))
    count = max(shape[axis % len(shape)], 1) + draw.rarely()
    return Case(draw.tensor(shape, dtype), num=count, axis=axis)


def split(draw: Draw, dtype: DType) -> Case:
    shape, count = draw.shape(1), draw.between(1, 3)
    axis = draw.axis(len(shape))
    shape[axis % len(shape)] *= count
    return Case(axis, draw.tensor(nearly(draw, shape), dtype), num_split=count)


def split_v(draw: Draw, dtype: DType) -> Case:
    shape = draw.shape(1)
    axis = draw.axis(len(shape))
    sizes = draw.integers(0, 3, [draw.between(2, 3)], draw.one_of([np.int8, *INDICES]))
    shape[axis % len(shape)] = int(sizes.sum()) + draw.rarely()
    if draw.flag():
        sizes[draw.between(0, 1)] = -1
    return Case(draw.tensor(shape, dtype), sizes, axis, num_split=len(sizes))


def slice_box(draw: Draw, dtype: DType) -> Case:
    shape = draw.shape()
    begin = [draw.between(0, dim) // 2 for dim in shape]
    size = [
        draw.one_of([-1, dim - b, (dim - b + 1) // 2])
        for dim, b in zip(shape, begin, strict=True)
    ]
    return Case(draw.tensor(shape, dtype), nearly(draw, begin), nearly(draw, size))


def strided_slice(draw: Draw, dtype: DType) -> Case:
    shape = draw.shape(1)
    items = draw.between(1, len(shape) + draw.rarely())
    begin, end = draw.integers(-3, 2, [items]), draw.integers(-6, 6, [items])
    strides = [draw.one_of([1, 1, 1, 2, 3, -1, -2]) for _ in range(items)]
    masks = {name: draw.between(0, 31) for name in ["begin_mask", "end_mask"]}
    for name in ["ellipsis_mask", "new_axis_mask", "shrink_axis_mask"]:
        masks[name] = draw.between(0, 1) << draw.between(0, items)
    return Case(draw.tensor(shape, dtype), *index(draw, [begin, end, strides]), **masks)


def transpose(draw: Draw, dtype: DType) -> Case:
    x = draw.tensor(draw.shape(0, 6), dtype)
    # A negative axis can abort TensorFlow.
    return Case(x, index(draw, nearly(draw, draw.shuffled(range(x.ndim)))))


def reverse(draw: Draw, dtype: DType) -> Case:
    x = draw.tensor(draw.shape(), dtype)
    axes = [draw.axis(x.ndim) for _ in range(draw.between(0, 2))]
    return Case(x, index(draw, axes))


def pad(draw: Draw, dtype: DType) -> Case:
    x = draw.tensor(draw.shape(), dtype)
    return Case(x, draw.integers(-draw.rarely(), 2, nearly(draw, [x.ndim, 2])))


def pad_v2(draw: Draw, dtype: DType) -> Case:
    return Case(*pad(draw, dtype).inputs, draw.tensor(nearly(draw, []), dtype))


def mirror_pad(draw: Draw, dtype: DType) -> Case:
    x = draw.tensor([dim + draw.flag() for dim in draw.shape()], dtype)
    return Case(
        x, draw.integers(0, 2, [x.ndim, 2]), mode=draw.one_of(["REFLECT", "SYMMETRIC"])
    )


def tile(draw: Draw, dtype: DType) -> Case:
    x = draw.tensor(draw.shape(), dtype)
    return Case(x, draw.integers(draw.one_of([1, 1, 0, -1]), 3, nearly(draw, [x.ndim])))


def broadcast_to(draw: Draw, dtype: DType) -> Case:
    shape = draw.shape()
    source = [draw.one_of([1, dim]) for dim in shape[draw.between(0, 2) :]]
    return Case(draw.tensor(nearly(draw, source), dtype), index(draw, shape))


def broadcast_args(draw: Draw, dtype: DType) -> Case:
    shape = draw.shape()
    a, b = (
        [draw.one_of([1, dim]) for dim in shape[draw.one_of([0, 0, 2]) :]]
        for _ in range(2)
    )
    return Case(np.array(nearly(draw, a), dtype), np.array(b, dtype))


BROADCAST_ARGS = joined(
    drawn(broadcast_args, INDICES),
    listed(Case([1, 2], [1, 2]), Case([2], [3]), Case([[2]], [2]), Case([-1], [1])),
)


def dynamic_stitch(draw: Draw, dtype: DType) -> Case:
    shapes = [draw.shape(0, 2) for _ in range(draw.between(1, 3))]
    row = draw.shape(0, 2)
    # TensorFlow leaves a row that no index names uninitialised.
    rows = [i % 7 for i in draw.shuffled(range(sum(map(math.prod, shapes))))]
    indices = [
        np.int32([rows.pop() for _ in np.ndindex(*s)]).reshape(s) for s in shapes
    ]
    return Case(*indices, *(draw.tensor(nearly(draw, s + row), dtype) for s in shapes))


def picks(draw: Draw, length: int, shape: Shape) -> Array:
    return draw.integers(-draw.rarely(), max(length - 1, 0) + draw.rarely(), shape)


def gather(draw: Draw, dtype: DType) -> Case:
    x = draw.tensor(draw.shape(1), dtype)
    return Case(x, picks(draw, len(x), draw.shape(0, 2)))


def gather_v2(draw: Draw, dtype: DType) -> Case:
    shape = draw.shape(1)
    axis = draw.axis(len(shape))
    batch_dims = draw.between(0, axis % len(shape))
    indices = picks(
        draw,
        shape[axis % len(shape)],
        nearly(draw, shape[:batch_dims]) + draw.shape(0, 2),
    )
    if 0 < batch_dims < indices.ndim and draw.flag():
        batch_dims -= indices.ndim
    return Case(
        draw.tensor(shape, dtype), indices, index(draw, axis), batch_dims=batch_dims
    )


def gather_nd(draw: Draw, dtype: DType) -> Case:
    shape = draw.shape(1)
    depth = draw.between(0, len(shape) + draw.rarely())
    indices = picks(draw, min(shape), [*draw.shape(0, 2), depth])
    return Case(
        draw.tensor(shape, dtype),
        indices,
        bad_indices_policy=draw.one_of(["", "ERROR", "IGNORE"]),
    )


def one_hot(draw: Draw, dtype: DType) -> Case:
    indices = draw.integers(
        -1, 4, draw.shape(0, 3), draw.one_of([np.uint8, np.int8, *INDICES])
    )
    on, off = draw.tensor([], dtype), draw.tensor(nearly(draw, []), dtype)
    return Case(
        indices,
        draw.between(-1, 6),
        on,
        off,
        axis=draw.between(-1, indices.ndim + draw.rarely()),
    )


def space_to_batch(draw: Draw, dtype: DType) -> Case:
    space = draw.shape(1, 3)
    block = draw.integers(1, 3, [len(space)])
    paddings = draw.integers(0, 3, [len(space), 2])
    paddings[:, 1] += -(paddings.sum(1) + space) % block
    x = draw.tensor(
        [draw.between(1, 2), *nearly(draw, space), *draw.shape(0, 2)], dtype
    )
    return Case(x, block, paddings)


def batch_to_space(draw: Draw, dtype: DType) -> Case:
    space = draw.shape(1, 3)
    block = draw.integers(1, 3, [len(space)])
    shape = [math.prod(block) * draw.between(1, 2), *space, *draw.shape(0, 2)]
    return Case(
        draw.tensor(nearly(draw, shape), dtype),
        block,
        draw.integers(0, 1, [len(space), 2]),
    )


def batch_blocks(make: Maker, *more: Case) -> Cases:
    return lambda draw: [c.with_known_shapes(1) for c in moved(make, *more)(draw)]


def depth_blocks(*powers: int) -> Cases:
    """Each dimension is a multiple of that power of the block size."""

    def make(draw: Draw, dtype: DType) -> Case:
        block = draw.between(2, 3)
        shape = [dim * block**p for dim, p in zip(draw.shape(4), powers, strict=True)]
        case = Case(draw.tensor(nearly(draw, shape), dtype), block_size=block)
        return channels_first(case) if draw.flag() else case

    return moved(make)


def large_transposes(draw: Draw) -> list[Case]:
    perms = [[0, 3, 1, 2], [0, 2, 3, 1], [3, 2, 1, 0]]
    return [Case(draw.tensor([2, 37, 45, 67]), perm).exactly() for perm in perms]


CASES: dict[str, Cases] = {
    "Shape": measure(1),
    "ShapeN": measure(3),
    "Size": measure(1),
    "Rank": moved(any_tensor, rounds=0),
    "Reshape": moved(
        reshape,
        Case(X, 6),
        Case(X, [[6]]),
        Case(X, [-1, -1]),
        Case(X, [-2, -3]),
        Case(X[:0], [0, -1]),
    ),
    "Squeeze": moved(squeeze, Case(X[None], squeeze_dims=[0, -3])),
    "ExpandDims": moved(expand_dims, Case(X, [1]), Case(X, [0, 1])),
    "Concat": moved(concat),
    "ConcatV2": moved(
        concat_v2, Case(X, X, [1]), Case(X, X, [0, 1]), Case(ONE, ONE, 0)
    ),
    "Pack": moved(pack),
    "Unpack": moved(unpack, Case(ONE, num=1)),
    "Split": moved(split, Case([0], X, num_split=2), Case(0, ONE, num_split=1)),
    "SplitV": moved(
        split_v,
        Case(X, [-1, -1], 0, num_split=2),
        Case(X, [4, -1], 1, num_split=2),
        Case(X, [2], 0, num_split=1),
        # TensorFlow refuses -1 when it is the only size.
        Case(X, [-1], 0, num_split=1).judged_by(Case(X, [2], 0, num_split=1)),
    ),
    "Slice": moved(
        slice_box,
        Case(X, [-1, 0], [1, 1]),
        Case(X, [0, 0], [1, -2]),
        Case(X, [2, 3], [0, -1]),
    ),
    "StridedSlice": moved(
        strided_slice,
        Case(X, [0], [1], [0]),
        Case(X, [0], [1, 1], [1]),
        Case(X, [], [], []),
        Case(X, [0, 0], [1, 1], [1, 1], ellipsis_mask=3),
        Case(ONE, [0], [0], [1], new_axis_mask=1),
        Case(X, *np.int16([[1], [2], [1]])),
        rounds=120,
    ),
    "Transpose": joined(moved(transpose), large_transposes),
    "ReverseV2": moved(reverse, Case(X, 0)),
    "Pad": moved(pad),
    "PadV2": moved(pad_v2),
    "MirrorPad": moved(mirror_pad),
    "Tile": moved(tile),
    "BroadcastTo": moved(
        broadcast_to, Case(X, [-1, 3]), Case(ONE, 3), Case(X, [[2, 3]])
    ),
    "Fill": moved(
        lambda d, t: Case(index(d, d.shape()), d.tensor([], t)),
        Case([-1], ONE),
        Case(3, [ONE]),
        Case([[1]], ONE),
        Case([1], X),
        rounds=5,
    ),
    "ZerosLike": moved(any_tensor, rounds=0),
    "OnesLike": drawn(any_tensor, PLAIN, rounds=0),
    "Gather": moved(gather, Case(ONE, 0)),
    "GatherV2": moved(
        gather_v2,
        Case(X, [0], [0]),
        Case(X, [0, 1], 0, batch_dims=1),
        Case(X, np.int16([1]), 0),
        rounds=80,
    ),
    "GatherNd": moved(
        gather_nd, Case(X, 0), Case(ONE, []), Case(X, [0], bad_indices_policy="?")
    ),
    "OneHot": moved(one_hot),
    "SpaceToBatchND": batch_blocks(
        space_to_batch, Case(X, [0], [[0, 0]]), Case(X, [1], [[-1, 1]])
    ),
    "BatchToSpaceND": batch_blocks(
        batch_to_space, Case(X, [0], [[0, 0]]), Case(X, [2], [[-1, 1]])
    ),
    "DepthToSpace": depth_blocks(0, 0, 0, 2),
    "SpaceToDepth": depth_blocks(0, 1, 1, 0),
    "BroadcastArgs": BROADCAST_ARGS,
    "BroadcastGradientArgs": BROADCAST_ARGS,
    "DynamicStitch": moved(dynamic_stitch, Case([0, -1], X)),
}
