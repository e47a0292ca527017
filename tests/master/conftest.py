"""A daemon for each test file, and a fresh graph for each test."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import grpc
import pytest
import tensorflow.compat.v1 as tf

from tests.harness.daemon import Daemon


@pytest.fixture(autouse=True)
def _graph(monkeypatch: Any) -> Iterator[None]:
    monkeypatch.setenv("no_grpc_proxy", "127.0.0.1")
    with tf.Graph().as_default():
        yield


@pytest.fixture(scope="module")
def allowed(tmp_path_factory: Any) -> Path:
    """The folder that the daemon's steps may write to."""
    return Path(tmp_path_factory.mktemp("allowed"))


@pytest.fixture(scope="module")
def daemon(allowed: Path) -> Iterator[Daemon]:
    with Daemon(["--allow-path", allowed], listen=True) as running:
        yield running
        assert running.stop() == 0, running.log()


@pytest.fixture
def channel(daemon: Daemon) -> Iterator[Any]:
    """For requests that Python's Session checks itself, and never sends."""
    with grpc.insecure_channel(daemon.address) as opened:
        yield opened
