"""TensorFlow's op registry, in the notation of print_registry."""

from typing import Any

import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla  # noqa: F401 (registers its ops)
from tensorflow.python.framework import op_def_registry

from tests.conformance.registry import Schema


def _shape(shape: Any) -> str:
    if shape.unknown_rank:
        return "[...]"
    return f"[{','.join('?' if d.size < 0 else str(d.size) for d in shape.dim)}]"


_READERS: dict[str, Any] = {
    "i": int,
    "f": float,
    "b": bool,
    "s": bytes.decode,
    "type": lambda number: tf.as_dtype(number).name,
    "shape": _shape,
    "tensor": lambda proto: tf.make_ndarray(proto).tolist(),
}


def _value(value: Any) -> Any:
    field = value.WhichOneof("value")
    if field != "list":
        return _READERS[field](getattr(value, field))
    return [_READERS[f.name](x) for f, items in value.list.ListFields() for x in items]


def _attr(attr: Any) -> dict[str, Any]:
    result = {"name": attr.name, "kind": attr.type}
    if attr.HasField("default_value"):
        result["default"] = _value(attr.default_value)
    if attr.has_minimum:
        result["minimum"] = attr.minimum
    if attr.allowed_values.list.s:
        result["choices"] = _value(attr.allowed_values)
    return result


def _argument(argument: Any) -> str:
    count = f"{argument.number_attr} * " if argument.number_attr else ""
    dtype = argument.type_attr or argument.type_list_attr
    dtype = dtype or tf.as_dtype(argument.type).name
    return f"{argument.name}: {count}{f'Ref({dtype})' if argument.is_ref else dtype}"


def tensorflow_schema(op: str) -> Schema:
    definition = op_def_registry.get(op)
    if definition is None:
        raise LookupError(f"TensorFlow has no op {op}; ours start with '_'")
    return {
        "inputs": [_argument(argument) for argument in definition.input_arg],
        "outputs": [_argument(argument) for argument in definition.output_arg],
        "attrs": [_attr(attr) for attr in definition.attr],
        "stateful": definition.is_stateful,
    }
