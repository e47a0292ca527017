"""Calls readers.py in its own environment."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

_ROOT = Path(__file__).absolute().parents[2]


def read_with(reader: str, *files: Path) -> Any:
    """`reader` is "firefox", or the name of one of XProf's tools."""
    python = _ROOT.parent / "readers" / "python"
    with tempfile.TemporaryDirectory() as home:
        done = subprocess.run(
            [python, _ROOT / "tests/cli/readers.py", reader, *files],
            env=os.environ | {"HOME": home},
            capture_output=True,
            text=True,
            check=False,
        )
    if done.returncode != 0:
        raise RuntimeError(f"exit status {done.returncode}: {done.stderr[-4000:]}")
    return json.loads(done.stdout)
