"""Cases for the rarer ops on windows and boxes, and for recurrent gradients."""

from itertools import pairwise
from typing import Any

import numpy as np

from tests.conformance.case import Array, Case, Cases, Draw, DType, drawn, in_float64

REALS = [np.float32, np.float64]


def sweep(draw: Draw, axes: int, size: int) -> tuple[dict[str, Any], list[int]]:
    """Attributes for a window on [2, 5, ..., 5, 3], and the output's shape."""
    stride, padding = draw.between(1, 2), draw.one_of(["SAME", "VALID"])
    side = -(-(5 if padding == "SAME" else 6 - size) // stride)
    attrs = {"strides": [1, *[stride] * axes, 1], "padding": padding}
    return attrs, [2, *[side] * axes, 3]


def dilation(draw: Draw, dtype: DType) -> Case:
    attrs, shape = sweep(draw, 2, 3)
    image, taps = draw.tensor([2, 5, 5, 3], dtype), draw.tensor([2, 2, 3], dtype)
    return Case(image, taps, draw.summands(shape, dtype), rates=[1, 2, 2, 1], **attrs)


def second_gradient(axes: int, listed_as_inputs: bool = False) -> Cases:
    def make(draw: Draw, dtype: DType) -> Case:
        image = draw.integers(0, 4, [2, *[4] * axes, 3], dtype)
        cells = image.reshape(2, *[2, 2] * axes, 3)
        inputs = (
            image,
            cells.max(tuple(range(2, 2 * axes + 1, 2))),
            draw.tensor(image.shape, dtype),
        )
        sizes = [1, *[2] * axes, 1]
        if listed_as_inputs:
            return Case(*inputs, sizes, sizes, padding="VALID")
        return Case(*inputs, ksize=sizes, strides=sizes, padding="SAME")

    return drawn(make, [np.float32], 4)


def convolution(draw: Draw, dtype: DType) -> Case:
    axes, batch = draw.between(2, 3), draw.one_of([[2], [2, 2]])
    image = draw.summands([*batch, *[5] * axes, 3], dtype)
    taps = draw.summands([*[2] * axes, 3, 2], dtype)
    return Case(image, taps, batch_dims=len(batch), **sweep(draw, axes, 2)[0])


def volume_gradient(of: int, newer: str) -> Cases:
    def make(draw: Draw, dtype: DType) -> Case:
        attrs, shape = sweep(draw, 3, 2)
        shapes = [[2, 5, 5, 5, 3], [2, 2, 2, 3, 3], shape]
        inputs: list[Any] = [draw.summands(each, dtype) for each in shapes]
        case = Case(*inputs, **attrs)
        inputs[of] = shapes[of]
        return case.judged_as(newer, Case(*inputs, **attrs))

    return drawn(make, REALS, 4)


def volume_patches(draw: Draw, dtype: DType) -> Case:
    volumes = draw.tensor([2, 5, 5, 5, 3], dtype)
    return Case(volumes, ksizes=[1, 2, 3, 1, 1], **sweep(draw, 3, 2)[0])


def fractional(draw: Draw, dtype: DType) -> Case:
    return Case(
        draw.summands([2, draw.between(4, 30), draw.between(4, 30), 2], dtype),
        pooling_ratio=[1, draw.one_of([1.44, 2]), 1.73, 1],
        pseudo_random=draw.flag(),
        overlapping=draw.flag(),
        deterministic=True,
        seed=3,
        seed2=4,
    )


EDGES = [np.int64([0, 1, 3, 5]), np.int64([0, 2, 4])]


def fractional_mean_gradient(draw: Draw, dtype: DType) -> Case:
    gradient = draw.tensor([2, 3, 2, 2], dtype)
    return Case(np.int64([2, 5, 4, 2]), gradient, *EDGES, overlapping=draw.flag())


def fractional_max_gradient(draw: Draw, dtype: DType) -> Case:
    image, more = draw.integers(0, 5, [2, 5, 4, 2], dtype), draw.flag()
    rows, columns = ([slice(a, b + more) for a, b in pairwise(each)] for each in EDGES)
    pooled = np.array([[image[:, y, x].max((1, 2)) for x in columns] for y in rows])
    gradient = draw.summands([2, 3, 2, 2], dtype)
    return Case(image, np.moveaxis(pooled, 2, 0), gradient, *EDGES, overlapping=more)


def small(draw: Draw, *shapes: list[int]) -> list[Array]:
    """Few bits, so that no order of summing rounds."""
    return [draw.integers(-1, 1, shape, np.float32) / 2 for shape in shapes]


LSTM_WEIGHTS = [[5, 8], [2], [2], [2], [8]]


def gru(draw: Draw, _: DType) -> Case:
    return Case(*small(draw, [4, 3], [4, 2], [5, 4], [5, 2], [4], [2], *[[4, 2]] * 4))


def lstm_cell(draw: Draw, _: DType) -> Case:
    inputs = small(draw, [4, 3], [4, 2], [4, 2], *LSTM_WEIGHTS, *[[4, 2]] * 8)
    return Case(*inputs, use_peephole=draw.flag())


def lstm_block(draw: Draw, _: DType) -> Case:
    inputs = small(draw, [3, 4, 3], [4, 2], [4, 2], *LSTM_WEIGHTS, *[[3, 4, 2]] * 9)
    return Case(np.int64(draw.between(1, 3)), *inputs, use_peephole=draw.flag())


def boxes(draw: Draw, *shape: int) -> Array:
    return draw.integers(-2, 10, [*shape, 4], np.float32) / 8


def crop_gradient(draw: Draw) -> Array:
    return draw.summands([3, draw.one_of([1, 3]), draw.one_of([1, 2, 5]), 2])


def of_images(draw: Draw, dtype: DType) -> Case:
    method = draw.one_of(["bilinear", "nearest"])
    return Case(
        crop_gradient(draw),
        boxes(draw, 3),
        [0, 1, 1],
        [2, 5, 4, 2],
        T=dtype,
        method=method,
    )


def of_boxes(draw: Draw, dtype: DType) -> Case:
    images = draw.integers(0, 9, [2, 5, 4, 2], dtype)
    return Case(crop_gradient(draw), images, boxes(draw, 3), [0, 1, 1])


def painted(draw: Draw, dtype: DType, *colours: Array) -> Case:
    images = draw.tensor([2, 9, 7, draw.one_of([1, 3, 4])], dtype)
    return Case(images, boxes(draw, 2, 12), *colours)


def glimpse(draw: Draw, _: DType) -> Case:
    normalized = draw.flag()
    return Case(
        draw.tensor([3, 6, 7, 2]),
        [3, 4],
        draw.integers(-4, 6, [3, 2], np.float32) / (5 if normalized else 1),
        centered=draw.flag(),
        normalized=normalized,
        uniform_noise=False,
        noise="zero",
    )


def overlaps(draw: Draw, _: DType) -> Case:
    scores = draw.integers(0, 5, [8], np.float32)
    return Case(
        draw.integers(0, 4, [8, 8], np.float32) / 4,
        scores,
        draw.between(0, 6),
        0.5,
        0.0,
    )


FLOAT = [np.float32]
CASES = {
    "Dilation2DBackpropInput": drawn(dilation, REALS, 8),
    "Dilation2DBackpropFilter": drawn(dilation, REALS, 8),
    "MaxPoolGradGrad": second_gradient(2),
    "MaxPoolGradGradV2": second_gradient(2, listed_as_inputs=True),
    "MaxPool3DGradGrad": second_gradient(3),
    "Conv": drawn(convolution, REALS, 12),
    "Conv3DBackpropInput": volume_gradient(0, "Conv3DBackpropInputV2"),
    "Conv3DBackpropFilter": volume_gradient(1, "Conv3DBackpropFilterV2"),
    "ExtractVolumePatches": drawn(volume_patches, [np.float32, np.uint8], 6),
    "FractionalAvgPool": drawn(fractional, REALS, 16),
    "FractionalMaxPool": drawn(fractional, [*REALS, np.int32], 16),
    "FractionalAvgPoolGrad": in_float64(drawn(fractional_mean_gradient, REALS, 6)),
    "FractionalMaxPoolGrad": drawn(fractional_max_gradient, REALS, 6),
    "GRUBlockCellGrad": drawn(gru, FLOAT, 4),
    "LSTMBlockCellGrad": drawn(lstm_cell, FLOAT, 6),
    "BlockLSTMGrad": drawn(lstm_block, FLOAT, 8),
    "BlockLSTMGradV2": drawn(lstm_block, FLOAT, 8),
    "CropAndResizeGradImage": drawn(of_images, REALS, 12),
    "CropAndResizeGradBoxes": drawn(of_boxes, [np.float32, np.uint8], 12),
    "DrawBoundingBoxes": drawn(painted, [np.float32, np.float16], 8),
    "DrawBoundingBoxesV2": drawn(
        lambda draw, t: painted(draw, t, draw.tensor([draw.between(0, 3), 4])), FLOAT, 8
    ),
    "ExtractGlimpse": drawn(glimpse, FLOAT, 16),
    "ExtractGlimpseV2": drawn(glimpse, FLOAT, 16),
    "NonMaxSuppressionWithOverlaps": drawn(overlaps, FLOAT, 16),
}
