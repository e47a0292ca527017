"""Small GraphDefs in text form, so that these tests need no TensorFlow."""

import json


def node(name: str, op: str, *inputs: str, **attrs: str) -> str:
    """Each of `attrs` is the text of an AttrValue, such as "type: DT_FLOAT"."""
    lines = [f"name: {json.dumps(name)}", f"op: {json.dumps(op)}"]
    lines += [f"input: {json.dumps(source)}" for source in inputs]
    lines += [f'attr {{ key: "{k}" value {{ {v} }} }}' for k, v in attrs.items()]
    return "node {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def placeholder(
    name: str, dtype: str = "DT_FLOAT", shape: list[int] | None = None
) -> str:
    attrs = {"dtype": f"type: {dtype}"}
    if shape is not None:
        dims = " ".join(f"dim {{ size: {size} }}" for size in shape)
        attrs["shape"] = f"shape {{ {dims} }}"
    return node(name, "Placeholder", **attrs)


def float_node(name: str, op: str, *inputs: str) -> str:
    return node(name, op, *inputs, T="type: DT_FLOAT")


def identity(dtype: str) -> str:
    """y = x, of any shape."""
    return placeholder("x", dtype) + node("y", "Identity", "x", T=f"type: {dtype}")


# product = x @ w, and squashed = tanh(product).
LAYER = (
    placeholder("x", shape=[-1, 3])
    + placeholder("w", shape=[3, 2])
    + float_node("product", "MatMul", "x", "w")
    + float_node("squashed", "Tanh", "product")
)
