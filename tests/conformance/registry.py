"""Our op registry, as print_registry gives it."""

import json
import subprocess
from typing import Any

Schema = dict[str, Any]


def our_schemas() -> dict[str, Schema]:
    # Bazel starts tests and programs at the root of their runfiles.
    program = "tests/conformance/print_registry"
    schemas: dict[str, Schema] = json.loads(subprocess.check_output([program]))
    return schemas
