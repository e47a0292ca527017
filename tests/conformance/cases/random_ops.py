"""Cases for runtime/kernels/random. With a seed, the values are TensorFlow's.

Cases with the same attributes share a node, and so follow its stream of values
from step to step.
"""

import numpy as np

from tests.conformance.case import (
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


BAD_SHAPES = listed(*(Case(s, dtype=np.float32, **SEEDS) for s in [[-1], [[1]], 1]))
DISTRIBUTION = joined(drawn(sample, FLOATS, 6), BAD_SHAPES)

CASES: dict[str, Cases] = {
    "RandomUniform": DISTRIBUTION,
    "RandomStandardNormal": DISTRIBUTION,
    "TruncatedNormal": DISTRIBUTION,
    "RandomUniformInt": drawn(sample_integers, INDICES, 10),
}
