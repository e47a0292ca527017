"""Cases for the ops that a newer op now does the work of."""

import numpy as np

from tests.conformance.case import HALVES, Array, Case, Draw, DType, drawn


def contrast(draw: Draw, dtype: DType) -> Case:
    images = draw.tensor([*draw.shape(0, 1), 3, 4, 2], dtype)
    return Case(images, draw.one_of([-1.0, 0.5, 3.0]), -2.0, 5.0)


def symmetric(draw: Draw, dtype: DType) -> Case:
    def without_signs(outputs: list[Array]) -> list[Array]:
        values, vectors = np.split(outputs[0], [1], -2)
        return [values, abs(vectors)]

    size = draw.between(1, 4)
    noise = draw.tensor([*draw.shape(0, 1), size, size], dtype) / 8
    matrix = noise + noise.swapaxes(-1, -2) + np.diag(4 * np.arange(size, dtype=dtype))
    return Case(matrix).compared_as(without_signs)


def top(draw: Draw, dtype: DType) -> Case:
    rows = np.array([draw.shuffled(range(9)) for _ in range(3)]).astype(dtype)
    k = draw.between(1, 9)
    # TensorFlow's CPU kernel finds only the largest, along the last axis.
    if draw.flag():
        return Case(rows, k=k).with_known_shapes(0)
    case = Case(rows.T, k=k, reduction_dimension=0, is_max_k=False).with_known_shapes(0)
    return case.judged_by(
        Case(-rows, k=k).with_known_shapes(0), lambda out: [-out[0].T, out[1].T]
    )


CASES = {
    "AdjustContrast": drawn(contrast, [np.float32, np.uint8, np.int32, np.float64], 4),
    "SelfAdjointEig": drawn(symmetric, [np.float64, np.float32], 8),
    "ApproxTopK": drawn(top, [np.float32, *HALVES], 8),
}
