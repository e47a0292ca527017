"""Holds every op to TensorFlow's schema, values and error codes.

One op: --test_arg=-k --test_arg=Conv2D. Other cases: --test_env=CASE_SEED=TEXT.
"""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from tests.conformance.case import Case, Draw
from tests.conformance.catalogue import CASES
from tests.conformance.differential import compare, difference
from tests.conformance.graph_level import COVERING_TEST
from tests.conformance.registry import our_dtypes, our_schemas
from tests.conformance.tensorflow_registry import tensorflow_schema
from tests.harness.daemon import SIMULATED_GPU, Daemon

PASS_ON_REFERENCES = {
    f"Ref{op}" for op in ["Enter", "Exit", "Merge", "NextIteration", "Select", "Switch"]
}
SCHEMAS = our_schemas()
DTYPES = our_dtypes()
# A plan gives these a slot but no kernel, so the fetched value is their proof.
NEVER_IN_A_TRACE = {"Const", "Placeholder", "PlaceholderV2"}


@pytest.fixture(scope="module")
def daemon():
    with Daemon(listen=True) as running:
        yield running


@pytest.fixture(scope="module")
def gpu_daemon():
    with Daemon(SIMULATED_GPU, listen=True) as running:
        yield running
        assert running.stop() == 0, running.log()


@pytest.fixture(scope="module")
def gpu_ops(gpu_daemon):
    ops = json.loads(gpu_daemon.cli("ops", "--json").stdout)
    return {op["name"] for op in ops if "GPU" in op["devices"]}


def test_every_op_has_cases(daemon):
    ops = {op["name"] for op in json.loads(daemon.cli("ops", "--json").stdout)}
    assert ops == set(SCHEMAS)
    assert ops == set(CASES) | set(COVERING_TEST), (
        "each op needs an entry in tests/conformance/cases or in graph_level.py"
    )


@pytest.mark.parametrize("test", sorted(set(COVERING_TEST.values())))
def test_a_covering_test_checks_its_graphs(test):
    assert Path(test).exists(), "add it to this test's data"
    assert "assert_covers(" in Path(test).read_text(encoding="utf-8")


@pytest.mark.parametrize("op", SCHEMAS)
def test_schema(op):
    def in_any_order(schema):
        return schema | {"attrs": {attr["name"]: attr for attr in schema["attrs"]}}

    theirs = tensorflow_schema(op)
    # We never fold a node that runs a function, as that could take forever.
    theirs["stateful"] |= any("func" in attr["kind"] for attr in theirs["attrs"])
    # Nor one that touches an old-style variable or table.
    theirs["stateful"] |= op not in PASS_ON_REFERENCES and any(
        "Ref(" in argument for argument in theirs["inputs"]
    )
    # Nor one that finds its tensor array by name.
    theirs["stateful"] |= op.startswith("TensorArray")
    # Nor one that reads a file, which can change.
    theirs["stateful"] |= op in {"ReadFile", "MatchingFiles", "GetElementAtIndex"}
    theirs["stateful"] |= op == "GenerateVocabRemapping"
    # Nor those that may draw random numbers.
    theirs["stateful"] |= op.startswith("ExtractGlimpse")
    theirs["stateful"] |= op in {"FractionalAvgPool", "FractionalMaxPool"}
    # Nor this one, which numbers its calls.
    theirs["stateful"] |= op == "Batch"
    assert in_any_order(SCHEMAS[op]) == in_any_order(theirs)


def check_results(op, daemon, on_gpu):
    cases = list(CASES[op](Draw(op + os.environ.get("CASE_SEED", ""))))
    # The passes remove some ops, such as Identity, whose kernels need a second try.
    for optimise in (True, False):
        report = compare(op, cases, daemon.target, on_gpu, optimise)
        if report.differences:
            pytest.fail("\n".join(report.differences), pytrace=False)
        assert report.values > report.errors, "most cases should be valid"
        if report.ran or op in NEVER_IN_A_TRACE:
            break
    else:
        pytest.fail("no case ran the op's kernel on this device")
    unlisted = [
        (attr, dtype)
        for attr, dtype in report.dtypes
        if dtype not in DTYPES[op]["CPU"][attr]
    ]
    assert not unlisted, "the cases ran with dtypes that ops.md lacks"


@pytest.mark.parametrize("op", CASES)
def test_results(op, daemon):
    check_results(op, daemon, on_gpu=False)


@pytest.mark.parametrize("op", CASES)
def test_results_on_a_gpu(op, gpu_ops, gpu_daemon):
    if op not in gpu_ops:
        pytest.skip("it has no GPU kernel")
    check_results(op, gpu_daemon, on_gpu=True)


def test_the_probe_finds_the_ops_that_have_gpu_kernels(gpu_ops):
    assert {op for op in DTYPES if DTYPES[op]["GPU"] is not None} == gpu_ops


def test_comparison_sees_differences():
    one = [np.float32([1])]
    invalid = tf.errors.InvalidArgumentError(None, None, "")
    for got in [
        np.float32([1.0001]),
        np.float32([np.nan]),
        np.float32(1),
        np.int32([1]),
    ]:
        assert difference(Case(), [got], one)
    assert difference(Case(), invalid, one)
    assert difference(Case(), tf.errors.InternalError(None, None, ""), invalid)
    assert difference(Case().exactly(), [np.float32([1.000001])], one)
    assert not difference(Case(), [np.float32([1.000001])], one)
