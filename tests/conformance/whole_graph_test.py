"""Holds control flow, variables and lists to TensorFlow, on whole graphs.

One scenario: --test_arg=-k --test_arg=nested_loops.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import cache

import pytest
import tensorflow.compat.v1 as tf
from tensorflow.python.client import timeline
from tensorflow.python.framework import function

from tests.conformance.case import Case
from tests.conformance.catalogue import SCENARIOS
from tests.conformance.differential import difference
from tests.conformance.graph_level import TracingSession, assert_covers, listed_ops
from tests.conformance.scenario import dataflow_style, scalar
from tests.harness.daemon import SIMULATED_GPU, Daemon

optimised_or_not = pytest.mark.parametrize(
    "optimise", [True, False], ids=["optimised", "plain"]
)
in_either_style = pytest.mark.parametrize(
    "style", [nullcontext, dataflow_style], ids=["v2", "v1"]
)


@pytest.fixture(autouse=True)
def _graph(monkeypatch):
    monkeypatch.setenv("no_grpc_proxy", "127.0.0.1")
    with tf.Graph().as_default():
        yield


@pytest.fixture(scope="module")
def daemon():
    with Daemon(listen=True) as running:
        yield running
        assert running.stop() == 0, running.log()


@pytest.fixture(scope="module")
def gpu_daemon():
    with Daemon(SIMULATED_GPU, listen=True) as running:
        yield running
        assert running.stop() == 0, running.log()


def config(optimise, isolate=True):
    proto = tf.ConfigProto(
        intra_op_parallelism_threads=2,
        inter_op_parallelism_threads=2,
        isolate_session_state=isolate,
    )
    if not optimise:
        proto.graph_options.rewrite_options.disable_meta_optimizer = True
        proto.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
        proto.graph_options.optimizer_options.global_jit_level = tf.OptimizerOptions.OFF
    return proto


@cache
def built(name):
    with tf.Graph().as_default() as graph:
        return graph, list(SCENARIOS[name]())


def outcomes(name, target, optimise):
    graph, steps = built(name)
    with tf.Session(target, graph, config(optimise)) as session:
        return [step.run(session) for step in steps]


@cache
def expected(name):
    wanted = outcomes(name, "", optimise=False)
    for i, step in enumerate(built(name)[1]):
        assert isinstance(wanted[i], Exception) == step.fails, f"{step}: {wanted[i]}"
        if step.own_error:
            wanted[i] = step.own_error(None, None, "")
    return wanted


def check_scenario(name, optimise, daemon, on_gpu):
    check_outcomes(name, outcomes(name, daemon.target, optimise), on_gpu)


def check_outcomes(name, ours, on_gpu=False):
    wanted = expected(name)
    problems = [
        f"{step}: {problem}"
        for step, got, want in zip(built(name)[1], ours, wanted, strict=True)
        if not (on_gpu and step.cpu_only) and (problem := difference(Case(), got, want))
    ]
    if problems:
        pytest.fail("\n".join(problems), pytrace=False)


@optimised_or_not
@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(name, optimise, daemon):
    check_scenario(name, optimise, daemon, on_gpu=False)


@optimised_or_not
@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario_on_a_gpu(name, optimise, gpu_daemon):
    check_scenario(name, optimise, gpu_daemon, on_gpu=True)


def ops_that_run(name, wanted, daemon):
    """Runs the scenario, unless its graph has none of the wanted ops."""
    graph, steps = built(name)
    proto = graph.as_graph_def()
    bodies = [proto.node, *(each.node_def for each in proto.library.function)]
    present = wanted & {node.op for body in bodies for node in body}
    if not present:
        return set()
    with tf.Session(daemon.target, graph, config(optimise=False)) as session:
        tracing = TracingSession(session, present)
        check_outcomes(name, [step.run(tracing) for step in steps])
    return tracing.ran


def check_first_stateful_normals(daemon):
    """TensorFlow's own kernel always fails, so its successor gives the values."""
    generator = tf.random.Generator.from_seed(5, alg="philox")
    common = {"resource": generator.state.handle, "shape": [7]}
    with tf.Session() as session:
        session.run(generator.state.initializer)
        want = session.run(tf.raw_ops.StatefulStandardNormalV2(algorithm=1, **common))
    # Only an old graph may hold the op.
    tf.import_graph_def(tf.GraphDef(versions={"producer": 25}))
    with tf.Session(daemon.target, config=config(optimise=False)) as session:
        session.run(generator.state.initializer)
        tracing = TracingSession(session, {"StatefulStandardNormal"})
        got = tracing.run(tf.raw_ops.StatefulStandardNormal(**common))
    assert difference(Case(), [got], [want]) is None
    return tracing.ran


def test_symbolic_gradients_of_inverse_hyperbolic_functions(daemon):
    """TensorFlow's SymbolicGradient multiplies where these must divide."""
    x = tf.constant([1.5, 4.0])

    @function.Defun(tf.float32)
    def both(x):
        return tf.asinh(x) + 3 * tf.acosh(x)

    with tf.Session(daemon.target) as session:
        got, x = session.run([tf.gradients(both(x), x)[0], x])
    assert got == pytest.approx((x * x + 1) ** -0.5 + 3 * (x * x - 1) ** -0.5)


def check_symbolic_gradient(daemon):
    """The op is always inlined, so no trace shows it and its values are the proof."""
    graph, _ = built("symbolic_gradients")
    check_scenario("symbolic_gradients", False, daemon, on_gpu=False)
    return {"SymbolicGradient"} & {op.type for op in graph.get_operations()}


