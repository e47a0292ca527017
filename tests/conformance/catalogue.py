"""Every op's cases and every whole-graph scenario, by name."""

import importlib
from pathlib import Path
from typing import Any


def _gather(pattern: str, table: str) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for path in sorted(Path(__file__).parent.glob(pattern)):
        name = f"tests.conformance.{path.parent.name}.{path.stem}"
        entries |= getattr(importlib.import_module(name), table)
    return entries


CASES = _gather("cases/*_ops.py", "CASES")
SCENARIOS = _gather("scenarios/*.py", "SCENARIOS")
