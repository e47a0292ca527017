"""NCHW and NCDHW cases, for which TensorFlow has few CPU kernels."""

from collections.abc import Sequence

from tests.conformance.case import Array, Case


def _order(rank: int) -> list[int]:
    return [0, rank - 1, *range(1, rank - 1)]


def _moved(image: Array) -> Array:
    """A vector lists the sizes of an image."""
    if image.ndim == 1 and len(image) >= 4:
        return image[_order(len(image))]
    return image.transpose(_order(image.ndim)) if image.ndim >= 4 else image


def channels_first(
    case: Case, images: Sequence[int] = (0,), gives_image: bool = True
) -> Case:
    """The twin of a case with its channels last, held to that case's result.

    `images` are the inputs that follow the data format.
    """
    rank = len(case.attrs.get("strides", [0] * 4))
    attrs = case.attrs | {"data_format": "NCHW" if rank == 4 else "NCDHW"}
    for name in ["strides", "dilations", "ksize", "explicit_paddings"]:
        if values := attrs.get(name):
            each = len(values) // rank
            attrs[name] = [
                values[axis * each + i] for axis in _order(rank) for i in range(each)
            ]
    inputs = [_moved(x) if i in images else x for i, x in enumerate(case.inputs)]
    twin = Case(*inputs, **attrs)
    twin.defined_outputs = case.defined_outputs
    return twin.judged_by(
        case,
        lambda outputs: [
            _moved(outputs[0]) if gives_image else outputs[0],
            *outputs[1:],
        ],
    )
