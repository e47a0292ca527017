"""Compares two models, and one model at several batch sizes."""

import json
from pathlib import Path

import numpy as np
import pytest
import tensorflow.compat.v1 as tf

QUICK = ["--budget", 0.01]


def write(name, compute, shape=(None, 64), feed="x"):
    with tf.Graph().as_default() as graph:
        tf.identity(compute(tf.placeholder(tf.float32, shape, feed)), "y")
    Path(name).write_bytes(graph.as_graph_def().SerializeToString())
    return name


def ask(daemon, *words):
    return json.loads(daemon.cli(*words, "--json").stdout)


@pytest.mark.parametrize(
    ("second", "agree", "words"),
    [
        (lambda x: x / (1 / 3), True, "The outputs agree"),
        (lambda x: x * 3.1, False, "The outputs differ: 'y:0' is off by 0.033"),
        (lambda x: tf.reduce_sum(x), False, "instead of float32[2,64]"),
    ],
)
def test_two_models_take_turns_and_their_outputs_are_compared(
    daemon, second, agree, words
):
    models = write("a.pb", lambda x: x + x + x), write("b.pb", second)
    flags = ["compare", *models, "--shape", "x=2,64", *QUICK]
    stored = len(ask(daemon, "runs"))
    result = ask(daemon, *flags)
    assert result["rounds"] >= 10
    assert result["outputs"]["agree"] is agree
    runs = ask(daemon, "runs")
    assert [run["model_name"] for run in runs[: len(runs) - stored]] == ["b.pb", "a.pb"]
    again = daemon.cli("compare", result["first_run_id"], result["second_run_id"])
    assert words in again.stdout or "The outputs are equal" in again.stdout


def test_random_outputs_and_other_inputs_cannot_be_compared(daemon):
    noisy = write("noisy.pb", lambda x: x + tf.random.normal([64]))
    renamed = write("a.pb", tf.tanh), write("b.pb", tf.tanh, feed="input")
    for models, words in ((noisy, noisy), "two runs"), (renamed, "different inputs"):
        outputs = ask(daemon, "compare", *models, *QUICK)["outputs"]
        assert outputs["agree"] is None
        assert words in outputs["reason"]


def test_the_gate_on_memory(daemon):
    def repeated(count):
        return lambda x: tf.reduce_max(tf.tile(x, [count, 1]), 0)

    small, large = write("a.pb", repeated(1000)), write("b.pb", repeated(1500))

    def gate(*words):
        return daemon.cli("compare", *words, *QUICK, check=False)

    assert gate(small, large, "--fail-if-larger", 60).returncode == 0
    assert gate(large, small, "--fail-if-larger", 0).returncode == 0
    failed = gate(small, large, "--fail-if-larger", "40%")
    assert failed.returncode == 1
    assert "the peak memory changed by +49" in failed.stderr
    Path("plain.json").write_text('[{"ph": "X", "name": "a", "ts": 0, "dur": 1}]')
    plain = ask(daemon, "import", "plain.json")["run_id"]
    assert gate(plain, plain, "--fail-if-larger", 10).returncode == 3


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["a.pb"], "RUN must be a number"),
        (["a.pb", 1], "RUN must be a number"),
        ([1, 2, "--fetch", "y"], "--fetch needs two models"),
    ],
)
def test_runs_and_models_do_not_mix(daemon, words, message):
    result = daemon.cli("compare", *words, check=False)
    assert result.returncode == 2
    assert message in result.stderr


def test_a_sweep_gives_a_run_for_each_batch(daemon):
    model = write("a.pb", lambda x: tf.tanh(x @ np.eye(64, dtype=np.float32)))
    batches = ask(daemon, "profile", model, "--batch", "1,8,32", "--steps", 3)[
        "batches"
    ]
    assert [each["batch_size"] for each in batches] == [1, 8, 32]
    for each in batches:
        run = ask(daemon, "show", each["run_id"])
        assert run["outputs"][0]["shape"] == [each["batch_size"], 64]
        assert each["examples_per_second"] == pytest.approx(
            1e3 * each["batch_size"] / run["step_ms"]["median"]
        )
    assert (
        batches[0]["peak_bytes"] < batches[1]["peak_bytes"] < batches[2]["peak_bytes"]
    )

    fixed = daemon.cli(
        "profile", write("b.pb", tf.tanh, [4]), "--batch", 8, check=False
    )
    assert "--batch 8: no input leaves its first dimension open" in fixed.stderr


def test_a_sweep_goes_on_after_a_batch_that_does_not_fit(daemon):
    model = write("a.pb", lambda x: tf.tanh(tf.tile(x, [1, 1 << 16])))
    flags = ["--batch", "1000000,1", "--steps", 1, "--json"]
    result = daemon.cli("profile", model, *flags, check=False)
    too_large, fitting = json.loads(result.stdout)["batches"]
    assert result.returncode == 1
    assert too_large["error"]
    assert fitting["run_id"]
