"""For each kind of advice, a graph and settings that call for it, and a pair that do not."""

import contextlib
import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from tests.harness.daemon import Argument, Daemon

INTRA, INTER = "intra_op_parallelism_threads", "inter_op_parallelism_threads"
ONE_THREAD = (f"{INTRA}=1", f"{INTER}=1")
REWRITE = "graph_options.rewrite_options"
LARGE_BATCH = 32

Build = Callable[[], Any]


def _weights(*shape: int, seed: int = 0, dtype: type = np.float32) -> Any:
    values = np.random.default_rng(seed).normal(size=shape) / np.sqrt(shape[0])
    return tf.constant(values.astype(dtype))


def _input(*shape: int | None, dtype: Any = tf.float32) -> Any:
    return tf.placeholder(dtype, shape, name="x")


def _layers(x: Any, count: int, seed: int = 0) -> Any:
    for i in range(count):
        size, dtype = x.shape[1], x.dtype.as_numpy_dtype
        x = x @ _weights(size, size, seed=seed + i, dtype=dtype)
    return x


def chain(layers: int = 6, dtype: Any = tf.float32) -> Any:
    return _layers(_input(256, 256, dtype=dtype), layers)


def _branches() -> Any:
    x = _input(256, 256)
    return tf.add_n([_layers(x, 3, seed=10 * i) for i in range(4)])


def _thin_layers(*, logs_sums: bool = False) -> Any:
    x = _input(8192, 16)
    samples = []
    for i in range(8):
        sums = x @ _weights(16, 16, seed=i)
        if logs_sums:
            samples.append(sums[:1])
        x = tf.nn.relu(tf.nn.bias_add(sums, _weights(16)))
    return tf.concat([x[:1], *samples], 0) if logs_sums else x


def _wide_layers() -> Any:
    return _layers(_input(None, 2048), 2)


def _table(side: int) -> Any:
    axis = tf.range(side, dtype=tf.float32)
    table = tf.tanh(axis[:, None] - axis[None, :])
    return _input(1, side) @ table


def _used_early_and_late(gap: int) -> Any:
    # Tiling a single row would be a broadcast, which needs no tensor.
    x = _input(2, 1024)
    early = tf.reduce_sum(tf.tile(x, [512, 1]), 0, keepdims=True)
    middle = tf.tile(early, [1024, 1])
    for _ in range(gap):
        middle = tf.nn.softmax(tf.transpose(middle))
    late = tf.tile(x, [512, 1]) if gap else x
    return tf.reduce_max(middle) * late


def _between_joins(op: Callable[[Any], Any], device: str = "") -> Any:
    """Joining is the op whose cost on the simulated GPU is nearest a real one's."""
    x = _input(512, 1024)
    for _ in range(3):
        x = tf.concat([x, tf.ones([2, x.shape[1]])], 0)
        with tf.device(device):
            x = op(x)
    return tf.concat([x, x], 0)[0, 0]


