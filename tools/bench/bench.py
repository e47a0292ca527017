"""Races Stepscope against TensorFlow, OpenVINO and ONNX Runtime.

All compute in float32 on the same number of threads, and must agree on the outputs.
They take turns, so that a noisy moment hits them alike. A ratio is the median over
the rounds, with the lowest and the highest in brackets. The last table lists every
ratio, the worst first.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from tests.corpus.case import Case
from tests.harness.daemon import Daemon, built_file
from tests.harness.stock_server import loopback_environment, stock_server
from tools.bench import contestants, workloads
from tools.bench.contestants import Contestant, Peer, Stepscope
from tools.bench.race import TF, US, compare, race

_TWIN = "its twin"
_ENGINES = {"OpenVINO": contestants.openvino, "ONNX Runtime": contestants.onnx_runtime}
_LARGE = ["mobilenet-v2", "resnet-50", "encoder-6x384"]
_PEERS = {name: list(_ENGINES) for name in ["lstm-128x100", *_LARGE, "minilm"]}
# tf2onnx cannot convert this form of the loop.
_PEERS["lstm-128x100-lowered"] = ["OpenVINO"]
_TRACED = ["10k-small-ops", *_LARGE]
_OVER_GRPC = ["one-op", "12-mib-feed"]
_ADDED = [
    *("mobilenet-v2-batch-16", workloads.TRAINING, workloads.UNFROZEN),
    *workloads.PUBLISHED,
]
# What each is raced against besides TensorFlow, on our own runtime.
_TWINS = {workloads.UNFROZEN: workloads.FROZEN_TWIN, "int8-mlp": "mlp"}
_EVERY_WAY = ["mlp", "cnn", "decoder"]
_GROUPS = {
    "fixed": list(
        dict.fromkeys([*_OVER_GRPC, *workloads.FROZEN, *workloads.LOWERED, *_ADDED])
    ),
    "drawn": workloads.DRAWN,
    "pretrained": list(workloads.PRETRAINED),
    "ways": [f"{name}/{way}" for name in _EVERY_WAY for way in ["session", "eager"]],
}
_NAMES = [name for group in _GROUPS.values() for name in group]

# By workload and peer.
type Ratios = dict[tuple[str, str], float]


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


def _over_grpc(name: str, case: Case, flags: argparse.Namespace) -> Ratios:
    """Races a stock client on the daemon against the same client on a stock server."""
    is_eager = name.endswith("/eager")
    opener = contestants.eager if is_eager else contestants.tensorflow
    with (
        Daemon(["--allow-path", case.folder], listen=True) as daemon,
        stock_server() as stock,
        ExitStack() as stack,
    ):
        targets = {US: daemon.target, "a stock server": stock}
        if name not in _OVER_GRPC:
            targets[TF] = ""
        field: dict[str, Contestant] = {}
        for label, target in targets.items():
            where = target.removeprefix("grpc://") if is_eager else target
            peer = Peer(opener, case, flags.threads, where)
            field[label] = stack.enter_context(closing(peer))
        turns = race(field, flags.rounds, False)
    return {(name, peer): compare(turns, "step", peer) for peer in list(field)[1:]}


def _in_process(name: str, case: Case, flags: argparse.Namespace) -> Ratios:
    with ExitStack() as stack:
        field: dict[str, Contestant] = {}

        def enter(label: str, contestant: Contestant) -> None:
            field[label] = stack.enter_context(closing(contestant))

        enter(US, Stepscope(case, flags.set))
        enter(TF, Peer(contestants.tensorflow, case, flags.threads))
        for label in _PEERS.get(name, []):
            enter(label, Peer(_ENGINES[label], case, flags.threads))
        if name in _TWINS:
            twin = workloads.build(_TWINS[name], flags.keep, flags.seed)
            enter(_TWIN, Stepscope(twin, flags.set))

        turns = race(field, flags.rounds, name in _TRACED)
        ratios = {
            (name, peer): compare(turns, "step", peer) for peer in list(field)[1:]
        }
        if name in _TRACED:
            compare(turns, "traced", TF)
            compare(turns, "first", TF)
            ours, theirs = (field[each].peak_memory_mib() for each in (US, TF))
            print(
                f"  peak memory {ours:.0f} MiB against {theirs:.0f} MiB of {TF}:"
                f" {ours / theirs:.2f} x"
            )
    if name in workloads.FROZEN:
        _probe(case)
    return ratios


def _parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "--only",
        nargs="+",
        choices=[*_GROUPS, *_NAMES],
        default=_NAMES,
        metavar="WORKLOAD",
        help=f"or one of the groups {', '.join(_GROUPS)}",
    )
    add("--seed", type=int, default=1, help="decides the sizes of what is not fixed")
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
    os.environ |= loopback_environment()
    with Daemon() as daemon:
        print(json.loads(daemon.cli("devices", "--json").stdout)[0]["description"])
    names = [name for word in flags.only for name in _GROUPS.get(word, [word])]
    ratios: Ratios = {}
    with tempfile.TemporaryDirectory() as scratch:
        flags.keep = flags.keep or Path(scratch)
        for name in names:
            print(f"\n{name}", flush=True)
            is_remote = name in _OVER_GRPC or name in _GROUPS["ways"]
            if name not in workloads.PUBLISHED:
                model = name.partition("/")[0] if is_remote else name
                case = workloads.build(model, flags.keep, flags.seed)
            elif flags.models:
                case = Case(flags.models / name)
            else:
                print("  skipped: it needs --models")
                continue
            ratios |= (_over_grpc if is_remote else _in_process)(name, case, flags)
    print()
    for (name, peer), ratio in sorted(ratios.items(), key=lambda row: -row[1]):
        print(f"{ratio:6.2f} x {peer:16}{name}")
    if all((name, TF) in ratios for name in _ADDED):
        mean = statistics.geometric_mean(ratios[name, TF] for name in _ADDED)
        print(f"\nGeometric mean against {TF} of {', '.join(_ADDED)}: {mean:.2f} x")


if __name__ == "__main__":
    main()
