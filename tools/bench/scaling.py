"""Shows how time and memory grow when a job becomes ten times as large.

Each job gets a new daemon. Its time is a whole command's, and its memory is the
daemon's peak beyond what it held when it was ready.
"""

import json
import re
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from tests.cli import graphs
from tests.harness.daemon import Argument, Daemon

Job = Callable[[Path, int], list[Argument]]

_ROUNDS = 3


def _profile(folder: Path, graph: str, *flags: Argument) -> list[Argument]:
    (folder / "graph").write_text(graph)
    return ["profile", folder / "graph", "--steps", 1, *flags]


def _chain(folder: Path, size: int) -> list[Argument]:
    nodes = [graphs.float_node(f"n{i + 1}", "Sin", f"n{i}") for i in range(size)]
    return _profile(folder, graphs.placeholder("n0", shape=[4]) + "".join(nodes))


def _fan(folder: Path, size: int) -> list[Argument]:
    names = [f"n{i}" for i in range(size)]
    graph = "".join(graphs.placeholder(name, shape=[4]) for name in names)
    graph += graphs.node("y", "AddN", *names, T="type: DT_FLOAT", N=f"i: {size}")
    return _profile(folder, graph)


def _feed(folder: Path, size: int) -> list[Argument]:
    np.savez(folder / "x.npz", x=np.ones(size << 18, np.float32))
    (folder / "graph").write_text(graphs.identity("DT_FLOAT"))
    return ["run", folder / "graph", "--feed", f"x={folder}/x.npz", "--out", folder]


def _steps(folder: Path, size: int) -> list[Argument]:
    (folder / "graph").write_text(graphs.LAYER)
    return ["profile", folder / "graph", "--steps", size]


def _trace(folder: Path, size: int) -> list[Argument]:
    events = [
        {"ph": "X", "cat": "Op", "name": "Sin", "pid": 1, "tid": i % 4, "ts": 3 * i}
        | {"dur": 2, "args": {"name": f"n{i % (size // 10)}", "op": "Sin"}}
        for i in range(size)
    ]
    (folder / "trace").write_text(json.dumps(events))
    return ["import", folder / "trace"]


_JOBS: list[tuple[str, Job, int]] = [
    ("nodes in a chain", _chain, 20_000),
    ("inputs of one node", _fan, 2_000),
    ("MiB fed and fetched", _feed, 50),
    ("timed steps", _steps, 100_000),
    ("imported events", _trace, 100_000),
]


def _peak_mib(daemon: Daemon) -> float:
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def _measure(job: Job, size: int) -> tuple[float, float]:
    seconds, memory = [], []
    with tempfile.TemporaryDirectory() as folder:
        command = job(Path(folder), size)
        for _ in range(_ROUNDS):
            with Daemon() as daemon:
                idle, start = _peak_mib(daemon), time.perf_counter()
                daemon.cli(*command)
                seconds.append(time.perf_counter() - start)
                memory.append(_peak_mib(daemon) - idle)
    return statistics.median(seconds), statistics.median(memory)


def main() -> None:
    for name, job, size in _JOBS:
        seconds, memory = _measure(job, size)
        more_seconds, more_memory = _measure(job, 10 * size)
        print(
            f"{size:8,} {name:20} {seconds:6.2f} s {memory:5.0f} MiB   ten times:"
            f" {more_seconds / seconds:5.1f} x time {more_memory / memory:5.1f} x memory",
            flush=True,
        )


if __name__ == "__main__":
    main()
