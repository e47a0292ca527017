"""Cases for runtime/kernels/linalg."""

from tests.conformance.case import (
    COMPLEX,
    FLOATS,
    INDICES,
    Case,
    Draw,
    DType,
    drawn,
    joined,
    listed,
)
from tests.conformance.cases.array_ops import X, nearly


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


CASES = {
    "Einsum": joined(
        drawn(einsum, FLOATS + COMPLEX + INDICES, rounds=150),
        attention,
        listed(
            Case(X, equation="ij"),
            Case(X, equation="ij->k"),
            Case(X, equation="ij->...ji"),
            Case(X, equation="ij,jk->ik"),
            Case(X, X, X, equation="ij,ij,ij->ij"),
            Case(X, X[:1], equation="ij,ij->ij"),
        ),
    ),
}
