"""A TensorFlow session in a process of its own, which times its steps.

TensorFlow reads its oneDNN switch and sizes its thread pools once per process,
so configurations that are to be compared cannot share one.
"""

import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from tests.keras_models.weights import Floats
from tools.bench.workloads import Workload

# In a worker: the open session, and what it runs.
_current: tuple[Any, Workload] | None = None


def _choose_kernels(use_onednn: bool) -> None:
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = str(int(use_onednn))


def _step() -> tuple[Floats, float]:
    assert _current is not None
    session, workload = _current
    start = time.perf_counter()
    output = session.run(workload.fetch, {workload.feed: workload.image})
    return output, (time.perf_counter() - start) * 1000


def _load(workload: Workload, target: str) -> Floats:
    import tensorflow.compat.v1 as tf

    global _current
    if _current is not None:
        _current[0].close()
    with tf.Graph().as_default() as graph:
        graph_def = tf.GraphDef.FromString(workload.graph_file.read_bytes())
        tf.import_graph_def(graph_def, name="")
    _current = tf.Session(target, graph), workload
    return _step()[0]


def _time_steps(count: int) -> list[float]:
    return [_step()[1] for _ in range(count)]


class Contestant:
    """Runs in process, or as the client of the server at `target`."""

    def __init__(self, name: str, *, target: str = "", onednn: bool = True) -> None:
        self.name = name
        self._target = target
        self._worker = ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn"), _choose_kernels, (onednn,)
        )

    def load(self, workload: Workload) -> Floats:
        """Opens a session, and returns the output of its first step."""
        return self._worker.submit(_load, workload, self._target).result()

    def time_steps(self, count: int) -> list[float]:
        """Returns the milliseconds of each step."""
        return self._worker.submit(_time_steps, count).result()

    def close(self) -> None:
        self._worker.shutdown()
