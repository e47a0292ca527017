"""Measures how far verdicts, advice, predictions and tuning can be trusted."""

import argparse
import collections
import contextlib
import functools
import itertools
import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tests.corpus.case import Case
from tests.harness.daemon import SIMULATED_GPU, Argument, Daemon, built_file
from tests.tuning import jobs, scenarios
from tests.tuning.scenarios import INTER, INTRA, ONE_THREAD, REWRITE, Setup, ask

_MODELS = ["kws-ds-cnn", "hey-snips", "mtcnn", "keras-lstm", "glassy-gnn"]
_OPTIMIZER = "graph_options.optimizer_options"
_POOR = [
    f"{INTRA}=16",
    f"{INTER}=8",
    f"{REWRITE}.remapping=OFF",
    f"{_OPTIMIZER}.opt_level=L0",
    f"{_OPTIMIZER}.global_jit_level=OFF",
]
_GRID = [
    [f"{INTRA}=1", f"{INTRA}=2"],
    [f"{INTER}=0", f"{INTER}=1", f"{INTER}=2"],
    ["", "experimental.disable_thread_spinning=true"],
    ["", "stepscope.disable_tiled_kernels=true"],
    ["", f"{REWRITE}.remapping=OFF"],
    ["", f"{_OPTIMIZER}.global_jit_level=OFF"],
]
_FINALISTS = 5

# Busy for a random while and then idle, so that its load comes and goes.
_LOAD = """
import random, time
while True:
    end = time.perf_counter() + random.expovariate(5)
    while time.perf_counter() < end: pass
    time.sleep(random.expovariate(10))
"""


@contextlib.contextmanager
def _background_load(processes: int) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for _ in range(processes):
            load = subprocess.Popen([sys.executable, "-c", _LOAD])
            stack.enter_context(load)
            stack.callback(load.kill)
        yield


def _profile(daemon: Daemon, *flags: Argument, steps: int = 50) -> Any:
    return ask(daemon, "profile", *flags, "--steps", steps)


def _race(daemon: Daemon, first: int, second: int, seconds: float = 3) -> Any:
    return ask(daemon, "compare", first, second, "--rerun", "--budget", seconds)


def _interval(step_ms: Any) -> str:
    return "{change:+.1%} ({low:+.1%} to {high:+.1%})".format(**step_ms)


def _verdicts(daemon: Daemon, folder: Path, tries: int) -> None:
    """The slower graph has 11 layers for 10."""
    usual, slower = _chains(folder, 10, 11)
    for processes, (name, other) in itertools.product(
        (2, 0), (("10% more work", slower), ("itself", usual))
    ):
        interleaved = collections.Counter[str]()
        with _background_load(processes):
            for _ in range(tries):
                runs = [_profile(daemon, *each)["run_id"] for each in (usual, other)]
                interleaved[_race(daemon, runs[0], runs[1], 2.5)["verdict"]] += 1
        print(f"{name}, {processes} busy processes: {dict(interleaved)}", flush=True)


def _chains(folder: Path, *layers: int) -> list[list[Argument]]:
    return [Setup(functools.partial(scenarios.chain, n)).flags(folder) for n in layers]


def _apart(daemon: Daemon, folder: Path, tries: int) -> None:
    """All first runs are made before the second ones, perhaps under another load."""
    usual, tripled = _chains(folder, 2, 6)
    one_thread = [*usual, "--set", *ONE_THREAD]
    example: list[Argument] = [built_file("examples/example.pb")]
    pairs = {
        "a chain and itself": (usual, usual),
        "the same on one thread": (one_thread, one_thread),
        "the example and itself": (example, example),
        "three times the work": (usual, tripled),
    }
    for loads, (name, pair) in itertools.product(
        ((0, 0), (0, 2), (2, 2)), pairs.items()
    ):
        sides = []
        for processes, flags in zip(loads, pair, strict=True):
            with _background_load(processes):
                sides.append([_profile(daemon, *flags)["run_id"] for _ in range(tries)])
        verdicts = collections.Counter(
            ask(daemon, "compare", *runs)["verdict"]
            for runs in zip(*sides, strict=True)
        )
        print(f"{name}, {loads} busy processes: {dict(verdicts)}", flush=True)


def _gate(daemon: Daemon, folder: Path, tries: int) -> None:
    """Counts the exit statuses of a gate at 5%, under load."""
    runs = [_profile(daemon, *flags)["run_id"] for flags in _chains(folder, 3, 4)]
    for name, other in ("itself", runs[0]), ("a third more work", runs[1]):
        words = ["compare", runs[0], other, "--fail-if-slower", 5, "--budget", 2]
        with _background_load(2):
            statuses = collections.Counter(
                daemon.cli(*words, check=False).returncode for _ in range(tries)
            )
        print(f"{name}: {dict(statuses)}", flush=True)


def _jobs(daemon: Daemon, folder: Path) -> None:
    """Times each job in TensorFlow, without the profiler, before and after the advice."""

    def seconds(job: jobs.Job, *, fixed: bool) -> float:
        step = job.warm_step(fixed=fixed)
        return timeit.timeit(step, number=20)

    for job in jobs.JOBS:
        job.profile(folder / job.name, fixed=False)
        advice = ask(daemon, "import", folder / job.name)["advice"]
        is_named = bool(advice) and job.is_named_by(advice[0])
        ratios = [
            seconds(job, fixed=True) / seconds(job, fixed=False) for _ in range(3)
        ]
        print(
            f"{job.name:24}{job.kind:16}{'first' if is_named else 'MISSED':8}"
            f"time {statistics.median(ratios) - 1:+.1%}"
            f" ({min(ratios) - 1:+.1%} to {max(ratios) - 1:+.1%})",
            flush=True,
        )


