"""Writes docs/ops.md: tools/bazel run //tests/conformance:write_ops_doc"""

import os
from pathlib import Path
from typing import Any

from tests.conformance.registry import our_schemas

COMMAND = "tools/bazel run //tests/conformance:write_ops_doc"

_INTRODUCTION = """\
# Ops

Stepscope has CPU kernels for these {count} ops. Their arguments, attributes and defaults are those of
TensorFlow 2.19.1. `stepscope ops` lists the ops of the daemon that you are connected to.

An argument's type is a dtype or the attribute that holds one, and `N * T` is `N` tensors. A kernel that lacks a
dtype refuses it with `INVALID_ARGUMENT`. A stateful op is never folded or merged.

This page is generated from the op registry by `{command}`.
`//tests/conformance:conformance_test` compares each op's schema, results and error codes with TensorFlow's.

| op | inputs | outputs | attributes |
| --- | --- | --- | --- |
"""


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
    schemas = our_schemas()
    page = _INTRODUCTION.format(count=len(schemas), command=COMMAND)
    for name, schema in sorted(schemas.items()):
        lists = [schema["inputs"], schema["outputs"], map(_attr, schema["attrs"])]
        cells = [", ".join(f"`{item}`" for item in items) for items in lists]
        label = f"{name} (stateful)" if schema["stateful"] else name
        page += f"| {' | '.join([label, *cells])} |\n"
    return page


if __name__ == "__main__":
    path = Path(os.environ["BUILD_WORKSPACE_DIRECTORY"]) / "docs" / "ops.md"
    path.write_text(render(), encoding="utf-8")
    print(f"wrote {path}")
