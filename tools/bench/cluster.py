"""Times an eager op's round trip and a large transfer, against stock servers."""

import argparse
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import tensorflow as tf

from tests.harness.cluster import OURS, STOCK, Cluster
from tests.harness.stock_server import loopback_environment

_ELEMENTS = (64 << 20) // 4
_TURN_SECONDS = 0.5

# In the client's process, by measure and then by job.
_steps: dict[str, dict[str, Callable[[], Any]]] = {}


def _add_eager(job: str) -> None:
    device = f"/job:{job}/task:0/device:CPU:0"
    with tf.device(device):
        small, large = tf.range(4.0), tf.Variable(tf.ones([_ELEMENTS]))

    def one_op() -> Any:
        with tf.device(device):
            return tf.negative(small).numpy()

    def read() -> Any:
        with tf.device(device):
            return large.read_value().numpy()

    assert one_op().tolist() == [0, -1, -2, -3]
    assert read().sum() == _ELEMENTS
    _steps.setdefault("an eager op and its result", {})[job] = one_op
    _steps.setdefault("64 MiB to an eager client", {})[job] = read


def _add_transfer(job: str, target: str) -> None:
    with tf.Graph().as_default():
        with tf.device(f"/job:{job}/task:1"):
            large = tf.Variable(tf.ones([_ELEMENTS]))
            value = large.read_value()
        with tf.device(f"/job:{job}/task:0"):
            index = tf.compat.v1.placeholder(tf.int32, [])
            element = value[index]
        config = tf.compat.v1.ConfigProto(device_filters=[f"/job:{job}"])
        session = tf.compat.v1.Session(target, config=config)
    session.run(large.initializer)
    assert session.run(element, {index: _ELEMENTS - 1}) == 1
    _steps.setdefault("64 MiB from task to task", {})[job] = lambda: session.run(
        element, {index: 0}
    )


def _turn(step: Callable[[], Any]) -> float:
    times: list[float] = []
    while sum(times) < _TURN_SECONDS or len(times) < 5:
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def _race(spec: dict[str, list[str]], rounds: int) -> None:
    tf.config.experimental_connect_to_cluster(tf.train.ClusterSpec(spec))
    for job, addresses in spec.items():
        _add_eager(job)
        _add_transfer(job, f"grpc://{addresses[0]}")
    for measure, steps in _steps.items():
        times: dict[str, list[float]] = {OURS: [], STOCK: []}
        for turn in range(rounds):
            for job in [OURS, STOCK][:: 1 if turn % 2 else -1]:
                times[job].append(_turn(steps[job]))
        ratios = [a / b for a, b in zip(times[OURS], times[STOCK], strict=True)]
        print(
            f"{measure:28}{statistics.median(times[OURS]):8.3f} ms against"
            f"{statistics.median(times[STOCK]):8.3f} ms of stock servers"
            f" {statistics.median(ratios):5.2f} x ({min(ratios):.2f} to {max(ratios):.2f})",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9, help="turns of each")
    rounds = parser.parse_args().rounds
    os.environ |= loopback_environment() | {"CUDA_VISIBLE_DEVICES": "-1"}
    # The client needs a new process, for that environment to take effect.
    with (
        Cluster(ours=[OURS, OURS], stock=[STOCK, STOCK]) as cluster,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as client,
    ):
        client.submit(_race, cluster.spec, rounds).result()


if __name__ == "__main__":
    main()
