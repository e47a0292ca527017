"""Seeded edits that keep a graph a well-formed message, and little else."""

import random
from collections.abc import Callable
from typing import Any

import numpy as np
from tensorflow.core.framework import types_pb2

from tests.conformance.case import Array

_INTEGERS = [0, 1, -1, -2, 2, 3, 7, 255, 65536, 2**31 - 1, -(2**31), 2**32, 2**62]
_INTEGERS += [2**63 - 1, -(2**63)]
_FLOATS = [0.0, -1.0, 1e-40, 1e38, -1e38, float("inf"), float("nan")]
_DTYPES = [*range(1, 24), types_pb2.DT_FLOAT_REF]


def mutate_bytes(data: bytes, draw: random.Random) -> bytes:
    at = draw.randint(0, len(data))
    patch = draw.choice(
        [b"\0" * 4, b"\xff" * 4, b"\xff\xff\xff\x7f", draw.randbytes(1)]
    )
    return draw.choice(
        [
            data[:at],
            data[:at] + patch + data[at:],
            data[:at] + patch + data[at + len(patch) :],
        ]
    )


def mutate_array(array: Array, draw: random.Random) -> Array:
    """Gives it another shape, or an extreme element."""
    if array.size == 0 or draw.random() < 0.4:
        shape = list(array.shape)
        at = draw.randint(0, len(shape))
        sizes = draw.choice([[], [0], [1], [2], [5], [1, 1], [0, 2**31]])
        shape[at : at + draw.randint(0, 1)] = sizes
        if 0 in shape:
            return np.empty(shape, array.dtype)
        if array.size == 0:
            return np.full(shape, b"" if array.dtype == object else 1, array.dtype)
        return np.resize(array, shape)
    array = array.copy()
    at = draw.randrange(array.size)
    if array.dtype == object:
        array.flat[at] = mutate_bytes(np.bytes_(array.flat[at]).tobytes(), draw)
    else:
        extreme = draw.choice(_INTEGERS if array.dtype.kind in "iub" else _FLOATS)
        with np.errstate(all="ignore"):
            array.flat[at] = np.array(extreme).astype(array.dtype)
    return array


def _mutate_attribute(node: Any, draw: random.Random) -> None:
    if not node.attr:
        return
    name = draw.choice(sorted(node.attr))
    value = node.attr[name]
    kind = value.WhichOneof("value")
    if draw.random() < 0.1:
        del node.attr[name]
    elif kind == "i":
        value.i = draw.choice(_INTEGERS)
    elif kind == "f":
        value.f = draw.choice(_FLOATS)
    elif kind == "b":
        value.b = not value.b
    elif kind == "s":
        value.s = mutate_bytes(value.s, draw)
    elif kind == "type":
        value.type = draw.choice(_DTYPES)
    elif kind == "shape":
        value.shape.unknown_rank = False
        value.shape.dim.add(size=draw.choice(_INTEGERS))
    elif kind == "tensor":
        value.tensor.tensor_shape.dim.add(size=draw.choice(_INTEGERS))
    elif value.list.i and draw.random() < 0.8:
        value.list.i[draw.randrange(len(value.list.i))] = draw.choice(_INTEGERS)
    elif kind == "list":
        for _, items in value.list.ListFields():
            del items[-1]


def mutate_graph(graph: Any, draw: random.Random) -> None:
    """Edits a node of the graph, or of one of its functions."""
    nodes = draw.choice([graph.node, *(f.node_def for f in graph.library.function)])
    if not nodes:
        return
    node = draw.choice([each for each in nodes if each.input] or nodes)
    other = draw.choice(nodes)

    def rewire() -> None:
        at = draw.randint(0, len(node.input))
        sources = [other.name, f"{other.name}:1", f"^{other.name}", *other.input]
        node.input[at : at + draw.randint(0, 1)] = [draw.choice(sources)]

    edits: list[Callable[[], Any]] = [
        lambda: _mutate_attribute(node, draw),
        lambda: _mutate_attribute(other, draw),
        rewire,
        lambda: node.input and node.input.pop(),
        lambda: setattr(node, "op", other.op),
    ]
    draw.choices(edits, [8, 2, 4, 1, 1])[0]()
