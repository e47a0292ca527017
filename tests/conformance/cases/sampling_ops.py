"""Cases for the samplers that reject, for random crops, and for CTC."""

from typing import Any

import numpy as np

from tests.conformance.case import (
    INDICES,
    Array,
    Case,
    Cases,
    Draw,
    DType,
    drawn,
)

REALS = [np.float32, np.float64]
SEEDS = {"seed": 3, "seed2": 4}


def parameters(draw: Draw, dtype: DType) -> Array:
    return np.array([draw.one_of([0.3, 1, 2.5, 9, 40]) for _ in range(3)], dtype)


def seed(draw: Draw) -> Array:
    return draw.integers(0, 99, [2])


def keyed_gamma(draw: Draw, dtype: DType) -> Case:
    key, counter = (draw.integers(0, 99, [n], np.uint64) for n in [1, 2])
    return Case([4, 3], key, counter, 1, parameters(draw, dtype))


def bounds(draw: Draw, dtype: DType, shape: list[int]) -> list[Array]:
    """A mean, a deviation, and an interval for each of the three ways to sample."""
    intervals = [(-3, 2), (0.2, 0.6), (3, np.inf), (-np.inf, -2), (-0.5, 0.5), (2, 9)]
    chosen = [draw.one_of(intervals) for _ in range(int(np.prod(shape)))]
    low, high = np.array(chosen, dtype).T.reshape([2, *shape])
    return [np.full(shape, 0.1, dtype), np.array(1.25, dtype), low, high]


def binomial(draw: Draw, dtype: DType) -> Case:
    chances = np.array([draw.one_of([0, 0.1, 0.5, 0.8, 1]) for _ in range(3)], dtype)
    trials = np.array([[7], [400]], dtype)
    return Case([4, 2, 3], seed(draw), trials, chances, dtype=draw.one_of(INDICES))


def shuffled(draw: Draw, dtype: DType) -> Case:
    last = draw.one_of([6, 999, 100_000])
    return Case(
        draw.integers(0, last, [5], dtype),
        draw.integers(0, 999, [3]),
        np.asarray(last, dtype),
        rounds=draw.one_of([4, 8]),
    )


def candidates(**attrs: Any) -> Cases:
    def make(draw: Draw, _: DType) -> Case:
        truth = draw.integers(1, 6, [3, 2], np.int64)
        return Case(
            truth, num_true=2, num_sampled=5, unique=draw.flag(), **SEEDS, **attrs
        )

    return drawn(make, [np.int64], 8)


def crop(draw: Draw, dtype: DType, *rest: Any, **attrs: Any) -> Case:
    size = np.array([draw.between(5, 120), draw.between(5, 120), 3], dtype)
    boxes = np.float32([[[0.1, 0.2, 0.6, 0.9], [0, 0, 0.3, 0.2]]])[
        :, : draw.between(0, 2)
    ]
    return Case(size, boxes, *rest, use_image_if_no_bounding_boxes=True, **attrs)


def in_float32(make: Any) -> Any:
    """TensorFlow's CTC ops add logarithms in float32, whatever their dtype."""

    def rounded(outputs: list[Array]) -> list[Array]:
        return [np.float32(y) if y.dtype == np.float64 else y for y in outputs]

    return lambda draw, dtype: make(draw, dtype).compared_as(rounded)


def ctc_loss(draw: Draw, dtype: DType) -> Case:
    indices = np.int64(
        [[item, i] for item in range(2) for i in range(draw.between(1, 3))]
    )
    flags = [
        "preprocess_collapse_repeated",
        "ctc_merge_repeated",
        "ignore_longer_outputs_than_inputs",
    ]
    labels = draw.integers(0, 2, [len(indices)], np.int32)
    return Case(
        draw.tensor([7, 2, 4], dtype),
        indices,
        labels,
        [7, draw.between(2, 7)],
        **{name: draw.flag() for name in flags},
    )


def ctc_search(draw: Draw, dtype: DType) -> Case:
    return Case(
        draw.tensor([6, 2, 4], dtype),
        [6, draw.between(2, 6)],
        beam_width=draw.one_of([3, 50]),
        top_paths=2,
        merge_repeated=draw.flag(),
    )


