"""The daemon keeps models open, never serves a stale one, and gives memory back."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from tests.cli import graphs
from tests.harness.daemon import Daemon

MIB = 1 << 20


@pytest.fixture
def daemon(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Daemon(["--memory-limit", "32MiB"]) as running:
        yield running
        assert running.stop() == 0, running.log()


def write_constant(letter, size):
    shape = f"tensor_shape {{ dim {{ size: {size} }} }}"
    value = f'tensor {{ dtype: DT_UINT8 {shape} tensor_content: "{letter * size}" }}'
    node = graphs.node("c", "Const", dtype="type: DT_UINT8", value=value)
    Path("model").write_text(node)


def fetch_constant(daemon):
    daemon.cli("run", "model", "--fetch", "c", "--out", ".")
    return np.load("out0.npy").tobytes()


def status(daemon):
    return json.loads(daemon.cli("daemon", "status", "--json").stdout)


def test_a_change_that_keeps_the_size_and_the_times_is_seen(daemon):
    write_constant("a", 3)
    before = Path("model").stat()
    assert fetch_constant(daemon) == b"aaa"
    write_constant("b", 3)
    os.utime("model", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert fetch_constant(daemon) == b"bbb"
    Path("model").unlink()
    assert daemon.cli("inspect", "model", check=False).returncode == 1
    assert status(daemon)["cached_model_bytes"] == 0


def test_an_idle_model_gives_way_to_a_step(daemon):
    write_constant("a", 6 * MIB)
    daemon.cli("inspect", "model")
    assert fetch_constant(daemon) == b"a" * (6 * MIB)
    idle = status(daemon)
    assert 6 * MIB <= idle["cached_model_bytes"] < 7 * MIB
    assert idle["tensor_bytes_in_use"] == 0

    large = graphs.node("x", "Placeholder", dtype="type: DT_UINT8")
    Path("large").write_text(large + graphs.node("size", "Size", "x"))
    daemon.cli("run", "large", "--shape", f"x={28 * MIB}", "--out", ".")
    assert status(daemon)["cached_model_bytes"] < MIB
