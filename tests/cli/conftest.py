"""One daemon for a file's tests, each of which works in a folder of its own."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest

from tests.cli import graphs
from tests.harness.daemon import Daemon


@pytest.fixture(scope="module")
def daemon() -> Iterator[Daemon]:
    with Daemon() as running:
        yield running


@pytest.fixture(autouse=True)
def folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """Holds graphs.LAYER and its inputs. The daemon's directory is another."""
    monkeypatch.chdir(tmp_path)
    Path("layer.pbtxt").write_text(graphs.LAYER)
    np.save("x.npy", np.arange(12, dtype=np.float32).reshape(4, 3) / 8)
    np.save("w.npy", np.arange(6, dtype=np.float32).reshape(3, 2) / 4 - 1)
    return tmp_path
