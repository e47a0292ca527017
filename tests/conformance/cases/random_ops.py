"""Cases for runtime/kernels/random. With a seed, the values are TensorFlow's.

Cases with the same attributes share a node, and so follow its stream of values
from step to step.
"""

from typing import Any

import numpy as np

from tests.conformance.case import (
    ALL,
    FLOATS,
    INDICES,
    Case,
    Cases,
    Draw,
    DType,
    drawn,
    joined,
    listed,
)

SEEDS = {"seed": 87654321, "seed2": -42}


def sample(draw: Draw, dtype: DType) -> Case:
    shape = draw.one_of([draw.shape(), draw.shape(), [301, 103]])
    return Case(np.array(shape, draw.one_of(INDICES)), dtype=dtype, **SEEDS)


def sample_integers(draw: Draw, dtype: DType) -> Case:
    low, high = (
        dtype(draw.between(-9, 3)),
        dtype(draw.one_of([3, 1000, np.iinfo(dtype).max])),
    )
    return Case(draw.shape(), low, high, **SEEDS)


def seed(draw: Draw) -> list[Any]:
    return [draw.integers(-(2**31), 2**31 - 1, [2 + draw.rarely()])]


def key_and_counter(draw: Draw) -> list[Any]:
    """The second counter carries into its upper half."""
    key, low, high = draw.integers(0, 2**62, [3], np.uint64)
    counter = np.uint64([draw.one_of([low, 2**64 - 2]), high])
    return [np.uint64([key]), counter, draw.one_of([1, 1, 1, 3])]


def stateless(dtypes: list[DType], keyed: bool, bounded: bool = False) -> Cases:
    def make(draw: Draw, dtype: DType) -> Case:
        inputs = [
            sample(draw, dtype).inputs[0],
            *(key_and_counter if keyed else seed)(draw),
        ]
        if bounded:
            return Case(
                *inputs, dtype(2), dtype(draw.one_of([3, 1000, np.iinfo(dtype).max]))
            )
        return Case(*inputs, dtype=dtype)

    return drawn(make, dtypes, 6)


def classes(draw: Draw, dtype: DType) -> list[Any]:
    logits = draw.tensor([draw.between(0, 4), draw.between(1, 9)], dtype)
    return [np.where(logits < -3, -np.inf, logits).astype(dtype), draw.between(0, 30)]


WORDS = [*INDICES, np.uint32, np.uint64]
BAD_SHAPES = listed(*(Case(s, dtype=np.float32, **SEEDS) for s in [[-1], [[1]], 1]))
DISTRIBUTION = joined(drawn(sample, FLOATS, 6), BAD_SHAPES)

CASES: dict[str, Cases] = {
    "RandomUniform": DISTRIBUTION,
    "RandomStandardNormal": DISTRIBUTION,
    "TruncatedNormal": DISTRIBUTION,
    **{
        f"Stateless{name}{'V2' * keyed}": stateless(
            dtypes, keyed, name == "RandomUniformInt"
        )
        for name, dtypes in [
            ("RandomUniform", FLOATS),
            ("RandomNormal", FLOATS),
            ("TruncatedNormal", FLOATS),
            ("RandomUniformInt", WORDS),
            ("RandomUniformFullInt", WORDS),
        ]
        for keyed in [False, True]
    },
    "StatelessRandomGetKeyCounter": drawn(lambda d, _: Case(*seed(d)), INDICES, 10),
    "StatelessRandomGetKeyCounterAlg": drawn(lambda d, _: Case(*seed(d)), INDICES, 10),
    "StatelessRandomGetAlg": listed(Case()),
    "RandomShuffle": drawn(lambda d, t: Case(d.tensor(d.shape(), t), **SEEDS), ALL),
    "StatelessShuffle": drawn(
        lambda d, t: Case(d.tensor(d.shape(), t), *key_and_counter(d)), ALL
    ),
    "Multinomial": drawn(lambda d, t: Case(*classes(d, t), **SEEDS), FLOATS),
    "StatelessMultinomial": drawn(
        lambda d, t: Case(*classes(d, t), *seed(d), output_dtype=d.one_of(INDICES)),
        FLOATS,
    ),
    "RandomUniformInt": drawn(sample_integers, INDICES, 10),
}
