"""Cases for runtime/kernels/nn."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tests.conformance.case import (
    COMPLEX,
    FLOATS,
    INDICES,
    SIGNED,
    Array,
    Case,
    Cases,
    Draw,
    DType,
    Maker,
    drawn,
    halves_in_float32,
    joined,
    listed,
)
from tests.conformance.cases.channels_first import channels_first


def image(draw: Draw, channels: int, dtype: DType) -> Array:
    batch = 0 if draw.rarely() else draw.between(1, 2)
    return draw.summands(
        [batch, draw.between(5, 12), draw.between(5, 12), channels], dtype
    )


def spatial(draw: Draw, high: int) -> list[int]:
    return [1, draw.between(1, high), draw.between(1, high), 1]


def padding(draw: Draw, limits: list[int] | None) -> dict[str, Any]:
    """With `limits`, it may be explicit: below the limit of each spatial axis."""
    kind = draw.one_of(["SAME", "VALID"] + ["EXPLICIT"] * bool(limits))
    if kind != "EXPLICIT" or not limits:
        return {"padding": kind}
    amounts = [draw.between(0, limit - 1) for limit in limits for _ in "ab"]
    return {"padding": kind, "explicit_paddings": [0, 0, *amounts, 0, 0]}


def either_layout(make: Maker) -> Maker:
    def either(draw: Draw, dtype: DType) -> Case:
        case = make(draw, dtype)
        return channels_first(case) if draw.flag() else case

    return either


def volume(draw: Draw, channels: int, dtype: DType) -> Array:
    return draw.summands([2, *draw.integers(4, 7, [3]), channels], dtype)


def cubic(draw: Draw, high: int) -> list[int]:
    return [1, *(draw.between(1, high) for _ in "dhw"), 1]


def strides_3d(draw: Draw, window: list[int]) -> list[int]:
    """With longer ones, TensorFlow's 3-D kernels pad by a negative amount."""
    return [1, *(draw.between(1, size + 1) for size in window), 1]


def conv_3d(draw: Draw, dtype: DType) -> Case:
    depth = draw.one_of([1, 3, 8])
    kernel = [*cubic(draw, 3)[1:4], depth, draw.one_of([1, 5, 16])]
    return Case(
        volume(draw, depth, dtype),
        draw.summands(kernel, dtype),
        strides=strides_3d(draw, kernel[:3]),
        **padding(draw, None),
    )


def dilated_3d(draw: Draw, dtype: DType) -> Case:
    """TensorFlow's CPU cannot dilate, so it gets a filter with the gaps in it."""
    x, kernel = volume(draw, 3, dtype), draw.summands([2, 2, 2, 3, 4], dtype)
    spread = np.zeros([3, 2, 3, 3, 4], dtype)
    spread[::2, :, ::2] = kernel
    attrs = {"strides": [1] * 5, **padding(draw, None)}
    return Case(x, kernel, dilations=[1, 2, 1, 2, 1], **attrs).judged_by(
        Case(x, spread, **attrs)
    )


def pool_3d(draw: Draw, dtype: DType) -> Case:
    x = volume(draw, draw.one_of([1, 3, 17]), dtype)
    window = cubic(draw, 3)
    strides = strides_3d(draw, window[1:4])
    return Case(x, ksize=window, strides=strides, **padding(draw, None))


def window_as_inputs(case: Case) -> Case:
    return Case(
        *case.inputs,
        case.attrs["ksize"],
        case.attrs["strides"],
        padding=case.attrs["padding"],
    )


def with_argmax(draw: Draw, dtype: DType) -> Case:
    case = pool(explicit=False)(draw, dtype)
    return Case(*case.inputs, include_batch_in_index=draw.flag(), **case.attrs)


def dilation(draw: Draw, dtype: DType) -> Case:
    depth = draw.between(1, 5)
    kernel = draw.summands([*spatial(draw, 3)[1:3], depth + draw.rarely()], dtype)
    return Case(
        image(draw, depth, dtype),
        kernel,
        strides=spatial(draw, 3),
        rates=spatial(draw, 2),
        **padding(draw, None),
    )


