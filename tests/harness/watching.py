"""What a daemon holds, as seen from outside."""

import json
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tests.harness.daemon import Daemon


def status(daemon: Daemon) -> Any:
    return json.loads(daemon.cli("daemon", "status", "--json").stdout)


def resident_mib(daemon: Daemon) -> float:
    text = Path(f"/proc/{daemon.process.pid}/status").read_text()
    found = re.search(r"VmRSS:\s*(\d+)", text)
    assert found
    return int(found[1]) / 1024


def eventually(holds: Callable[[], object]) -> bool:
    """For what a peer does after it has answered."""
    deadline = time.monotonic() + 60
    while not holds():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True
