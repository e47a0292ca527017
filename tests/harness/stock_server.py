"""A stock TensorFlow server in a process of its own, listening on loopback only."""

import contextlib
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

_PRELOAD = Path("tests/harness/libloopback_bind.so").resolve()
_SERVE = """
import sys, tensorflow as tf
tf.distribute.Server({"local": [sys.argv[1]]}, protocol="grpc")
print("listening", flush=True)
sys.stdin.read()
"""


def free_address() -> str:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


@contextlib.contextmanager
def stock_server() -> Iterator[str]:
    """Yields the server's grpc:// address."""
    # The loader only warns of a library that is missing.
    if not _PRELOAD.is_file():
        raise FileNotFoundError(_PRELOAD)
    address = free_address()
    with subprocess.Popen(
        [sys.executable, "-c", _SERVE, address],
        env={**os.environ, "LD_PRELOAD": str(_PRELOAD)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        try:
            if not (process.stdout and process.stdout.readline()):
                raise RuntimeError("the TensorFlow server did not start")
            yield f"grpc://{address}"
        finally:
            process.kill()
