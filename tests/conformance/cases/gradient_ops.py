"""Cases for the gradients, losses and quantisers in runtime/kernels/math."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tests.conformance.case import (
    COMPLEX,
    FLOATS,
    NUMBERS,
    REALS,
    Case,
    Cases,
    Draw,
    DType,
    Maker,
    drawn,
    extremes,
    halves_in_float32,
    joined,
    listed,
)
from tests.conformance.cases.math_ops import LARGE, bias_add


def gradient(dtypes: Sequence[DType], **attrs: Any) -> Cases:
    def make(draw: Draw, dtype: DType) -> Case:
        shape = draw.one_of([draw.shape(), draw.shape(), [LARGE]])
        # TensorFlow's derivatives from an output check only its size.
        other = shape + [2] * (draw.rarely() and 0 not in shape)
        return Case(draw.tensor(shape, dtype), draw.tensor(other, dtype), **attrs)

    finite = extremes(np.float32)[np.abs(extremes(np.float32)) < 50]
    return halves_in_float32(
        joined(
            drawn(make, dtypes, 10), listed(Case(*np.meshgrid(finite, finite), **attrs))
        )
    )


def bias_gradient(draw: Draw, dtype: DType) -> Case:
    forward = bias_add(draw, dtype)
    return Case(draw.summands(forward.inputs[0].shape, dtype), **forward.attrs)


def cross_entropy(draw: Draw, dtype: DType) -> Case:
    shape = [draw.between(0, 5), draw.between(1, 20)]
    rows = draw.one_of([shape, shape, [1, shape[1]], [shape[0], shape[1] + 1]])
    return Case(
        draw.tensor(shape, dtype), (draw.integers(0, 4, rows) / 16).astype(dtype)
    )


def sparse_cross_entropy(draw: Draw, dtype: DType) -> Case:
    rows, classes = draw.between(0, 5), draw.between(1, 20)
    labels = draw.integers(0, classes - 1 + draw.rarely(), [rows + draw.rarely()])
    return Case(draw.tensor([rows, classes], dtype), labels)


def fake_quant(limits: str, backwards: bool) -> Cases:
    """`limits` says where they are: in attributes, scalars or vectors."""

    def make(draw: Draw, _: DType) -> Case:
        shape = [3, 20, draw.between(1, 4)]
        inputs = list(draw.tensor([1 + backwards, *shape]))
        if backwards:
            inputs[0] = draw.summands(shape)
        low = (
            draw.integers(-9, 2, shape[-1:] if limits == "vectors" else [], np.float32)
            / 3
        )
        high = low + np.float32(draw.one_of([0.7, 2, 5.5]))
        attrs = {"num_bits": draw.one_of([2, 5, 8, 8, 16]), "narrow_range": draw.flag()}
        if limits == "attributes":
            return Case(*inputs, min=float(low), max=float(high), **attrs)
        return Case(*inputs, low, high, **attrs)

    return drawn(make, [np.float32])


def quantise(version: int) -> Maker:
    def make(draw: Draw, dtype: DType) -> Case:
        x, axis = draw.tensor([3, 20, 2], dtype), draw.one_of([-1, -1, 0, 2])
        high = draw.integers(1, 9, [] if axis < 0 else [x.shape[axis]], dtype)
        attrs = {
            name: draw.flag()
            for name in ["signed_input", "range_given", "narrow_range"]
        }
        bits = draw.one_of([2, 4, 8])
        if version == 3:
            return Case(x, -high / 2, high, bits, axis=axis, **attrs)
        # TensorFlow takes a range for each channel in version 3 alone.
        attrs["range_given"] &= axis < 0
        mode = draw.one_of(["HALF_TO_EVEN", "HALF_UP"])
        return Case(
            x, -high / 2, high, num_bits=bits, axis=axis, round_mode=mode, **attrs
        )

    return make


def quantise_gradient(draw: Draw, dtype: DType) -> Case:
    forward = quantise(4)(draw, dtype)
    x = forward.inputs[0]
    return Case(
        draw.tensor(x.shape, dtype), *forward.inputs, axis=forward.attrs["axis"]
    )


CASES: dict[str, Cases] = {
    **dict.fromkeys(["ReluGrad", "Relu6Grad"], gradient(REALS)),
    **dict.fromkeys(
        ["EluGrad", "SeluGrad", "SoftplusGrad", "SoftsignGrad"], gradient(FLOATS)
    ),
    "LeakyReluGrad": joined(gradient(FLOATS), gradient(FLOATS[:1], alpha=-1.5)),
    **dict.fromkeys(
        [
            "TanhGrad",
            "SigmoidGrad",
            "SqrtGrad",
            "RsqrtGrad",
            "ReciprocalGrad",
            "InvGrad",
        ],
        gradient(FLOATS + COMPLEX),
    ),
    "BiasAddGrad": drawn(bias_gradient, NUMBERS),
    "SoftmaxCrossEntropyWithLogits": halves_in_float32(drawn(cross_entropy, FLOATS)),
    "SparseSoftmaxCrossEntropyWithLogits": halves_in_float32(
        drawn(sparse_cross_entropy, FLOATS)
    ),
    **{
        f"FakeQuantWithMinMax{form}{'Gradient' * backwards}": fake_quant(
            limits, backwards
        )
        for form, limits in [
            ("Args", "attributes"),
            ("Vars", "scalars"),
            ("VarsPerChannel", "vectors"),
        ]
        for backwards in [False, True]
    },
    **{f"QuantizeAndDequantizeV{v}": drawn(quantise(v), FLOATS[:2]) for v in [2, 3, 4]},
    "QuantizeAndDequantizeV4Grad": drawn(quantise_gradient, FLOATS[:2], 10),
}
