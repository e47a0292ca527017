"""Many clients that run, cancel, disconnect and reset, all at once."""

import collections
import os
import random
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import numpy as np
import tensorflow.compat.v1 as tf

from tests.cli import graphs
from tests.harness.daemon import SANITIZED, STEPSCOPE, Daemon

SECONDS = float(os.environ.get("STEPSCOPE_LOAD_SECONDS", "6"))
CLIENTS = 32
SERVING = b"\x08\x01"


def resources(daemon):
    """Resident MiB, threads and descriptors."""
    process = Path(f"/proc/{daemon.process.pid}")
    status = (process / "status").read_text()
    return np.array(
        [
            int(re.search(r"VmRSS:\s*(\d+)", status)[1]) >> 10,
            int(re.search(r"Threads:\s*(\d+)", status)[1]),
            len(list((process / "fd").iterdir())),
        ]
    )


class Client:
    def __init__(self, daemon, model, seed):
        self.daemon, self.model, self.random = daemon, model, random.Random(seed)
        with tf.Graph().as_default() as self.graph:
            self.x = tf.placeholder(tf.float32, [None, 64])
            self.y = tf.reduce_sum(self.x @ tf.ones([64, 64]))
            self.endless = tf.while_loop(lambda i: i >= 0, lambda i: i * 1, [0])

    def run(self):
        with tf.Session(self.daemon.target, self.graph) as session:
            for _ in range(5):
                rows = self.random.randint(1, 200)
                got = session.run(self.y, {self.x: np.ones([rows, 64])})
                assert got == rows * 64 * 64

    def cancel(self):
        options = tf.RunOptions(
            timeout_in_ms=20, trace_level=self.random.choice([0, 3])
        )
        with tf.Session(self.daemon.target, self.graph) as session:
            try:
                session.run(self.endless, options=options)
            except tf.errors.DeadlineExceededError:
                return
        raise AssertionError("an endless loop ended")

    def disconnect(self):
        target = self.daemon.state_dir / "daemon.sock"
        command = [STEPSCOPE, "profile", self.model, "--steps", "1000000"]
        with subprocess.Popen(
            [*command, "--shape", "x=9999,3", "--target", target]
        ) as client:
            time.sleep(self.random.uniform(0, 0.5))
            client.kill()

    def reset(self):
        tf.Session.reset(self.daemon.target)

    def work(self, seconds):
        done = collections.Counter()
        end = time.monotonic() + seconds
        actions = [self.run, self.cancel, self.disconnect, self.reset]
        while time.monotonic() < end:
            (action,) = self.random.choices(actions, [80, 14, 5, 1])
            try:
                action()
                done[action.__name__] += 1
            except (tf.errors.AbortedError, tf.errors.CancelledError):
                done["ended by a reset"] += 1
        return done


def storm(daemon, clients, seconds):
    """Gives what the daemon holds once all is quiet again."""
    options = [("grpc.enable_http_proxy", 0)]
    with (
        grpc.insecure_channel(daemon.address, options) as channel,
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        check = channel.unary_unary("/grpc.health.v1.Health/Check")
        work = [pool.submit(client.work, seconds) for client in clients]
        while not all(each.done() for each in work):
            assert check(b"", timeout=60) == SERVING
            time.sleep(0.1)
    done = sum((each.result() for each in work), collections.Counter())
    assert done["run"] > 0
    tf.Session.reset(daemon.target)
    while '"active_runs": 0' not in (
        status := daemon.cli("daemon", "status", "--json").stdout
    ):
        time.sleep(0.05)
    assert '"tensor_bytes_in_use": 0' in status
    print(dict(done), resources(daemon))
    return resources(daemon)


def test_answers_stay_right_and_the_daemon_does_not_grow(tmp_path):
    (tmp_path / "layer.pbtxt").write_text(graphs.LAYER)
    with Daemon(listen=True) as daemon:
        clients = [Client(daemon, tmp_path / "layer.pbtxt", i) for i in range(CLIENTS)]
        early = storm(daemon, clients, SECONDS / 3)
        late = storm(daemon, clients, 2 * SECONDS / 3)
        assert daemon.stop() == 0
    # gRPC keeps a few idle threads, and malloc some freed pages.
    mib, threads, descriptors = late - early
    assert SANITIZED or mib < 64
    assert threads < 24
    assert descriptors < 8
