"""No graph and no op argument brings the daemon down.

The seeds are the conformance tests' cases and scenarios. STEPSCOPE_FUZZ_ROUNDS sets
how many mutants each op and scenario gets, and STEPSCOPE_FUZZ_SEED picks others.
"""

import os
import random
from dataclasses import dataclass

import grpc
import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from tensorflow.core.protobuf import named_tensor_pb2

from tests.conformance.case import Draw
from tests.conformance.catalogue import CASES, SCENARIOS
from tests.conformance.differential import OpGraph
from tests.fuzz.mutations import mutate_array, mutate_graph
from tests.harness.daemon import Daemon
from tests.master.client import field, method

ROUNDS = int(os.environ.get("STEPSCOPE_FUZZ_ROUNDS", "6"))
SEED = os.environ.get("STEPSCOPE_FUZZ_SEED", "")
CONFIG = tf.ConfigProto(
    intra_op_parallelism_threads=2,
    operation_timeout_in_ms=100,
    isolate_session_state=True,
)
# Far above what any kernel needs within the memory limit.
PATIENCE_SECONDS = 60


@dataclass
class Request:
    feeds: dict
    fetches: list


class FuzzedDaemon(Daemon):
    def _exit_if_it_crashes(self):
        """The calls below fail by themselves."""


@pytest.fixture(scope="module")
def daemons():
    """The last is the one in use."""
    started = [FuzzedDaemon(["--memory-limit", "64MiB"], listen=True)]
    yield started
    started[-1].__exit__()


def tensor_proto(array):
    if array.size > 0:
        return tf.make_tensor_proto(array)
    proto = tf.make_tensor_proto(np.empty([0], array.dtype))
    proto.tensor_shape.CopyFrom(tf.TensorShape(array.shape).as_proto())
    return proto


def connect(daemon):
    options = [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1)]
    return grpc.insecure_channel(daemon.address, options)


def run(channel, graph, requests):
    """Returns how many steps succeeded."""

    def call(name, request):
        try:
            return method(channel, name)(request, timeout=PATIENCE_SECONDS)
        except grpc.RpcError as error:
            # The daemon's own errors say what the graph did.
            if error.details() == "Deadline Exceeded" or (
                error.code() == grpc.StatusCode.UNAVAILABLE
            ):
                raise
            return None

    config = field(2, CONFIG.SerializeToString())
    handle = call("CreateSession", field(1, graph.SerializeToString()) + config)
    if handle is None:
        return 0
    replies = []
    for request in requests:
        message = handle
        for name, value in request.feeds.items():
            feed = named_tensor_pb2.NamedTensorProto(
                name=name, tensor=tensor_proto(value)
            )
            message += field(2, feed.SerializeToString())
        for name in request.fetches:
            message += field(3 if ":" in name else 4, name.encode())
        # The second step of the same shapes gets a plan of its own.
        replies += [call("RunStep", message) for _ in range(2)]
    call("CloseSession", handle)
    return len(replies) - replies.count(None)


def freeze_some(graph, feeds, draw):
    """Constants reach the shape functions, the folding and the fusions."""
    for node in graph.node:
        if f"{node.name}:0" in feeds and draw.random() < 0.4:
            node.op = "Const"
            del node.attr["shape"]
            node.attr["value"].tensor.CopyFrom(
                tensor_proto(feeds.pop(f"{node.name}:0"))
            )


def fuzz(daemons, name, make_seed):
    with connect(daemons[-1]) as channel:
        for number in range(ROUNDS):
            draw = random.Random(f"{name} {number} {SEED}")
            graph, requests = make_seed(draw)
            feeds = draw.choice(requests).feeds
            edits_graph = not feeds or draw.random() < 0.4
            for _ in range(draw.randint(1, 2) if feeds and not edits_graph else 0):
                fed = draw.choice(sorted(feeds))
                # Another edit could fill an empty array that is huge.
                if feeds[fed].size > 0 or max(feeds[fed].shape) < 65536:
                    feeds[fed] = mutate_array(feeds[fed], draw)
            if len(requests) == 1:
                freeze_some(graph, feeds, draw)
            if edits_graph:
                mutate_graph(graph, draw)
            try:
                run(channel, graph, requests)
            except grpc.RpcError as error:
                daemons[-1].process.kill()
                log = daemons[-1].log()
                daemons[-1].__exit__()
                daemons.append(FuzzedDaemon(["--memory-limit", "64MiB"], listen=True))
                pytest.fail(
                    f"mutant {number}: {error.code()}\n{log}\n{requests}\n{graph}",
                    False,
                )


@pytest.mark.parametrize(("size", "steps"), [(3, 2), (2, 0)])
def test_requests_reach_the_kernels(size, steps, daemons):
    with tf.Graph().as_default() as graph:
        tf.add(tf.placeholder(tf.float32, name="x"), [1.0, 2.0, 3.0], "y")
    request = Request({"x:0": np.ones(size, np.float32)}, ["y:0"])
    with connect(daemons[-1]) as channel:
        assert run(channel, graph.as_graph_def(), [request]) == steps


@pytest.mark.parametrize("op", CASES)
def test_an_op(op, daemons):
    seeds = [case for case in CASES[op](Draw(op)) if case.own_feed is None]

    def make_seed(draw):
        while True:
            case, made = draw.choice(seeds), OpGraph(op)
            try:
                node, outputs = made.add(case)
            except TypeError:
                continue  # The client refuses a dtype that TensorFlow's schema lacks.
            feeds = dict(zip((x.name for x in node.inputs), case.inputs, strict=True))
            fetches = [each.name for each in outputs or [node]]
            return made.graph.as_graph_def(), [Request(feeds, fetches)]

    if not seeds:
        pytest.skip("its output is always fed")
    fuzz(daemons, op, make_seed)


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_scenario(name, daemons):
    with tf.Graph().as_default() as graph:
        steps = list(SCENARIOS[name]())[:8]
    requests = [
        Request(
            {
                tensor.name: np.asarray(value, tensor.dtype.as_numpy_dtype)
                for tensor, value in step.feeds.items()
            },
            [each.name for each in tf.nest.flatten(step.fetches, True)],
        )
        for step in steps
    ]

    def make_seed(_):
        copies = [Request(dict(each.feeds), each.fetches) for each in requests]
        return graph.as_graph_def(), copies

    fuzz(daemons, name, make_seed)
