"""Cases for runtime/kernels/linalg."""

import numpy as np

from tests.conformance.case import (
    COMPLEX,
    FLOATS,
    INDICES,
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
from tests.conformance.cases.array_ops import ONE, X, index, moved, nearly

ALIGNMENTS = ["LEFT_RIGHT", "RIGHT_LEFT", "LEFT_LEFT", "RIGHT_RIGHT"]


def einsum(draw: Draw, dtype: DType) -> Case:
    sizes = dict(zip("abcde", draw.shape(5, 5), strict=True))
    batch = draw.shape(0, 2)
    terms, operands = [], []
    for _ in range(draw.one_of([1, 2, 2, 2])):
        term = [draw.one_of("abcde") for _ in range(draw.between(0, 3))]
        shape = [sizes[label] for label in term]
        if draw.flag():
            at = draw.between(0, len(term))
            term.insert(at, "...")
            own = batch[draw.between(0, 1) :]
            shape[at:at] = [draw.one_of([1, size, size]) for size in own]
        terms.append(term)
        operands.append(draw.summands(nearly(draw, shape), dtype))
    labels = sorted({label for term in terms for label in term})
    kept = [x for x in labels if draw.flag() or (x == "..." and not draw.rarely())]
    if kept and kept[-1] != "..." and draw.rarely():
        kept.append(kept[-1])
    output = "".join(kept[i] for i in draw.shuffled(range(len(kept))))
    return Case(*operands, equation=f"{','.join(map(''.join, terms))}->{output}")


def attention(draw: Draw) -> list[Case]:
    """The products in a transformer's layer."""
    sizes = {"b": 2, "f": 9, "t": 7, "n": 3, "h": 16, "d": 48}
    return [
        Case(
            *(draw.summands([sizes[x] for x in term]) for term in terms.split(",")),
            equation=f"{terms}->{output}",
        )
        for terms, output in [
            ("bfd,dnh", "bfnh"),
            ("btnh,bfnh", "bnft"),
            ("bnft,btnh", "bfnh"),
            ("bfnh,nhd", "bfd"),
        ]
    ]


def band(draw: Draw, dtype: DType) -> Case:
    x = draw.tensor(draw.shape(2 - draw.rarely()), dtype)
    return Case(
        x,
        *index(
            draw,
            [draw.between(-1, size + draw.rarely()) for size in [*x.shape, 0][-3:-1]]
            + [0] * (x.ndim < 2),
        ),
    )


def diagonals(kind: str, version: int) -> Cases:
    def make(draw: Draw, dtype: DType) -> Case:
        batch, rows, columns = draw.shape(0, 2), draw.between(1, 5), draw.between(1, 5)
        low = draw.between(1 - rows, columns - 1) if version > 1 else 0
        high = draw.between(low, columns - 1) if version > 1 else 0
        longest = min(rows + min(high, 0), columns - max(low, 0))
        matrix = draw.tensor([*batch, rows, columns], dtype)
        stack = [high - low + 1] * (high > low)
        values = draw.tensor([*batch, *stack, longest + draw.rarely()], dtype)
        k = draw.one_of([low, [low]]) if low == high else [low, high]
        fill = draw.tensor([], dtype)
        size = draw.one_of([[rows, columns], [rows, columns], [-1, -1], [rows, -1]])
        inputs = {
            "Diag": [values, k, *size, fill],
            "DiagPart": [matrix, k, fill],
            "SetDiag": [matrix, values, k],
        }[kind]
        if version == 1:
            return Case(*inputs[: 1 + (kind == "SetDiag")])
        return Case(
            *inputs, **({"align": draw.one_of(ALIGNMENTS)} if version == 3 else {})
        )

    return moved(make)


def square(draw: Draw, dtype: DType) -> Array:
    """Matrices far from singular."""
    size = draw.between(0, 6)
    noise = draw.tensor([*draw.shape(0, 2), size, size], dtype) / 4
    return (noise + 4 * np.eye(size)).astype(dtype)


def adjoint(x: Array) -> Array:
    return np.conj(np.swapaxes(x, -1, -2))


def hermitian(draw: Draw, dtype: DType) -> Array:
    x = square(draw, dtype)
    return x + adjoint(x)


def solve(*flags: str) -> Maker:
    def make(draw: Draw, dtype: DType) -> Case:
        a = square(draw, dtype)
        b = draw.tensor(
            [*a.shape[:-2], a.shape[-1] + draw.rarely(), draw.between(0, 3)], dtype
        )
        return Case(a, b, **{name: draw.flag() for name in flags})

    return make


def oblong(draw: Draw, dtype: DType) -> Array:
    return (
        draw.tensor([*draw.shape(0, 1), draw.between(1, 5), draw.between(1, 5)], dtype)
        / 4
    )


def invariants(values: Array, left: Array, right: Array) -> list[Array]:
    """What does not depend on the choice of vectors: the product, and their angles."""
    count = values.shape[-1]
    product = left[..., :count] * values[..., None, :] @ adjoint(right[..., :count])
    return [values, product, adjoint(left) @ left, adjoint(right) @ right]


def svd(draw: Draw, dtype: DType) -> Case:
    case = Case(oblong(draw, dtype), full_matrices=draw.flag(), compute_uv=draw.flag())
    return case.compared_as(
        lambda y: invariants(*y) if case.attrs["compute_uv"] else y[:1]
    )


def eigen(draw: Draw, dtype: DType) -> Case:
    case = Case(hermitian(draw, dtype) / 8, compute_v=draw.flag())
    return case.compared_as(
        lambda y: invariants(y[0], y[1], y[1]) if case.attrs["compute_v"] else y[:1]
    )


def dense(make: Maker, *more: Case) -> Cases:
    return joined(in_float64(drawn(make, FLOATS[:2] + COMPLEX, 20)), listed(*more))


NOT_SQUARE = [Case(X), Case(X[0])]
ZEROS = np.zeros([2, 2], np.float32)

CASES: dict[str, Cases] = {
    "MatrixBandPart": moved(band),
    "Diag": moved(lambda d, t: Case(d.tensor(d.shape(1, 3), t)), Case(ONE), rounds=10),
    "DiagPart": moved(
        lambda d, t: Case(d.tensor(nearly(d, d.shape(1, 3) * 2), t)), rounds=10
    ),
    **{
        f"Matrix{kind}{suffix}": diagonals(kind, version)
        for kind in ["Diag", "DiagPart", "SetDiag"]
        for version, suffix in enumerate(["", "V2", "V3"], 1)
    },
    "Cholesky": dense(lambda d, t: Case(hermitian(d, t)), *NOT_SQUARE, Case(ZEROS - 1)),
    "MatrixInverse": dense(
        lambda d, t: Case(square(d, t), adjoint=d.flag()), *NOT_SQUARE, Case(ZEROS)
    ),
    "MatrixDeterminant": dense(
        lambda d, t: Case(square(d, t)), *NOT_SQUARE, Case(ZEROS)
    ),
    "LogMatrixDeterminant": dense(
        lambda d, t: Case(-square(d, t)), *NOT_SQUARE, Case(ZEROS)
    ),
    "MatrixSolve": dense(solve("adjoint"), Case(ZEROS, X)),
    "MatrixTriangularSolve": dense(
        solve("adjoint", "lower"), Case(np.eye(2)[None], np.ones([3, 2, 1]))
    ),
    "Qr": dense(lambda d, t: Case(oblong(d, t), full_matrices=d.flag()), Case(X[0])),
    "Svd": dense(svd, Case(X[0])),
    "SelfAdjointEigV2": dense(eigen, *NOT_SQUARE),
    "Einsum": joined(
        drawn(einsum, FLOATS + COMPLEX + INDICES, rounds=150),
        attention,
        listed(
            Case(X, equation="ij->...ji"),
            Case(X, equation="ijk->i"),
            Case(X, X[:1], equation="ij,ij->ij"),
        ),
    ),
}
