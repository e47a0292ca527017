"""One daemon for a file's tests, which may use pytest's temporary folders."""

from collections.abc import Iterator

import keras
import pytest

from tests.harness.daemon import Daemon


@pytest.fixture(scope="module")
def daemon(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Daemon]:
    flags = ["--allow-path", tmp_path_factory.getbasetemp()]
    with Daemon(flags, listen=True) as running:
        yield running
        assert running.stop() == 0, running.log()


@pytest.fixture(autouse=True)
def _seeded(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("no_grpc_proxy", "127.0.0.1")
    keras.utils.set_random_seed(1)