def _advice(daemon: Daemon, folder: Path) -> None:
    with Daemon(SIMULATED_GPU) as gpu_daemon:
        for scenario in scenarios.SCENARIOS:
            used = gpu_daemon if scenario.needs_gpu else daemon
            run = _profile(used, *scenario.provoking.flags(folder), steps=20)
            finding = scenarios.finding_of(run, scenario.kind)
            if changes := scenarios.change_flags(finding):
                result = ask(used, "compare", run["run_id"], *changes, "--budget", 3)
            else:
                calm = _profile(used, *scenario.calm.flags(folder), steps=20)
                result = _race(used, run["run_id"], calm["run_id"])
            peaks = result["peak_bytes"]
            # A larger batch is to make each example cheaper, and not the step.
            if scenario.kind == "small_batch":
                for key in "change", "low", "high":
                    step_ms = result["step_ms"]
                    step_ms[key] = (1 + step_ms[key]) / scenarios.LARGE_BATCH - 1
            print(
                f"{scenario.kind:24}{'config' if changes else 'graph':8}"
                f"finding {1 + run['advice'].index(finding)}  "
                f"time {_interval(result['step_ms']):32}"
                f"memory {peaks['second'] / peaks['first'] - 1:+.0%}",
                flush=True,
            )
    feed = functools.partial(scenarios.feed_batches, daemon, scenarios.CHANGING_SIZES)
    ratios = [feed(specialise=False)[1] / feed()[1] for _ in range(9)]
    print(
        f"{'replanning':24}{'config':8}time {statistics.median(ratios) - 1:+.1%}"
        f" ({min(ratios) - 1:+.1%} to {max(ratios) - 1:+.1%})"
    )


def _predictions(daemon: Daemon, models: dict[str, Sequence[Argument]]) -> None:
    """A prediction's error is relative to the interleaved measurement."""

    def report(name: str, tested: Any, *question: Argument) -> None:
        answer = ask(daemon, "whatif", tested["first_run_id"], *question)
        predicted, real = (
            answer["predictions"][0]["change"],
            tested["step_ms"]["change"],
        )
        print(
            f"{name:12}{question[1]!s:16} predicted {predicted:+.1%}, measured"
            f" {real:+.1%}, error {(1 + predicted) / (1 + real) - 1:+.1%}",
            flush=True,
        )

    untiled = "stepscope.disable_tiled_kernels"
    for name, flags in models.items():
        run = _profile(daemon, *flags, "--set", *ONE_THREAD, steps=10)["run_id"]
        tested = ask(daemon, "compare", run, "--set", f"{INTER}=2", "--budget", 3)
        report(name, tested, "--threads", 2)

        settings = [f"{INTRA}=1", f"{INTER}=2", f"{untiled}=true"]
        run = _profile(daemon, *flags, "--set", *settings, steps=10)["run_id"]
        tested = ask(daemon, "compare", run, "--unset", untiled, "--budget", 3)
        op = next(o for o in tested["ops"] if o["name"] in {"Conv2D", "MatMul"})
        factor = op["first_us"] / op["second_us"]
        report(name, tested, "--faster", f"{op['name']}={factor:.2f}")


def _tuning(
    daemon: Daemon, folder: Path, models: dict[str, Sequence[Argument]]
) -> None:
    """The grid is screened, and its fastest points then race the tuned config."""
    for name, flags in models.items():
        config = folder / "tuned.pbtxt"
        result = ask(daemon, "tune", *flags, "--set", *_POOR, "--out", config)
        tuned = _profile(daemon, *flags, "--config", config, steps=1)["run_id"]
        grid = [
            _profile(daemon, *flags, "--set", *filter(None, point), steps=10)
            for point in itertools.product(*_GRID)
        ]
        grid.sort(key=lambda run: run["step_ms"]["min"])
        behind = max(
            (
                _race(daemon, run["run_id"], tuned)["step_ms"]
                for run in grid[:_FINALISTS]
            ),
            key=lambda step_ms: step_ms["change"],
        )
        gain = _interval(result["confirmation"]) if result["improved"] else "none"
        print(
            f"{name:12} {len(result['trials'])} trials, against the start {gain},"
            f" against the grid's best {_interval(behind)}\n "
            f" {result['trials'][result['best']]['changes']}",
            flush=True,
        )


def main() -> None:
    parts = ["verdicts", "apart", "gate", "advice", "jobs", "predictions", "tuning"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--models", type=Path, help="the published models' folder")
    parser.add_argument("--tries", type=int, default=100)
    arguments = parser.parse_args()
    models: dict[str, Sequence[Argument]] = {}
    for name in _MODELS if arguments.models else []:
        case = Case(arguments.models / name)
        models[name] = [case.model, *case.flags()]
    with (
        tempfile.TemporaryDirectory() as scratch,
        scenarios.two_cores(),
        Daemon(listen=True) as daemon,
    ):
        if "verdicts" in arguments.only:
            _verdicts(daemon, Path(scratch), arguments.tries)
        if "apart" in arguments.only:
            _apart(daemon, Path(scratch), arguments.tries)
        if "gate" in arguments.only:
            _gate(daemon, Path(scratch), arguments.tries)
        if "advice" in arguments.only:
            _advice(daemon, Path(scratch))
        if "jobs" in arguments.only:
            _jobs(daemon, Path(scratch))
        if "predictions" in arguments.only:
            example = built_file("examples/example.pb")
            _predictions(daemon, {"example": [example], **models})
        if "tuning" in arguments.only:
            _tuning(daemon, Path(scratch), models)


if __name__ == "__main__":
    main()
