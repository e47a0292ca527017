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
    if SANITIZED and scenario.kind in {"missed_fusion", "unfused_nodes"}:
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


def test_without_a_finding_it_says_what_was_checked(daemon, tmp_path):
    flags = Setup(lambda: -scenarios.tf.placeholder("float32", [4])).flags(tmp_path)
    report = daemon.cli("profile", *flags).stdout
    assert "No finding on input, gaps" in report
    assert "bound by the fixed costs of its calls" in report


def test_weights_are_not_tensors_that_wait(daemon, tmp_path):
    def tied():
        weights = scenarios.tf.Variable(scenarios.tf.ones([2048, 256]))
        x = scenarios.tf.placeholder("float32", [256, 2048], "x") @ weights
        for _ in range(60):
            x = scenarios.tf.nn.softmax(scenarios.tf.transpose(x))
        y = scenarios.tf.matmul(x[:1], weights, transpose_b=True)
        scenarios.tf.global_variables_initializer()
        return y

    flags = Setup(tied, words=["--init", "init", "--fetch", "y"]).flags(tmp_path)
    run = ask(daemon, "profile", *flags, "--steps", 3)
    assert finding_of(run, "held_across_peak") is None


def test_lower_precision_is_tried_on_the_gpu(gpu_daemon, tmp_path):
    flags = Setup(lambda: scenarios.chain(2)).flags(tmp_path)
    run = ask(gpu_daemon, "profile", *flags, "--steps", 1)
    finding = finding_of(run, "lower_precision")
    moved = float(finding["remedy"].split("moved by ")[1].split()[0])
    tested = ask(
        gpu_daemon, "compare", run["run_id"], *change_flags(finding), "--budget", 0.01
    )
    assert 1e-5 < moved < 5e-3
    assert tested["outputs"]["difference"] == pytest.approx(moved, rel=0.1)


def test_winograds_method_counts_the_work_that_it_does(daemon, tmp_path):
    def convolution():
        filters = scenarios.np.random.default_rng(0).normal(size=[3, 3, 64, 64])
        x = scenarios.tf.placeholder("float32", [3, 56, 56, 64], "x")
        return scenarios.tf.nn.conv2d(x, filters.astype("float32"), 1, "SAME")

    def flops(*settings):
        flags = Setup(convolution, settings).flags(tmp_path)
        return ask(daemon, "profile", *flags, "--steps", 2)["nodes"][0]["flops"]

    direct = 3 * 2 * 56 * 56 * 9 * 64 * 64
    assert flops("stepscope.disable_tiled_kernels=true") == direct
    assert direct / 4 <= flops() < direct / 2