def detections(draw: Draw, _: DType) -> Case:
    corners = abs(draw.tensor([2, 6, draw.one_of([1, 3]), 4])) / 3
    return Case(
        corners,
        draw.tensor([2, 6, 3]),
        draw.between(1, 3),
        draw.between(1, 12),
        0.2,
        0.0,
        pad_per_class=draw.flag(),
        clip_boxes=draw.flag(),
    )


CASES = {
    "RandomGamma": drawn(
        lambda draw, t: Case([4], parameters(draw, t), **SEEDS), REALS, 8
    ),
    "StatelessRandomGammaV2": drawn(
        lambda draw, t: Case([4, 3], seed(draw), parameters(draw, t)), REALS, 8
    ),
    "StatelessRandomGammaV3": drawn(keyed_gamma, REALS, 8),
    "RandomPoisson": drawn(
        lambda draw, t: Case([4], parameters(draw, t), **SEEDS), REALS, 8
    ),
    "RandomPoissonV2": drawn(
        lambda draw, t: Case(
            [4], parameters(draw, t), dtype=draw.one_of(REALS + INDICES), **SEEDS
        ),
        REALS,
        8,
    ),
    "StatelessRandomPoisson": drawn(
        lambda draw, t: Case([4, 3], seed(draw), parameters(draw, t), dtype=np.int32),
        REALS,
        8,
    ),
    # TensorFlow's samples depend on its thread count, unless they are this few.
    "ParameterizedTruncatedNormal": drawn(
        lambda draw, t: Case([3, 5], *bounds(draw, t, [3][: draw.flag()]), **SEEDS),
        REALS,
        12,
    ),
    "StatelessParameterizedTruncatedNormal": drawn(
        lambda draw, t: Case([3, 2], seed(draw), *bounds(draw, t, [2])), REALS, 12
    ),
    "StatelessRandomBinomial": drawn(binomial, REALS, 12),
    "SobolSample": drawn(
        lambda draw, t: Case(
            draw.one_of([1, 5, 3000]),
            draw.between(0, 40),
            draw.between(0, 999),
            dtype=t,
        ),
        REALS,
        8,
    ),
    "NonDeterministicInts": drawn(
        lambda draw, t: Case([2, draw.between(0, 3)], dtype=t).with_defined_outputs(0),
        INDICES,
        0,
    ),
    "RandomIndexShuffle": drawn(shuffled, INDICES, 12),
    "UniformCandidateSampler": candidates(range_max=11),
    "LogUniformCandidateSampler": candidates(range_max=50),
    "LearnedUnigramCandidateSampler": candidates(range_max=9),
    "FixedUnigramCandidateSampler": candidates(
        range_max=8,
        unigrams=[5.0, 1, 9, 2, 2, 30, 4],
        num_reserved_ids=1,
        distortion=0.75,
    ),
    "AllCandidateSampler": drawn(
        lambda draw, t: Case(
            draw.integers(0, 3, [3, 2], t), num_true=2, num_sampled=4, unique=True
        ),
        [np.int64],
        0,
    ),
    "ComputeAccidentalHits": drawn(
        lambda draw, t: Case(
            draw.integers(0, 6, [3, 2], t),
            np.int64(draw.shuffled(range(7))[:4]),
            num_true=2,
        ),
        [np.int64],
        6,
    ),
    "SampleDistortedBoundingBox": drawn(
        lambda draw, t: crop(draw, t, **SEEDS), INDICES, 12
    ),
    "SampleDistortedBoundingBoxV2": drawn(
        lambda draw, t: crop(draw, t, 0.7, max_attempts=3, **SEEDS), INDICES, 12
    ),
    "StatelessSampleDistortedBoundingBox": drawn(
        lambda draw, t: crop(draw, t, 0.2, seed(draw)), INDICES, 12
    ),
    "CTCLoss": drawn(in_float32(ctc_loss), REALS, 20),
    "CTCBeamSearchDecoder": drawn(in_float32(ctc_search), REALS, 20),
    "CombinedNonMaxSuppression": drawn(detections, [np.float32], 20),
}
