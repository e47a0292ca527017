"""A backend that writes a GraphDef, on a machine that may lack protobuf."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tools.gpu.models import EPSILON, HEADS, TOKENS, WIDTH, Floats

# tensorflow.DataType.
_DTYPES = {"float32": 1, "int32": 3}


def _varint(value: int) -> bytes:
    low, rest = value & 0x7F, value >> 7
    return bytes([low | 0x80]) + _varint(rest) if rest else bytes([low])


def _field(number: int, value: int | bytes | str) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _shape(sizes: Sequence[int]) -> bytes:
    return b"".join(_field(2, _field(1, size)) for size in sizes)


def _attr(value: bool | str | list[int] | bytes) -> bytes:
    """Bytes are an AttrValue already."""
    if isinstance(value, list):
        return _field(1, b"".join(_field(3, item) for item in value))
    if isinstance(value, bytes):
        return value
    return _field(2 if isinstance(value, str) else 5, value)


class GraphWriter:
    """A tensor is its node's name."""

    def __init__(self, shape: Sequence[int]) -> None:
        self._nodes: list[bytes] = []
        self.input = self._node("Placeholder", shape=_field(7, _shape(shape)))

    def serialized(self) -> bytes:
        return b"".join(self._nodes)

    def _node(self, op: str, *inputs: Any, **attrs: Any) -> str:
        """An input that is no name becomes a constant."""
        names = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        attrs.setdefault("T" if inputs else "dtype", _field(6, _DTYPES["float32"]))
        name = f"{op}_{len(self._nodes)}"
        parts = [_field(1, name), _field(2, op), *(_field(3, x) for x in names)]
        parts += [
            _field(5, _field(1, k) + _field(2, _attr(v))) for k, v in attrs.items()
        ]
        self._nodes.append(_field(1, b"".join(parts)))
        return name

    def _constant(self, given: Any) -> str:
        value = np.asarray(given, np.int32 if isinstance(given, list) else np.float32)
        dtype = _DTYPES[value.dtype.name]
        tensor = _field(1, dtype) + _field(2, _shape(value.shape))
        tensor += _field(4, value.tobytes())
        return self._node("Const", dtype=_field(6, dtype), value=_field(8, tensor))

    def _windowed(
        self, op: str, *inputs: Any, size: int, stride: int, **attrs: Any
    ) -> str:
        return self._node(
            op,
            *inputs,
            strides=[1, stride, stride, 1],
            padding="EXPLICIT",
            explicit_paddings=[0, 0, *[size // 2] * 4, 0, 0],
            **attrs,
        )

    def convolve(self, x: str, weights: Floats, bias: Floats, stride: int) -> str:
        y = self._windowed("Conv2D", x, weights, size=len(weights), stride=stride)
        return self._node("BiasAdd", y, bias)

    def dense(self, x: str, weights: Floats, bias: Floats) -> str:
        return self._node("BiasAdd", self._node("MatMul", x, weights), bias)

    def add(self, x: Any, y: Any) -> str:
        return self._node("AddV2", x, y)

    def _times(self, x: Any, y: Any) -> str:
        return self._node("Mul", x, y)

    def relu(self, x: str) -> str:
        return self._node("Relu", x)

    def gelu(self, x: str) -> str:
        erf = self._node("Erf", self._times(x, 0.5**0.5))
        return self._times(self._times(x, 0.5), self.add(erf, 1.0))

    def pool(self, x: str) -> str:
        return self._windowed("MaxPool", x, size=3, stride=2, ksize=[1, 3, 3, 1])

    def mean_pixel(self, x: str) -> str:
        return self._node("Mean", x, [1, 2])

    def layer_norm(self, x: str, scale: Floats, shift: Floats) -> str:
        mean = self._node("Mean", x, [-1], keep_dims=True)
        squares = self._node("SquaredDifference", x, mean)
        variance = self._node("Mean", squares, [-1], keep_dims=True)
        inverse = self._node("Rsqrt", self.add(variance, EPSILON))
        normal = self._times(self._node("Sub", x, mean), inverse)
        return self.add(self._times(normal, scale), shift)

    def attend(self, query: str, key: str, value: str) -> str:
        def swap(x: str) -> str:
            return self._node("Transpose", x, [0, 2, 1, 3])

        def heads(x: str) -> str:
            return swap(self._node("Reshape", x, [-1, TOKENS, HEADS, WIDTH // HEADS]))

        query = self._times(query, (WIDTH // HEADS) ** -0.5)
        scores = self._node("BatchMatMulV2", heads(query), heads(key), adj_y=True)
        mixed = self._node("BatchMatMulV2", self._node("Softmax", scores), heads(value))
        return self._node("Reshape", swap(mixed), [-1, WIDTH])
