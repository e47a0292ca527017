"""Grows a conformance case into one that is worth timing.

A case has small dimensions, and nothing says which of them belong together. So
the dimensions of one size are enlarged at once, and a run of the op tells whether
the result is still valid.
"""

import copy
import random
from collections.abc import Callable
from typing import Any

import numpy as np

from tests.conformance.case import FLOATS, Array, Case, DType

# Returns the number of elements in the outputs, or None if the case is invalid.
type Judge = Callable[[Case], int | None]
# The input and the axis.
type Place = tuple[int, int]


def elements(case: Case) -> int:
    return sum(int(x.size) for x in case.inputs)


def _resized(x: Array, shape: list[int], draw: Any) -> Array:
    """Keeps the range of the values, but repeats neither rows nor real numbers."""
    if list(x.shape) == shape:
        return x
    values = draw.choice(x.ravel(), shape)
    if x.dtype in FLOATS or x.dtype.kind == "c":
        return (values * draw.uniform(0.8, 1, shape)).astype(x.dtype)
    return values


def _grown(case: Case, places: list[Place], factor: int, draw: Any) -> Case:
    grown = copy.copy(case)
    grown.inputs = [
        _resized(
            x,
            [
                n * factor if (i, axis) in places else n
                for axis, n in enumerate(x.shape)
            ],
            draw,
        )
        for i, x in enumerate(case.inputs)
    ]
    return grown


def _groups(case: Case) -> list[list[Place]]:
    """Short vectors of integers are left alone, since they list axes or sizes."""
    by_size: dict[int, list[Place]] = {}
    for i, x in enumerate(case.inputs):
        if i == 0 or x.ndim > 1 or x.dtype.kind != "i":
            for axis, size in enumerate(x.shape):
                by_size.setdefault(size, []).append((i, axis))
    return list(by_size.values())


def grow(case: Case, target: int, judge: Judge, seed: int) -> Case | None:
    """Returns a valid case of about `target` elements, if there is one."""
    draw, chooser = np.random.default_rng(seed), random.Random(seed)
    size = max(elements(case), judge(case) or 0)
    groups = _groups(case)
    # The last axes grow first, as the rows of real tensors are long.
    groups.sort(key=lambda places: -max(axis for _, axis in places))
    while groups and size < target // 2:
        places = groups.pop(0)
        grown = _grown(case, places, chooser.choice([2, 2, 3]), draw)
        outputs = judge(grown) if elements(grown) <= 4 * target else None
        if outputs is not None and outputs <= 4 * target:
            case, size = grown, max(elements(grown), outputs)
            groups.append(places)
    return case if size >= target // 2 else None


def _matrix(draw: Any, size: int, dtype: DType) -> Array:
    """It is Hermitian and positive definite, which suits every decomposition."""
    side = round(size**0.5 * draw.uniform(0.5, 0.6))
    noise = draw.normal(size=(side, side))
    return (noise @ noise.T / side + np.eye(side)).astype(dtype)


def _decomposition(draw: Any, size: int, dtype: DType) -> Case:
    return Case(_matrix(draw, size, dtype))


def _solve(draw: Any, size: int, dtype: DType) -> Case:
    matrix = _matrix(draw, size, dtype)
    return Case(matrix, matrix[:, ::2])


def _window(draw: Any, size: int, dtype: DType, outputs: int | None = None) -> Case:
    channels = 8 * int(draw.integers(4, 9))
    side = max(round((size / channels) ** 0.5), 3)
    image = draw.normal(size=(1, side, side, channels)).astype(dtype)
    weights = draw.normal(size=(3, 3, channels, outputs or channels)).astype(dtype)
    return Case(image, weights, strides=[1, 1, 1, 1], padding="SAME")


def _long_rows(draw: Any, size: int, dtype: DType) -> Array:
    return draw.normal(size=(4, round(size / draw.uniform(4, 5)))).astype(dtype)


def _signal(draw: Any, size: int, dtype: DType) -> Array:
    return draw.normal(size=(max(size // 512, 1), 512)).astype(dtype)


def _gather_nd(draw: Any, size: int, dtype: DType) -> Case:
    side = round(size**0.5)
    table = draw.normal(size=(side, side)).astype(dtype)
    return Case(table, draw.integers(0, side, (size // 2, 2)))


# The ops whose cost depends on what growing cannot give: a matrix's rank, a small
# filter, or many different values.
MADE_BY_HAND: dict[str, Callable[[Any, int, DType], Case]] = {
    **dict.fromkeys(
        [
            "Cholesky",
            "MatrixDeterminant",
            "MatrixInverse",
            "Lu",
            "Qr",
            "SelfAdjointEigV2",
            "Svd",
        ],
        _decomposition,
    ),
    **dict.fromkeys(["MatrixSolve", "MatrixTriangularSolve", "MatMul"], _solve),
    "Conv2D": _window,
    "DepthwiseConv2dNative": lambda draw, size, dtype: _window(draw, size, dtype, 1),
    "LRN": lambda *sizes: Case(_window(*sizes).inputs[0]),
    "Softmax": lambda *sizes: Case(_long_rows(*sizes)),
    "TopKV2": lambda *sizes: Case(rows := _long_rows(*sizes), rows.shape[1]),
    "Unique": lambda draw, size, t: Case(draw.integers(0, size // 4, size).astype(t)),
    "GatherNd": _gather_nd,
    "FFT": lambda *sizes: Case(_signal(*sizes)),
    "FFT2D": lambda *sizes: Case(_signal(*sizes)),
    "RFFT": lambda draw, size, t: Case(
        _signal(draw, size, t), [512], Tcomplex=np.result_type(t, np.complex64).type
    ),
}
