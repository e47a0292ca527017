"""Cases for banded and general matrices, and for functions defined by integrals."""

import numpy as np

from tests.conformance.case import (
    Array,
    Case,
    Cases,
    Draw,
    DType,
    Maker,
    drawn,
    in_float64,
    joined,
    listed,
)

REALS = [np.float32, np.float64]
WIDE = [*REALS, np.complex64, np.complex128]


def regular(draw: Draw, dtype: DType) -> Array:
    size = draw.between(1, 4)
    batch = draw.one_of([[], [2], [0]])
    return (draw.tensor([*batch, size, size], dtype) + 12 * np.eye(size)).astype(dtype)


def wide(make: Maker, dtypes: list[DType] = WIDE) -> Cases:
    return in_float64(drawn(make, dtypes, 16))


def tridiagonal_product(draw: Draw, dtype: DType) -> Case:
    size = draw.between(1, 5)
    diagonals = [draw.tensor([2, 1, size], dtype) for _ in range(3)]
    return Case(*diagonals, draw.tensor([2, size, 3], dtype))


def tridiagonal_system(draw: Draw, dtype: DType) -> Case:
    size = draw.between(1, 6)
    diagonals, right = (
        draw.tensor([2, 3, size], dtype),
        draw.tensor([2, size, 2], dtype),
    )
    return Case(diagonals, right, partial_pivoting=draw.flag())


def banded_system(draw: Draw, dtype: DType) -> Case:
    bands = draw.tensor([*draw.one_of([[], [2]]), draw.between(1, 3), 4], dtype)
    right = draw.tensor([2, 4, 3], dtype)
    return Case(bands, right, lower=draw.flag(), adjoint=draw.flag())


def least_squares(draw: Draw, dtype: DType) -> Case:
    rows, columns = draw.one_of([(5, 2), (2, 5), (1, 1)])
    matrix, right = (
        draw.tensor([2, rows, columns], dtype),
        draw.tensor([2, rows, 3], dtype),
    )
    return Case(matrix, right, np.array(draw.one_of([0.0, 0.5])), fast=draw.flag())


def eigenvalues(draw: Draw, dtype: DType) -> Case:
    def rebuilt(outputs: list[Array]) -> list[Array]:
        values, vectors = (y.astype(np.complex128) for y in outputs)
        matrix = vectors * values[..., None, :] @ np.linalg.inv(vectors)
        return [(matrix + 30 + 30j).astype(outputs[0].dtype)]

    matrix = regular(draw, dtype)
    return Case(matrix, Tout=np.result_type(dtype, np.complex64)).compared_as(rebuilt)


def cholesky_gradient(draw: Draw, dtype: DType) -> Case:
    factor = regular(draw, dtype)
    return Case(factor, draw.tensor(factor.shape, dtype))


def function_of_one(draw: Draw, dtype: DType) -> Case:
    return Case((draw.tensor([20], dtype) * draw.one_of([0.1, 1, 4])).astype(dtype))


CASES = {
    "TridiagonalMatMul": wide(tridiagonal_product),
    "TridiagonalSolve": wide(tridiagonal_system),
    "BandedTriangularSolve": wide(banded_system),
    "MatrixSolveLs": wide(least_squares),
    "CholeskyGrad": wide(cholesky_gradient, REALS),
    "Eig": drawn(eigenvalues, WIDE, 8),
    "MatrixSquareRoot": wide(lambda draw, t: Case(regular(draw, t))),
    "Lu": joined(
        wide(lambda draw, t: Case(np.flip(regular(draw, t), -1))),
        listed(Case([[1.0, 2], [2, 4]]), Case([[2.0]], output_idx_type=np.int64)),
    ),
    "EuclideanNorm": drawn(
        lambda draw, t: Case(
            draw.summands([3, 4], t),
            draw.one_of([0, [1], [0, -1]]),
            keep_dims=draw.flag(),
        ),
        [*WIDE, np.int32],
        8,
    ),
    "RandomGammaGrad": wide(
        lambda draw, t: Case(abs(draw.tensor([9], t)), abs(draw.tensor([9], t))), REALS
    ),
} | {
    name: joined(wide(function_of_one, REALS), listed(Case([0.0, 1, np.nan])))
    for name in ["Dawsn", "Expint", "FresnelCos", "FresnelSin", "Spence"]
}
