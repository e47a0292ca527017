"""A stock TensorFlow server in a process of its own, listening on loopback only."""

import contextlib
import json
import os
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

_PRELOAD = Path("tests/harness/libloopback_bind.so").resolve()
_SERVE = """
import json, sys, tensorflow as tf
cluster, job, task = json.loads(sys.argv[1])
tf.distribute.Server(cluster, job, task, protocol="grpc")
print("listening", flush=True)
sys.stdin.read()
"""


def free_addresses(count: int) -> list[str]:
    with contextlib.ExitStack() as stack:
        probes = [stack.enter_context(socket.socket()) for _ in range(count)]
        for probe in probes:
            probe.bind(("127.0.0.1", 0))
        return [f"127.0.0.1:{probe.getsockname()[1]}" for probe in probes]


def free_address() -> str:
    return free_addresses(1)[0]


def loopback_environment() -> dict[str, str]:
    """For a process that opens a TensorFlow server, as an eager client does too."""
    # The loader only warns of a library that is missing.
    if not _PRELOAD.is_file():
        raise FileNotFoundError(_PRELOAD)
    return {"LD_PRELOAD": str(_PRELOAD), "no_grpc_proxy": "127.0.0.1,localhost"}


@contextlib.contextmanager
def stock_task(
    cluster: Mapping[str, Sequence[str]], job: str, task: int
) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(
        [sys.executable, "-c", _SERVE, json.dumps([cluster, job, task])],
        env=os.environ | loopback_environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        try:
            if not (process.stdout and process.stdout.readline()):
                raise RuntimeError("the TensorFlow server did not start")
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def stock_server() -> Iterator[str]:
    """Yields the server's grpc:// address."""
    address = free_address()
    with stock_task({"local": [address]}, "local", 0):
        yield f"grpc://{address}"
