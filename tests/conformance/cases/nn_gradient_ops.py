"""Cases for the gradients in runtime/kernels/nn, each made from a forward case."""

from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from tests.conformance.case import FLOATS, Array, Case, Cases, Draw, DType, Maker, drawn
from tests.conformance.cases import nn_ops
from tests.conformance.cases.channels_first import channels_first

# The forward case, its outputs, and a gradient for the first of them.
Backward = Callable[[Case, list[Array], Array], Case]


def backward(
    op: str,
    make: Maker,
    turn: Backward,
    dtypes: Sequence[DType] = FLOATS,
    images: Sequence[int] = (),
    gives_image: bool = True,
) -> Cases:
    """`images` are the inputs to transpose for a twin with its channels first."""

    def case(draw: Draw, dtype: DType) -> Case:
        for _ in range(20):
            forward = make(draw, np.float32)
            names = [arg.name for arg in op_def_registry.get(op).input_arg]
            try:
                outputs = getattr(tf.raw_ops, op)(
                    **dict(zip(names, forward.inputs, strict=True)), **forward.attrs
                )
            except tf.errors.OpError:
                continue
            results = [y.numpy() for y in tf.nest.flatten(outputs)]
            turned = turn(forward, results, draw.summands(results[0].shape, dtype))
            turned.inputs = [
                x.astype(dtype) if x.dtype == np.float32 else x for x in turned.inputs
            ]
            return (
                channels_first(turned, images, gives_image)
                if images and draw.flag()
                else turned
            )
        raise AssertionError(f"TensorFlow refuses every case of {op}")

    return drawn(case, dtypes)


def of_input(forward: Case, _: list[Array], dy: Array) -> Case:
    x, kernel = forward.inputs
    return Case(x.shape, kernel, dy, **forward.attrs)


def of_filter(forward: Case, _: list[Array], dy: Array) -> Case:
    x, kernel = forward.inputs
    case = Case(x, kernel.shape, dy, **forward.attrs)
    return case if x.size else case.with_defined_outputs(0)


def plain_conv(draw: Draw, dtype: DType) -> Case:
    """TensorFlow's CPU has no gradient for groups or dilations."""
    case = nn_ops.conv(draw, dtype)
    x, kernel = case.inputs
    return Case(
        x[..., : kernel.shape[2]], kernel, **case.attrs | {"dilations": [1] * 4}
    )


def of_average(forward: Case, _: list[Array], dy: Array) -> Case:
    return Case(forward.inputs[0].shape, dy, **forward.attrs)


def of_maximum(forward: Case, outputs: list[Array], dy: Array) -> Case:
    return Case(forward.inputs[0], outputs[0], dy, **forward.attrs)


def of_argmax(forward: Case, outputs: list[Array], dy: Array) -> Case:
    return Case(forward.inputs[0], dy, outputs[1], **forward.attrs)


def of_response_norm(forward: Case, outputs: list[Array], dy: Array) -> Case:
    return Case(dy / 4, forward.inputs[0], outputs[0], **forward.attrs)


def batch_norm(version: int) -> Cases:
    def make(draw: Draw, dtype: DType) -> Case:
        depth = draw.one_of([1, 3, 17])
        x, dy = draw.summands([2, 2, 2, 4, depth], dtype)
        wide = x.astype(np.float32)
        statistics = [wide.mean((0, 1, 2)), wide.var((0, 1, 2))]
        scale = draw.tensor([depth + draw.rarely()]) / 2
        case = Case(
            dy / dtype(4),
            x,
            scale,
            *statistics,
            *[np.float32(0)] * (version == 3),
            is_training=draw.flag(),
            epsilon=0.1,
        )
        return (
            channels_first(case, [0, 1]) if draw.flag() else case
        ).with_defined_outputs(3)

    return drawn(make, [np.float32, *FLOATS[2:]] if version > 1 else [np.float32])


POOL = nn_ops.pool(explicit=False)

CASES: dict[str, Cases] = {
    **{
        f"{op}Backprop{part}{version}": backward(
            op, make, turn, images=[0, 2], gives_image=part == "Input"
        )
        for op, version, make in [
            ("Conv2D", "", plain_conv),
            ("Conv3D", "V2", nn_ops.conv_3d),
            ("DepthwiseConv2dNative", "", nn_ops.depthwise),
        ]
        for part, turn in [("Input", of_input), ("Filter", of_filter)]
    },
    "AvgPoolGrad": backward("AvgPool", POOL, of_average, FLOATS[:2], [0, 1]),
    "AvgPool3DGrad": backward(
        "AvgPool3D", nn_ops.pool_3d, of_average, FLOATS[:1], [0, 1]
    ),
    "MaxPoolGrad": backward(
        "MaxPool", nn_ops.pool(explicit=True), of_maximum, images=[0, 1, 2]
    ),
    "MaxPoolGradV2": backward(
        "MaxPool", POOL, lambda *parts: nn_ops.window_as_inputs(of_maximum(*parts))
    ),
    "MaxPool3DGrad": backward(
        "MaxPool3D", nn_ops.pool_3d, of_maximum, FLOATS[:1], [0, 1, 2]
    ),
    "MaxPoolGradWithArgmax": backward(
        "MaxPoolWithArgmax", nn_ops.with_argmax, of_argmax
    ),
    "LRNGrad": backward("LRN", nn_ops.response_norm, of_response_norm, FLOATS[:1]),
    "FusedBatchNormGrad": batch_norm(1),
    "FusedBatchNormGradV2": batch_norm(2),
    "FusedBatchNormGradV3": batch_norm(3),
}