def patches(draw: Draw, dtype: DType) -> Case:
    windows = {
        name: spatial(draw, high)
        for name, high in [("ksizes", 3), ("strides", 3), ("rates", 2)]
    }
    return Case(
        image(draw, draw.between(1, 3), dtype), **windows, **padding(draw, None)
    )


def response_norm(draw: Draw, dtype: DType) -> Case:
    return Case(
        image(draw, draw.one_of([1, 3, 17]), dtype),
        depth_radius=draw.between(0, 5),
        bias=draw.one_of([1.0, 2.0]),
        alpha=draw.one_of([1.0, 0.125]),
        beta=draw.one_of([0.5, 0.75, 1.0]),
    )


def global_norm(draw: Draw, dtype: DType) -> Case:
    mean, root, beta, gamma = draw.tensor([4, 3], dtype) / 2
    return Case(
        draw.tensor([2, 3, 4, 3], dtype),
        mean,
        root**2 + 1,
        beta,
        gamma,
        variance_epsilon=0.125,
        scale_after_normalization=draw.flag(),
    )


def lstm(steps: bool, has_forget_bias: bool = True) -> Cases:
    def make(draw: Draw, dtype: DType) -> Case:
        time, batch, depth, cells = draw.integers(1, 4, [4])
        shapes = [
            [time, batch, depth][not steps :],
            [batch, cells],
            [batch, cells],
            [depth + cells + draw.rarely(), 4 * cells],
            *[[cells]] * 3,
            [4 * cells],
        ]
        attrs = {
            "use_peephole": draw.flag(),
            "cell_clip": draw.one_of([-1.0, 0.5, 3.0]),
        }
        if has_forget_bias:
            attrs["forget_bias"] = draw.one_of([0.0, 1.0])
        inputs = [draw.tensor(shape, dtype) / 4 for shape in shapes]
        if not steps:
            return Case(*inputs, **attrs)
        # After the last step, TensorFlow sets only cs and h.
        length = draw.between(0, time)
        return Case(np.int64(length), *inputs, **attrs).compared_as(
            lambda y: [y[1], y[6], *(gate[:length] for gate in y)]
        )

    return drawn(make, [np.float32])


def gru(draw: Draw, dtype: DType) -> Case:
    batch, depth, cells = draw.integers(1, 5, [3])
    both = depth + cells
    shapes = [
        [batch, depth],
        [batch, cells],
        [both, 2 * cells],
        [both + draw.rarely(), cells],
        [2 * cells],
        [cells],
    ]
    return Case(*(draw.tensor(shape, dtype) / 4 for shape in shapes))


def greedy_decoder(draw: Draw, dtype: DType) -> Case:
    time, batch, classes = draw.between(1, 9), draw.between(1, 3), draw.between(2, 4)
    return Case(
        draw.summands([time, batch, classes], dtype),
        draw.integers(0, time + draw.rarely(), [batch], np.int32),
        merge_repeated=draw.flag(),
        blank_index=draw.one_of([-1, 0, 1]),
    )


def mixed_mat_mul(draw: Draw, dtype: DType) -> Case:
    case = matrices(draw, dtype, ["adj_x", "adj_y"], [2], [1])
    return Case(
        *case.inputs, Tout=np.int32 if dtype is np.int8 else dtype, **case.attrs
    )


def conv(draw: Draw, dtype: DType) -> Case:
    groups, depth = draw.one_of([1, 1, 1, 2]), draw.one_of([1, 3, 8, 17])
    kernel = [*spatial(draw, 3)[1:3], depth, groups * draw.one_of([1, 5, 16])]
    return Case(
        image(draw, groups * depth, dtype),
        draw.summands(kernel, dtype),
        strides=spatial(draw, 3),
        dilations=spatial(draw, draw.between(1, 2)),
        **padding(draw, [4, 4]),
    )


