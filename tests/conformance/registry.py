"""Our op registry, as print_registry gives it."""

import json
import subprocess
from typing import Any

Schema = dict[str, Any]


def _printed(*flags: str) -> dict[str, Schema]:
    # Bazel starts tests and programs at the root of their runfiles.
    program = "tests/conformance/print_registry"
    # Probing the ops that print fills the standard error.
    result = subprocess.run([program, *flags], capture_output=True, check=False)
    assert result.returncode == 0, result.stderr[-2000:]
    ops: dict[str, Schema] = json.loads(result.stdout)
    return ops


def our_schemas() -> dict[str, Schema]:
    return _printed()


def our_dtypes() -> dict[str, Schema]:
    """For each op, what dtype_probe.h finds: "CPU", "GPU" and "was_run"."""
    return _printed("--dtypes")
