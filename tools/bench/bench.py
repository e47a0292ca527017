"""Times Stepscope against in-process TensorFlow on the same frozen graphs.

Every contestant is the same Python call, Session.run, so Stepscope's figure
includes a gRPC round trip that TensorFlow's does not. All use every core and
float32. They take turns, so that a noisy moment hits them alike.
"""

import argparse
import json
import statistics
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from tests.harness.daemon import Daemon
from tests.keras_models.weights import check_outputs
from tools.bench import workloads
from tools.bench.contestant import Contestant

# Thrown away at the start of each turn, while caches fill and the last
# contestant's threads stop spinning.
_WARM_UP_STEPS = 3


def _median_of_turn(contestant: Contestant, steps: int) -> float:
    times = contestant.time_steps(_WARM_UP_STEPS + steps)
    return statistics.median(times[_WARM_UP_STEPS:])


def _race(
    workload: workloads.Workload,
    ours: Contestant,
    peers: list[Contestant],
    rounds: int,
    steps: int,
) -> None:
    output = ours.load(workload)
    difference = max(check_outputs(output, p.load(workload)) for p in peers)
    everyone = [ours, *peers]
    medians: dict[Contestant, list[float]] = {each: [] for each in everyone}
    for turn in range(rounds):
        first = turn % len(everyone)
        for each in everyone[first:] + everyone[:first]:
            medians[each].append(_median_of_turn(each, steps))

    print(f"\n{workload.name} (outputs agree to {difference:.0e})")
    print(f"  {ours.name:24}{statistics.median(medians[ours]):8.2f} ms")
    for peer in peers:
        ratios = [a / b for a, b in zip(medians[ours], medians[peer], strict=True)]
        print(
            f"  {peer.name:24}{statistics.median(medians[peer]):8.2f} ms"
            f"   Stepscope takes {statistics.median(ratios):.2f} x"
            f" ({min(ratios):.2f} to {max(ratios):.2f} over the rounds)",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = list(workloads.APPLICATIONS)
    parser.add_argument("--only", choices=names, help="run just this workload")
    parser.add_argument("--rounds", type=int, default=9, help="turns of each")
    parser.add_argument("--steps", type=int, default=15, help="timed steps a turn")
    parser.add_argument("--keep", type=Path, help="leave the graphs in this folder")
    flags = parser.parse_args()

    with ExitStack() as stack:
        folder = flags.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.mkdir(parents=True, exist_ok=True)
        daemon = stack.enter_context(Daemon(listen=True))
        print(json.loads(daemon.cli("devices", "--json").stdout)[0]["description"])
        ours, *peers = (
            stack.enter_context(closing(each))
            for each in (
                Contestant("Stepscope over gRPC", target=daemon.target),
                Contestant("TensorFlow, oneDNN on"),
                Contestant("TensorFlow, oneDNN off", onednn=False),
            )
        )
        for name in [flags.only] if flags.only else names:
            _race(workloads.build(name, folder), ours, peers, flags.rounds, flags.steps)


if __name__ == "__main__":
    main()
