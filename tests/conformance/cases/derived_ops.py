"""Cases for the ops that are made of other layout ops."""

import numpy as np

from tests.conformance.case import (
    INDICES,
    STRING,
    Case,
    Cases,
    Draw,
    DType,
    drawn,
    listed,
)

MOVED = [np.float32, np.int64, STRING]
ADDED = [np.float32, np.int64]


def rows(change: str, dtypes: list[DType]) -> Cases:
    """TensorFlow's own kernels would change the array that they are fed."""

    def make(draw: Draw, dtype: DType) -> Case:
        chosen = np.int32(draw.shuffled(range(4))[:2])
        x, updates = draw.tensor([4, 3], dtype), draw.tensor([2, 3], dtype)
        return Case(x, chosen - np.int32(4 * draw.flag()), updates).judged_as(
            f"TensorScatter{change}", Case(x, chosen[:, None], updates)
        )

    return drawn(make, dtypes, 4)


def window(draw: Draw) -> tuple[list[int], list[int], list[int]]:
    """A start, where XLA moves it to in a [4, 5] tensor, and a size."""
    start, size = draw.integers(-2, 6, [2]), draw.integers(0, 4, [2])
    return start.tolist(), np.clip(start, 0, [4, 5] - size).tolist(), size.tolist()


def dynamic_slice(draw: Draw, dtype: DType) -> Case:
    x, (start, moved, size) = draw.tensor([4, 5], dtype), window(draw)
    return Case(x, start, size).judged_as("Slice", Case(x, moved, size))


def dynamic_update(draw: Draw, dtype: DType) -> Case:
    x, (start, moved, size) = draw.tensor([4, 5], dtype), window(draw)
    update = draw.tensor(size, dtype)
    places = np.argwhere(np.ones(size)) + moved
    return Case(x, update, start).judged_as(
        "TensorScatterUpdate", Case(x, places, update.ravel())
    )


def formats(draw: Draw) -> dict[str, str]:
    axes = draw.one_of(["NHWC", "NDHWC"])
    return {
        name: "".join(axes[i] for i in draw.shuffled(range(len(axes))))
        for name in ["src_format", "dst_format"]
    }


def permuted(draw: Draw, dtype: DType) -> Case:
    attrs = formats(draw)
    count = len(attrs["src_format"]) - 2 * draw.flag()
    return Case(draw.tensor([count, 2][: draw.between(1, 2)], dtype), **attrs)


def tile_gradient(draw: Draw, dtype: DType) -> Case:
    multiples = draw.integers(1, 3, [2], np.int32)
    tiles = draw.summands(multiples * [2, 3], dtype)
    apart = tiles.reshape(multiples[0], 2, multiples[1], 3)
    return Case(tiles, multiples).judged_as("Sum", Case(apart, np.int32([0, 2])))


def of_shape(shape: list[int], *rest: object, **attrs: object) -> Cases:
    return drawn(lambda draw, t: Case(draw.tensor(shape, t), *rest, **attrs), ADDED, 0)


CASES = {
    "XlaDynamicSlice": drawn(dynamic_slice, MOVED, 12),
    "XlaDynamicUpdateSlice": drawn(dynamic_update, MOVED, 12),
    "InplaceUpdate": rows("Update", MOVED),
    "InplaceAdd": rows("Add", ADDED),
    "InplaceSub": rows("Sub", ADDED),
    "ScatterNdNonAliasingAdd": drawn(
        lambda draw, t: Case(
            draw.tensor([3, 2], t), [[2], [0], [2]], draw.summands([3, 2], t)
        ),
        ADDED,
        0,
    ),
    "SpaceToBatch": of_shape([2, 3, 4, 2], [[1, 0], [2, 0]], block_size=2),
    "BatchToSpace": of_shape([8, 3, 2, 2], [[1, 0], [0, 2]], block_size=2),
    "Reverse": drawn(
        lambda draw, t: Case(
            draw.tensor([2, 3, 2], t), draw.tensor([3 - draw.rarely()], np.bool_)
        ),
        MOVED,
        8,
    ),
    "ParallelConcat": listed(
        Case([[1, 2]], [[3, 4]], shape=[2, 2])
        .with_known_shapes(0, 1)
        .judged_as("Pack", Case([1, 2], [3, 4]))
    ),
    "TileGrad": drawn(tile_gradient, ADDED, 6),
    "GuaranteeConst": of_shape([2, 3]),
    "DataFormatDimMap": drawn(
        lambda draw, t: Case(draw.integers(-4, 3, [5], t), **formats(draw)), INDICES, 8
    ),
    "DataFormatVecPermute": drawn(permuted, INDICES, 16),
    "ToBool": listed(
        Case(0), Case(2.5), Case([0]), Case([]), Case(np.array(b"", STRING)), Case(True)
    ),
    "QuantizeAndDequantize": drawn(
        lambda draw, t: Case(
            draw.tensor([9], t),
            num_bits=4,
            range_given=draw.flag(),
            input_min=-2.0,
            input_max=3.0,
        ),
        [np.float32],
        6,
    ),
}
