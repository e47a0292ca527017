"""Races Stepscope against TensorFlow, OpenVINO and ONNX Runtime.

All compute in float32 on the same number of threads, and must agree on the outputs.
They take turns, so that a noisy moment hits them alike. A ratio is the median over
the rounds, with the lowest and the highest in brackets.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from tests.corpus.case import Case
from tests.harness.daemon import Daemon, built_file
from tests.harness.stock_server import stock_server
from tools.bench import contestants, workloads
from tools.bench.contestants import Contestant, Figures, Peer, Stepscope

_US, _TF, _TWIN = "Stepscope", "TensorFlow", "its frozen twin"
_ENGINES = {"OpenVINO": contestants.openvino, "ONNX Runtime": contestants.onnx_runtime}
_LARGE = ["mobilenet-v2", "resnet-50", "encoder-6x384"]
_FOR_ALL_PEERS = ["lstm-128x100", *_LARGE]
_TRACED = ["10k-small-ops", *_LARGE]
_OVER_GRPC = ["one-op", "12-mib-feed"]
_ADDED = [
    *("mobilenet-v2-batch-16", workloads.TRAINING, workloads.UNFROZEN),
    *workloads.PUBLISHED,
]
_NAMES = list(dict.fromkeys([*_OVER_GRPC, *workloads.FROZEN, *_ADDED]))

# Long enough for idle threads to stop spinning.
_PAUSE_SECONDS = 0.25
_TURN_MS = 400


def _race(
    field: dict[str, Contestant], rounds: int, traces: bool
) -> dict[str, list[Figures]]:
    steps = {
        name: min(max(int(_TURN_MS / each.take_turn(5, False)["step"]), 10), 1000)
        for name, each in field.items()
    }
    names = list(field)
    turns: dict[str, list[Figures]] = {name: [] for name in names}
    for turn in range(rounds):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            time.sleep(_PAUSE_SECONDS)
            figures = field[name].take_turn(steps[name], traces and name in {_US, _TF})
            turns[name].append(figures)
    return turns


def _compare(turns: dict[str, list[Figures]], figure: str, peer: str) -> float:
    ours, theirs = ([turn[figure] for turn in turns[name]] for name in (_US, peer))
    ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
    ratio = statistics.median(ratios)
    print(
        f"  {figure:7}{statistics.median(ours):9.3f} ms against"
        f" {statistics.median(theirs):9.3f} ms of {peer:16}"
        f"{ratio:5.2f} x ({min(ratios):.2f} to {max(ratios):.2f})",
        flush=True,
    )
    return ratio


def _probe(case: Case) -> None:
    ((feed, file),), (fetch,) = case.feeds.items(), case.fetches
    program = built_file("tools/bench/step_probe")
    found = json.loads(
        subprocess.check_output([program, case.model, feed, file, fetch])
    )
    print(
        "  recording a trace: {:.3f} x ({:.3f} to {:.3f}, the quartiles)".format(
            *found["recording"]
        ),
    )
    print(f"  heap allocations in a warm step: {found['allocations']}")


def _over_grpc(case: Case, flags: argparse.Namespace) -> None:
    with Daemon(listen=True) as daemon, stock_server() as stock, ExitStack() as stack:
        field: dict[str, Contestant] = {
            name: stack.enter_context(
                closing(Peer(contestants.tensorflow, case, flags.threads, target))
            )
            for name, target in [(_US, daemon.target), ("a stock server", stock)]
        }
        _compare(_race(field, flags.rounds, False), "step", "a stock server")


def _in_process(name: str, case: Case, flags: argparse.Namespace) -> float:
    """Returns the ratio to TensorFlow."""
    with ExitStack() as stack:
        field: dict[str, Contestant] = {}

        def enter(label: str, contestant: Contestant) -> None:
            field[label] = stack.enter_context(closing(contestant))

        enter(_US, Stepscope(case, flags.set))
        enter(_TF, Peer(contestants.tensorflow, case, flags.threads))
        for label, opener in _ENGINES.items() if name in _FOR_ALL_PEERS else []:
            enter(label, Peer(opener, case, flags.threads))
        if name == workloads.UNFROZEN:
            twin = workloads.build(workloads.FROZEN_TWIN, flags.keep)
            enter(_TWIN, Stepscope(twin, flags.set))

        turns = _race(field, flags.rounds, name in _TRACED)
        ratios = {peer: _compare(turns, "step", peer) for peer in list(field)[1:]}
        if name in _TRACED:
            _compare(turns, "traced", _TF)
            _compare(turns, "first", _TF)
            ours, theirs = (field[each].peak_memory_mib() for each in (_US, _TF))
            print(
                f"  peak memory {ours:.0f} MiB against {theirs:.0f} MiB of {_TF}:"
                f" {ours / theirs:.2f} x"
            )
    if name in workloads.FROZEN:
        _probe(case)
    return ratios[_TF]


def _parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=_NAMES, default=_NAMES, metavar="WORKLOAD")
    add("--models", type=Path, help="the folder that holds the published models")
    add("--rounds", type=int, default=7, help="turns of each")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    add("--set", nargs="+", default=[], metavar="FIELD=VALUE", help="for Stepscope")
    add("--keep", type=Path, help="keep the workloads in this folder, and reuse them")
    return parser.parse_args()


def main() -> None:
    flags = _parse_flags()
    # Every process inherits this, and the daemon sizes its pools by it.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: flags.threads])
    # For the workers. TensorFlow's default depends on the processor.
    os.environ |= {"TF_ENABLE_ONEDNN_OPTS": "1", "CUDA_VISIBLE_DEVICES": "-1"}
    with Daemon() as daemon:
        print(json.loads(daemon.cli("devices", "--json").stdout)[0]["description"])
    ratios = {}
    with tempfile.TemporaryDirectory() as scratch:
        flags.keep = flags.keep or Path(scratch)
        for name in flags.only:
            print(f"\n{name}", flush=True)
            if name not in workloads.PUBLISHED:
                case = workloads.build(name, flags.keep)
            elif flags.models:
                case = Case(flags.models / name)
            else:
                print("  skipped: it needs --models")
                continue
            if name in _OVER_GRPC:
                _over_grpc(case, flags)
            else:
                ratios[name] = _in_process(name, case, flags)
    if ratios.keys() >= set(_ADDED):
        mean = statistics.geometric_mean(ratios[name] for name in _ADDED)
        print(f"\nGeometric mean against {_TF} of {', '.join(_ADDED)}: {mean:.2f} x")


if __name__ == "__main__":
    main()
