"""NCHW cases, for which TensorFlow has few CPU kernels."""

from tests.conformance.case import Array, Case

_ORDER = [0, 3, 1, 2]


def _transpose_first(tensors: list[Array]) -> list[Array]:
    image, *rest = tensors
    return [image.transpose(_ORDER) if image.ndim == 4 else image, *rest]


def channels_first(case: Case) -> Case:
    """The NCHW twin of an NHWC case, held to that case's transposed result."""
    attrs = case.attrs | {"data_format": "NCHW"}
    for name in ["strides", "dilations", "ksize", "explicit_paddings"]:
        if values := attrs.get(name):
            each = len(values) // 4
            attrs[name] = [
                values[axis * each + i] for axis in _ORDER for i in range(each)
            ]
    twin = Case(*_transpose_first(case.inputs), **attrs)
    return twin.judged_by(case, _transpose_first)
