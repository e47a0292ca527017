"""A daemon for the tests of eager programs."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
import tensorflow as tf
from tensorflow.python import pywrap_tfe

from tests.harness.daemon import Daemon
from tests.harness.stock_server import free_address

os.environ["no_grpc_proxy"] = "127.0.0.1,localhost"  # noqa: SIM112
# Otherwise an eager client would listen on every interface.
assert "libloopback_bind" in Path("/proc/self/maps").read_text()

# An eager client would derive its own port from its process id, which is the same
# in each of Bazel's sandboxes.
pywrap_tfe.TF_PickUnusedPortOrDie = lambda: int(free_address().rpartition(":")[2])


@pytest.fixture(scope="module")
def allowed(tmp_path_factory: Any) -> Path:
    """The folder that the daemon's ops may read."""
    return Path(tmp_path_factory.mktemp("allowed"))


@pytest.fixture(scope="module")
def connected(allowed: Path) -> Iterator[Daemon]:
    """It is /job:worker of this process's eager context."""
    with Daemon(["--allow-path", allowed], listen=True) as daemon:
        tf.config.experimental_connect_to_host(daemon.address)
        yield daemon
        assert daemon.stop() == 0, daemon.log()
