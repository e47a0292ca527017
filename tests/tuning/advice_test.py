"""Each kind of advice appears where it should, and its change makes it go."""

import os
import shlex

import pytest

from tests.harness.daemon import SANITIZED, SIMULATED_GPU, Daemon
from tests.tuning import scenarios
from tests.tuning.scenarios import Setup, ask, change_flags, finding_of

pytestmark = pytest.mark.skipif(
    len(os.sched_getaffinity(0)) < 2, reason="advice on threads needs two cores"
)


@pytest.fixture(scope="module")
def daemon():
    with scenarios.two_cores(), Daemon(listen=True) as running:
        yield running


@pytest.fixture(scope="module")
def gpu_daemon():
    with Daemon(SIMULATED_GPU) as running:
        yield running


@pytest.mark.parametrize("scenario", scenarios.SCENARIOS, ids=lambda each: each.kind)
def test_a_kind_of_advice(scenario, daemon, gpu_daemon, tmp_path):
    if SANITIZED and scenario.kind in {"below_roofline", "unfused_nodes"}:
        pytest.skip("it rests on how fast one kernel is beside another")
    if scenario.needs_gpu:
        daemon = gpu_daemon
    run = ask(daemon, "profile", *scenario.provoking.flags(tmp_path), "--steps", 9)
    finding = finding_of(run, scenario.kind)
    assert finding is not None, run["advice"]
    assert finding["evidence"]
    assert finding["nodes"] or scenario.kind == "ineffective_options"
    assert set(finding["nodes"]) <= {node["name"] for node in run["nodes"]}
    shares = [each["share"] for each in run["advice"]]
    assert shares == sorted(shares, reverse=True)

    calm = ask(daemon, "profile", *scenario.calm.flags(tmp_path), "--steps", 9)
    assert finding_of(calm, scenario.kind) is None

    if finding["changes"]:
        flags = [*change_flags(finding), "--budget", 0.01]
        tested = ask(daemon, "compare", run["run_id"], *flags)
        changed = ask(daemon, "show", tested["second_run_id"])
        assert finding_of(changed, scenario.kind) is None


def test_replanning(daemon):
    changing, _ = scenarios.feed_batches(daemon, scenarios.CHANGING_SIZES)
    finding = finding_of(changing, "replanning")
    assert "took 3 more plans" in finding["evidence"]
    assert change_flags(finding) == [
        "--set",
        "stepscope.disable_shape_specialisation=true",
    ]
    steady, _ = scenarios.feed_batches(daemon, [2] * 20)
    changed, _ = scenarios.feed_batches(
        daemon, scenarios.CHANGING_SIZES, specialise=False
    )
    assert finding_of(steady, "replanning") is None
    assert finding_of(changed, "replanning") is None


def test_the_printed_command_tests_the_advice(daemon, tmp_path):
    flags = Setup(scenarios.chain, scenarios.ONE_THREAD).flags(tmp_path)
    report = daemon.cli("profile", *flags, "--steps", 5).stdout
    command = report.split("Test it: stepscope ")[1].splitlines()[0]
    tested = ask(daemon, *shlex.split(command), "--budget", 0.01)
    assert tested["settings"] == [
        {"field": scenarios.INTRA, "first": "1", "second": "2"}
    ]


def test_nothing_to_gain(daemon, tmp_path):
    flags = Setup(lambda: -scenarios.tf.placeholder("float32", [4])).flags(tmp_path)
    assert "Nothing to gain" in daemon.cli("profile", *flags).stdout