def test_scenarios_run_the_ops_listed_for_them(daemon):
    listed, ran = listed_ops(__file__), set()
    for name in SCENARIOS:
        ran |= ops_that_run(name, listed - ran, daemon)
    ran |= check_first_stateful_normals(daemon) | check_symbolic_gradient(daemon)
    assert_covers(__file__, ran)
    with pytest.raises(AssertionError, match="TensorListStack"):
        assert_covers(__file__, ops_that_run("loops", listed, daemon))


@pytest.mark.parametrize(
    ("name", "needless"),
    [
        ("counted_loops", {"Less"}),
        ("counted_loops_v1", {"Less", "Merge", "Switch"}),
        ("a_frozen_loop", {"Less", "Merge", "Switch"}),
        ("an_optimiser_in_plain_arithmetic", {"Mul", "Sub"}),
        ("broadcasts_in_gradients", {"BiasAdd"}),
    ],
)
def test_rewrites_spare_work(name, needless, daemon):
    graph, steps = built(name)
    for optimise in [False, True]:
        with tf.Session(daemon.target, graph, config(optimise)) as session:
            tracing = TracingSession(session, {"no such op"})
            for step in steps[:2]:
                step.run(tracing)
        assert tracing.ran & needless == (set() if optimise else needless)


def test_an_op_on_an_untaken_branch_does_not_count_as_run(daemon):
    x = scalar(tf.float32)
    y = tf.cond(x > 0, lambda: tf.sqrt(x), lambda: tf.exp(x))
    with tf.Session(daemon.target) as session:
        tracing = TracingSession(session, {"Sqrt", "Exp"})
        assert tracing.run(y, {x: 4}) == 2
    assert tracing.ran & {"Sqrt", "Exp"} == {"Sqrt"}


def counting_loop():
    """Counts up to the limit that is fed; below zero it never gets there."""
    limit = scalar(tf.int64)
    count = tf.while_loop(
        lambda i: tf.not_equal(i, limit),
        lambda i: tf.add(i, 1, name="next"),
        [tf.constant(0, tf.int64)],
    )
    return limit, tf.nest.flatten(count)[0]


@optimised_or_not
@in_either_style
@pytest.mark.parametrize("level", ["NO_TRACE", "FULL_TRACE"])
def test_a_timeout_stops_an_endless_loop(level, style, optimise, daemon):
    options = tf.RunOptions(timeout_in_ms=100, trace_level=level)
    with style():
        limit, count = counting_loop()
    with tf.Session(daemon.target, config=config(optimise)) as session:
        with pytest.raises(tf.errors.DeadlineExceededError):
            session.run(count, {limit: -1}, options, tf.RunMetadata())
        assert session.run(count, {limit: 3}) == 3


@optimised_or_not
@in_either_style
def test_a_timeline_shows_each_iteration(style, optimise, daemon):
    with style():
        limit, count = counting_loop()
    options = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)
    metadata = tf.RunMetadata()
    with tf.Session(daemon.target, config=config(optimise)) as session:
        assert session.run(count, {limit: 4}, options, metadata) == 4
    trace = timeline.Timeline(metadata.step_stats).generate_chrome_trace_format(
        show_memory=True
    )
    spans = [e for e in json.loads(trace)["traceEvents"] if e["ph"] == "X"]
    # In a function, the client renames a node that gives a result.
    names = [span["args"]["name"] for span in spans]
    assert sum(name.endswith(("/next", "/next_0")) for name in names) == 4


@optimised_or_not
@pytest.mark.parametrize("use_resource", [True, False], ids=["resource", "ref"])
def test_variables_outlive_a_session_unless_isolated(use_resource, optimise, daemon):
    name = f"shared_{use_resource}_{optimise}"
    variable = tf.Variable(1, name=name, use_resource=use_resource)
    bump = variable.assign_add(1)
    with tf.Session(daemon.target, config=config(optimise, isolate=False)) as session:
        session.run(variable.initializer)
        assert session.run(bump) == 2
    with tf.Session(daemon.target, config=config(optimise, isolate=True)) as session:
        with pytest.raises(tf.errors.FailedPreconditionError, match=name):
            session.run(variable)
        session.run(variable.initializer)
    with tf.Session(daemon.target, config=config(optimise, isolate=False)) as session:
        assert session.run(bump) == 3


def test_a_step_waits_on_a_queue_until_another_fills_it_or_it_times_out(daemon):
    queue = tf.FIFOQueue(5, [tf.int32], [[]])
    put, take = queue.enqueue(7), queue.dequeue_many(2)
    with (
        tf.Session(daemon.target, config=config(True)) as session,
        ThreadPoolExecutor() as threads,
    ):
        session.run(put)
        with pytest.raises(tf.errors.DeadlineExceededError):
            session.run(take, options=tf.RunOptions(timeout_in_ms=100))
        # What the step had taken is back in the queue.
        taken = threads.submit(session.run, take)
        session.run(put)
        assert list(taken.result(60)) == [7, 7]


def test_a_failed_assertion_shows_its_data(daemon):
    check = tf.Assert(False, ["too many:", tf.range(5)], summarize=2)
    with (
        tf.Session(daemon.target) as session,
        pytest.raises(
            tf.errors.InvalidArgumentError, match=r"\[too many:\] \[0 1\.\.\.\]"
        ),
    ):
        session.run(check)