def depthwise(draw: Draw, dtype: DType) -> Case:
    depth, stride = draw.one_of([1, 3, 8, 17]), draw.between(1, 3)
    kernel = [*spatial(draw, 4)[1:3], depth + draw.rarely(), draw.between(1, 3)]
    return Case(
        image(draw, depth, dtype),
        draw.summands(kernel, dtype),
        strides=[1, stride, stride, 1],
        **padding(draw, [3, 3]),
    )


def bad_convolutions(draw: Draw) -> Iterator[Case]:
    attrs = {"strides": [1, 1, 1, 1], "padding": "VALID"}
    for x, kernel in [
        ([4, 4, 2], [1, 1, 2, 1]),
        ([1, 4, 4, 2], [1, 2, 1]),
        ([1, 4, 4, 3], [1, 1, 2, 1]),
        ([1, 2, 2, 1], [5, 5, 1, 1]),
        ([1, 2, 2, 1], [3, 3, 1, 1]),
        ([1, 0, 2, 1], [1, 1, 1, 1]),
        ([1, 2, 2, 1], [1, 1, 1, 0]),
        ([1, 2, 2, 0], [1, 1, 0, 1]),
    ]:
        yield Case(draw.summands(x), draw.summands(kernel), **attrs)


def spoiled(make: Maker) -> Cases:
    """Float32 cases with a NaN or an infinity in the first input."""

    def spoil(draw: Draw, dtype: DType) -> Case:
        case = make(draw, dtype)
        x = case.inputs[0] = case.inputs[0].copy()
        x.flat[x.size // 2 :: 50] = draw.one_of([np.nan, np.inf, -np.inf])
        return case

    return drawn(spoil, [np.float32], 10)


def odd_windows(draw: Draw) -> Iterator[Case]:
    for shape in [[1, 2, 2, 1], [1, 3, 3, 1], [1, 0, 5, 1], [1, 5, 5, 0]]:
        for kind in ["SAME", "VALID"]:
            yield Case(
                draw.summands(shape),
                ksize=[1, 4, 4, 1],
                strides=[1, 2, 2, 1],
                padding=kind,
            )
    yield Case(
        draw.summands([2, 4, 4, 1]), ksize=[2, 1, 1, 1], strides=[1] * 4, padding="SAME"
    )


def pool(explicit: bool) -> Maker:
    def make(draw: Draw, dtype: DType) -> Case:
        window = spatial(draw, 4)
        x = image(draw, draw.one_of([1, 3, 17]), dtype)
        return Case(
            x[0:1, 0] if draw.rarely() else x,
            ksize=window,
            strides=spatial(draw, 3),
            **padding(draw, window[1:3] if explicit else None),
        )

    return make


def matrices(
    draw: Draw, dtype: DType, flips: list[str], a: list[int], b: list[int]
) -> Case:
    """Two stacks of matrices, of which the attributes `flips` transpose each."""
    m, k, n = (0 if draw.rarely() else draw.one_of([1, 2, 7, 33]) for _ in "mkn")
    attrs = {name: draw.flag() for name in flips}
    a = a + ([k, m] if attrs[flips[0]] else [m, k])
    k += draw.rarely()
    b = b + ([n, k] if attrs[flips[1]] else [k, n])
    return Case(draw.summands(a, dtype), draw.summands(b, dtype), **attrs)


def mat_mul(draw: Draw, dtype: DType) -> Case:
    return matrices(
        draw, dtype, ["transpose_a", "transpose_b"], [1] * draw.rarely(), []
    )


def batch_mat_mul(broadcasts: bool) -> Cases:
    def make(draw: Draw, dtype: DType) -> Case:
        a = b = draw.shape(0, 3)
        if broadcasts or draw.rarely():
            a, b = ([draw.one_of([1, dim]) for dim in a[draw.flag() :]] for _ in "ab")
        return matrices(draw, dtype, ["adj_x", "adj_y"], a, b)

    return joined(drawn(make, PRODUCT_TYPES), listed(Case([1.0], [1.0])))


def batch_norm(dtypes: list[DType]) -> Cases:
    def make(draw: Draw, dtype: DType) -> Case:
        depth, training = draw.one_of([1, 3, 17]), draw.flag()
        x = draw.tensor([0 if draw.rarely() else 2, 3, 4, depth], dtype)
        scale, offset, mean, root = draw.tensor([4, depth]) / 2
        return Case(
            x,
            scale,
            np.tile(offset, 1 + draw.rarely()),
            mean,
            root**2 + 0.5,
            is_training=training,
            epsilon=draw.one_of([1e-4, 0.1]),
            exponential_avg_factor=draw.one_of([1.0, 0.25]),
        )

    cases = drawn(either_layout(make), dtypes)
    return lambda draw: [case.with_defined_outputs(3) for case in cases(draw)]


PRODUCT_TYPES = FLOATS + INDICES + COMPLEX

CASES: dict[str, Cases] = {
    "Conv2D": joined(
        drawn(either_layout(conv), [*FLOATS, np.int32], 80),
        bad_convolutions,
        spoiled(conv),
    ),
    "DepthwiseConv2dNative": joined(
        drawn(either_layout(depthwise), FLOATS),
        bad_convolutions,
        spoiled(depthwise),
    ),
    "MaxPool": joined(
        drawn(
            either_layout(pool(explicit=True)), [*FLOATS, *SIGNED, np.uint8, np.uint16]
        ),
        odd_windows,
        spoiled(pool(explicit=True)),
    ),
    "AvgPool": joined(
        drawn(either_layout(pool(explicit=False)), FLOATS),
        odd_windows,
        spoiled(pool(explicit=False)),
    ),
    "MatMul": joined(drawn(mat_mul, PRODUCT_TYPES), spoiled(mat_mul)),
    "BatchMatMul": batch_mat_mul(broadcasts=False),
    "BatchMatMulV2": batch_mat_mul(broadcasts=True),
    "BatchMatMulV3": drawn(mixed_mat_mul, [*PRODUCT_TYPES, np.int8]),
    "Conv3D": joined(
        drawn(either_layout(conv_3d), FLOATS), drawn(dilated_3d, FLOATS[:2], 2)
    ),
    "MaxPool3D": drawn(either_layout(pool_3d), FLOATS),
    "AvgPool3D": drawn(either_layout(pool_3d), FLOATS),
    "MaxPoolV2": drawn(
        lambda d, t: window_as_inputs(pool(explicit=False)(d, t)), FLOATS + SIGNED
    ),
    "MaxPoolWithArgmax": drawn(with_argmax, FLOATS + SIGNED),
    "Dilation2D": drawn(dilation, FLOATS + SIGNED),
    "ExtractImagePatches": drawn(patches, FLOATS + SIGNED + COMPLEX),
    "LRN": halves_in_float32(drawn(response_norm, FLOATS[:1] + FLOATS[2:])),
    "L2Loss": drawn(lambda d, t: Case(d.summands(d.shape(), t)), FLOATS, 10),
    "BatchNormWithGlobalNormalization": drawn(global_norm, FLOATS[:2], 5),
    "LSTMBlockCell": lstm(steps=False),
    "BlockLSTM": lstm(steps=True),
    "BlockLSTMV2": lstm(steps=True, has_forget_bias=False),
    "GRUBlockCell": drawn(gru, [np.float32]),
    "CTCGreedyDecoder": drawn(greedy_decoder, FLOATS[:2]),
    "FusedBatchNorm": batch_norm([np.float32]),
    "FusedBatchNormV2": batch_norm([np.float32, *FLOATS[2:]]),
    "FusedBatchNormV3": batch_norm([np.float32, *FLOATS[2:]]),
}
