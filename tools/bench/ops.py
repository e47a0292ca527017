"""Times each op that has conformance cases against TensorFlow, in each dtype.

Both runtimes report a kernel's time in their own traces, so feeding and fetching
do not count. They take turns, and each time is a median. The worst ratios come
first.
"""

import argparse
import contextlib
import json
import multiprocessing
import os
import re
import statistics
from collections.abc import Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from tests.conformance.case import Case, Draw
from tests.conformance.catalogue import CASES
from tests.conformance.differential import OpGraph
from tests.harness.daemon import Daemon
from tools.bench import op_sizes

_SIZES = {"small": 1 << 11, "large": 1 << 18}
# A large case that takes both runtimes less than this does no real work.
_LEAST_MICROS = 15
_TRIED_CASES = 4
_TRACE = tf.RunOptions(trace_level=tf.RunOptions.SOFTWARE_TRACE)


@dataclass(frozen=True)
class Row:
    op: str
    dtype: str
    size: str
    shapes: str
    ours: float
    theirs: float

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs


class Contest:
    """One op's graph, open in a session of each runtime."""

    def __init__(self, op: str, target: str, stack: contextlib.ExitStack) -> None:
        self._graph = OpGraph(op)
        threads = len(os.sched_getaffinity(0))
        config = tf.ConfigProto(
            intra_op_parallelism_threads=threads, inter_op_parallelism_threads=1
        )
        config.graph_options.place_pruned_graph = True
        self._sessions = [
            stack.enter_context(
                contextlib.closing(tf.Session(at, self._graph.graph, config))
            )
            for at in (target, "")
        ]

    def judge(self, case: Case) -> int | None:
        """Asks the daemon, since TensorFlow takes some invalid shapes, or crashes."""
        try:
            outcome = self._graph.run(self._sessions[0], case)
        except (TypeError, ValueError):
            return None
        return None if isinstance(outcome, Exception) else sum(x.size for x in outcome)

    def _micros(self, session: Any, case: Case) -> float:
        node, _ = self._graph.add(case)
        metadata = tf.RunMetadata()
        # An output that is fetched cannot be pruned, and its size is not timed.
        feeds = dict(zip(node.inputs, case.inputs, strict=True))
        session.run(node.outputs or node, feeds, _TRACE, metadata)
        nanos = [
            each.op_end_rel_nanos - each.op_start_rel_nanos
            for device in metadata.step_stats.dev_stats
            for each in device.node_stats
            if each.node_name.partition("/")[0] == node.name
        ]
        return float(max(sum(nanos), 1) / 1000)

    def time(self, case: Case, rounds: int) -> list[float]:
        """Returns our microseconds and TensorFlow's. The first two rounds warm up."""
        turns = [
            [self._micros(session, case) for session in self._sessions]
            for _ in range(rounds + 2)
        ]
        return [statistics.median(times) for times in zip(*turns[2:], strict=True)]


def _cases_by_dtype(op: str, seed: int) -> dict[Any, list[Case]]:
    """The dtype is that of the first input that has the most elements."""
    by_dtype: dict[Any, list[Case]] = {}
    for case in CASES[op](Draw(f"{op}{seed}")):
        if case.stand_in is None and case.own_feed is None and op_sizes.elements(case):
            dtype = max(case.inputs, key=lambda x: x.size).dtype
            by_dtype.setdefault(dtype, []).append(case)
    return by_dtype


def _sized(
    op: str, dtype: Any, cases: list[Case], size: int, contest: Contest, seed: int
) -> Case | None:
    if make := op_sizes.MADE_BY_HAND.get(op):
        case = make(np.random.default_rng(seed), size, dtype.type)
        return case if contest.judge(case) is not None else None
    valid = (
        case
        for case in cases
        if min(x.size for x in case.inputs) and contest.judge(case)
    )
    for _, case in zip(range(_TRIED_CASES), valid, strict=False):
        if grown := op_sizes.grow(case, size, contest.judge, seed):
            return grown
    return None


def _rows(op: str, target: str, flags: argparse.Namespace) -> Iterator[Row]:
    with contextlib.ExitStack() as stack:
        contest = Contest(op, target, stack)
        for dtype, cases in _cases_by_dtype(op, flags.seed).items():
            if flags.dtypes and dtype.name not in flags.dtypes:
                continue
            for name in flags.sizes:
                case = _sized(op, dtype, cases, _SIZES[name], contest, flags.seed)
                if case is None:
                    continue
                try:
                    ours, theirs = contest.time(case, flags.rounds)
                except tf.errors.OpError:
                    # TensorFlow lacks the dtype.
                    break
                if name == "large" and max(ours, theirs) < _LEAST_MICROS:
                    break
                shapes = " ".join(str(list(x.shape)) for x in case.inputs)
                yield Row(op, dtype.name, name, shapes, ours, theirs)


def _listed_rows(op: str, target: str, flags: argparse.Namespace) -> list[Row]:
    return list(_rows(op, target, flags))


def _all_rows(ops: list[str], target: str, flags: argparse.Namespace) -> Iterator[Row]:
    """TensorFlow runs in a worker, which is replaced if it crashes."""
    waiting = ops[::-1]
    while waiting:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
            try:
                while waiting:
                    op = waiting.pop()
                    yield from worker.submit(_listed_rows, op, target, flags).result()
            except BrokenProcessPool:
                print(f"TensorFlow crashed in {op}", flush=True)


def _parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", default=".*", help="a regular expression for the names of the ops")
    add("--dtypes", nargs="+", default=[], help="by default, each that the op has")
    add("--sizes", nargs="+", choices=_SIZES, default=["large", "small"])
    add("--seed", type=int, default=1, help="decides the shapes and the values")
    add("--rounds", type=int, default=5)
    add("--rows", type=int, default=60, help="how many of the worst to print")
    add("--json", default=os.devnull, help="a file for all rows, one to a line")
    return parser.parse_args()


def main() -> None:
    flags = _parse_flags()
    ops = [op for op in CASES if re.fullmatch(flags.only, op)]
    with Daemon(listen=True) as daemon, Path(flags.json).open("w") as log:
        rows = []
        for row in _all_rows(ops, daemon.target, flags):
            rows.append(row)
            print(json.dumps(vars(row)), file=log, flush=True)
    rows.sort(key=lambda row: -row.ratio)
    for row in rows[: flags.rows]:
        print(
            f"{row.ratio:6.2f} x {row.ours:9.1f} against {row.theirs:9.1f} µs"
            f"  {row.op} {row.dtype} {row.shapes}"
        )
    for size in flags.sizes:
        if ratios := [row.ratio for row in rows if row.size == size]:
            print(
                f"{len(ratios)} {size} cases: a geometric mean of"
                f" {statistics.geometric_mean(ratios):.2f} x, and"
                f" {sum(ratio > 1.2 for ratio in ratios)} above 1.2 x"
            )
    print(f"{len(ops) - len({row.op for row in rows})} of {len(ops)} ops have no row")


if __name__ == "__main__":
    main()
