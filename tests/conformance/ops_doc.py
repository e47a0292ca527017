"""Writes docs/ops.md: tools/bazel run //tests/conformance:write_ops_doc"""

import os
from pathlib import Path
from typing import Any

from tests.conformance.registry import our_dtypes, our_schemas

COMMAND = "tools/bazel run //tests/conformance:write_ops_doc"

_INTRODUCTION = """\
# Ops

Stepscope has CPU kernels for these {count} ops. Their arguments, attributes and defaults are those of
TensorFlow 2.19.1. `stepscope ops` lists the ops of the daemon that you are connected to.

An argument's type is a dtype or the attribute that holds one, and `N * T` is `N` tensors. A stateful op is never folded or merged.

The columns CPU and GPU list the dtypes that each type attribute may have on that device. A kernel refuses other dtypes with
`INVALID_ARGUMENT`, and may refuse some combinations of those listed. A node without a GPU kernel for its dtypes runs on the CPU.
Handles and lists (`resource` and `variant`) are not listed.

| word | stands for |
| --- | --- |
{groups}

`{command}` generates this page. It finds the CPU's dtypes by running each op with each dtype, and the
GPU's by asking placement. An op marked † needs an input that the generator cannot invent, such as a queue, a function or a file. Its
row lists the dtypes for which its kernel can be created, and that input may narrow them further.
`//tests/conformance:conformance_test` compares each op's schema, results and error codes with TensorFlow's.

| op | CPU | GPU | inputs | outputs | attributes |
| --- | --- | --- | --- | --- | --- |
"""

# Each group may use the names of earlier groups.
_GROUPS = {
    "floats": ["float16", "bfloat16", "float32", "float64"],
    "signed": ["int8", "int16", "int32", "int64"],
    "unsigned": ["uint8", "uint16", "uint32", "uint64"],
    "complex": ["complex64", "complex128"],
    "integers": ["signed", "unsigned"],
    "numbers": ["floats", "integers", "complex"],
    "all": ["numbers", "bool", "string"],
}
_ORDER = [
    "all",
    "numbers",
    "floats",
    *_GROUPS["floats"],
    "integers",
    "signed",
    *_GROUPS["signed"],
    "unsigned",
    *_GROUPS["unsigned"],
    "complex",
    *_GROUPS["complex"],
    "bool",
    "string",
]


def _dtypes(names: list[str]) -> str:
    words = set(names)
    for group, members in _GROUPS.items():
        if words.issuperset(members):
            words = words.difference(members) | {group}
    return ", ".join(sorted(words, key=_ORDER.index))


def _device(attrs: dict[str, list[str]] | None) -> str:
    if attrs is None:
        return "no"
    return (
        "; ".join(f"`{attr}`: {_dtypes(names)}" for attr, names in attrs.items())
        or "yes"
    )


def _value(value: Any, kind: str) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_value(item, kind) for item in value)}]"
    if "float" in kind:
        return f"{value:g}"
    if "bool" in kind:
        return str(value).lower()
    return f"'{value}'" if "string" in kind else str(value)


def _attr(attr: dict[str, Any]) -> str:
    kind = attr["kind"]
    if "choices" in attr:
        text = f"{attr['name']}: {{{_value(attr['choices'], kind)[1:-1]}}}"
    else:
        text = f"{attr['name']}: {kind}"
    if "minimum" in attr:
        text += f" >= {attr['minimum']}"
    if "default" in attr:
        text += f" = {_value(attr['default'], kind)}"
    return text


def render() -> str:
    schemas, dtypes = our_schemas(), our_dtypes()
    groups = "\n".join(f"| {word} | {', '.join(of)} |" for word, of in _GROUPS.items())
    page = _INTRODUCTION.format(count=len(schemas), command=COMMAND, groups=groups)
    for name, schema in sorted(schemas.items()):
        lists = [schema["inputs"], schema["outputs"], map(_attr, schema["attrs"])]
        cells = [", ".join(f"`{item}`" for item in items) for items in lists]
        label = f"{name} (stateful)" if schema["stateful"] else name
        assert dtypes[name]["CPU"] is not None, f"dtype_probe.cc cannot make a {name}"
        if dtypes[name]["CPU"] and not dtypes[name]["was_run"]:
            label += " †"
        devices = [_device(dtypes[name][device]) for device in ("CPU", "GPU")]
        page += f"| {' | '.join([label, *devices, *cells])} |\n"
    return page


if __name__ == "__main__":
    path = Path(os.environ["BUILD_WORKSPACE_DIRECTORY"]) / "docs" / "ops.md"
    path.write_text(render(), encoding="utf-8")
    print(f"wrote {path}")
