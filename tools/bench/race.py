"""Lets runtimes take turns, so that a noisy moment hits them alike."""

import statistics
import time

from tools.bench.contestants import Contestant, Figures

US, TF = "Stepscope", "TensorFlow"

# Long enough for idle threads to stop spinning.
_PAUSE_SECONDS = 0.25
_TURN_MS = 400


def race(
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
            figures = field[name].take_turn(steps[name], traces and name in {US, TF})
            turns[name].append(figures)
    return turns


def compare(turns: dict[str, list[Figures]], figure: str, peer: str) -> float:
    """Prints and returns the median ratio of Stepscope's figure to the peer's."""
    ours, theirs = ([turn[figure] for turn in turns[name]] for name in (US, peer))
    ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
    ratio = statistics.median(ratios)
    print(
        f"  {figure:7}{statistics.median(ours):9.3f} ms against"
        f" {statistics.median(theirs):9.3f} ms of {peer:16}"
        f"{ratio:5.2f} x ({min(ratios):.2f} to {max(ratios):.2f})",
        flush=True,
    )
    return ratio