def _regroup(x: Any) -> Any:
    return tf.reshape(x, [-1, x.shape[1] // 2])


@dataclass(frozen=True)
class Setup:
    build: Build
    settings: Sequence[str] = ()
    words: Sequence[str] = ()

    def flags(self, folder: Path) -> list[Argument]:
        """Writes the graph, and gives the words that run it."""
        with tf.Graph().as_default() as graph:
            tf.identity(self.build(), name="y")
        model = folder / f"graph{len(list(folder.iterdir()))}.pb"
        model.write_bytes(graph.as_graph_def().SerializeToString())
        return [
            model,
            *self.words,
            *(["--set", *self.settings] if self.settings else []),
        ]


@dataclass(frozen=True)
class Scenario:
    """Where the advice has no config change, `calm` is what it says to do."""

    kind: str
    provoking: Setup
    calm: Setup
    needs_gpu: bool = False


SCENARIOS = [
    Scenario(
        "oversubscribed_threads",
        Setup(chain, [f"{INTRA}=32"]),
        Setup(chain, [f"{INTRA}=2"]),
    ),
    Scenario("idle_cores", Setup(chain, ONE_THREAD), Setup(chain)),
    Scenario(
        "serial_path",
        Setup(chain, [f"{INTRA}=1", f"{INTER}=2"]),
        Setup(_branches, [f"{INTRA}=1", f"{INTER}=2"]),
    ),
    Scenario("queued_branches", Setup(_branches, ONE_THREAD), Setup(chain, ONE_THREAD)),
    Scenario(
        "slow_dtype",
        Setup(lambda: chain(2, tf.float64), ONE_THREAD),
        Setup(lambda: chain(2), ONE_THREAD),
    ),
    Scenario(
        "small_batch",
        Setup(_wide_layers, words=["--shape", "x=1,2048"]),
        Setup(_wide_layers, words=["--shape", f"x={LARGE_BATCH},2048"]),
    ),
    Scenario(
        "missed_fusion",
        Setup(lambda: _thin_layers(logs_sums=True)),
        Setup(_thin_layers),
    ),
    Scenario(
        "unfused_nodes",
        Setup(_thin_layers, [f"{REWRITE}.remapping=OFF"]),
        Setup(chain, [f"{REWRITE}.remapping=OFF"]),
    ),
    Scenario(
        "unfolded_constants", Setup(lambda: _table(1664)), Setup(lambda: _table(1024))
    ),
    Scenario(
        "held_across_peak",
        Setup(lambda: _used_early_and_late(4), ONE_THREAD),
        Setup(lambda: _used_early_and_late(0), ONE_THREAD),
    ),
    Scenario(
        "ineffective_options",
        Setup(chain, ["graph_options.enable_recv_scheduling=true"]),
        Setup(chain, ONE_THREAD),
    ),
    Scenario(
        "cpu_fallback",
        Setup(lambda: _between_joins(tf.math.lgamma)),
        Setup(lambda: _between_joins(_regroup)),
        needs_gpu=True,
    ),
    Scenario(
        "device_ping_pong",
        Setup(lambda: _between_joins(_regroup, "/cpu:0")),
        Setup(lambda: _between_joins(_regroup)),
        needs_gpu=True,
    ),
    Scenario(
        "transfer_bound",
        Setup(lambda: tf.gather(_input(8192, 1024), [1, 3])),
        Setup(lambda: _layers(_input(16, 256), 2)),
        needs_gpu=True,
    ),
]


@contextlib.contextmanager
def two_cores() -> Iterator[None]:
    """Holds the daemons that start meanwhile to the cores that the scenarios assume."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:2])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def ask(daemon: Daemon, *words: Argument) -> Any:
    return json.loads(daemon.cli(*words, "--json").stdout)


def finding_of(run: Any, kind: str) -> Any:
    return next((each for each in run["advice"] if each["kind"] == kind), None)


def change_flags(finding: Any) -> list[str]:
    flags = []
    for change in finding["changes"]:
        if change["value"] is None:
            flags += ["--unset", change["field"]]
        else:
            flags += ["--set", f"{change['field']}={change['value']}"]
    return flags


def feed_batches(
    daemon: Daemon, sizes: Sequence[int], *, specialise: bool = True
) -> tuple[Any, float]:
    """Runs a client's steps. Gives the last as a stored run, and the others' seconds."""
    config = tf.ConfigProto()
    if not specialise:
        switches = config.graph_options.rewrite_options.custom_optimizers.add()
        switches.name = "stepscope"
        switches.parameter_map["disable_shape_specialisation"].b = True
    with tf.Graph().as_default():
        x = _input(None, 16)
        y = _layers(x, 200)
        with tf.Session(daemon.target, config=config) as session:
            session.run(y, {x: np.ones([sizes[0], 16])})
            start = time.perf_counter()
            for size in sizes[1:]:
                session.run(y, {x: np.ones([size, 16])})
            seconds = time.perf_counter() - start
            traced = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)
            session.run(y, {x: np.ones([sizes[-1], 16])}, traced, tf.RunMetadata())
    return ask(daemon, "show", ask(daemon, "runs")[0]["run_id"]), seconds


CHANGING_SIZES = [1, 1, 1, *[2] * 18, 3, 4]
