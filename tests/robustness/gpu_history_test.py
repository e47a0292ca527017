"""Real GPU runs of format 1, from the reference data, open whole."""

import json
import lzma
import os
from pathlib import Path

import pytest

from tests.harness.daemon import Daemon
from tests.robustness import old_history as old


@pytest.fixture
def history(tmp_path):
    packed = Path(os.environ["STEPSCOPE_REFERENCE_DATA"], "gpu/history.sqlite.xz")
    history = tmp_path / "state/history.sqlite"
    history.parent.mkdir()
    history.write_bytes(lzma.decompress(packed.read_bytes()))
    return history


def test_float32_gets_the_advice_that_tf32_does_not(history):
    with Daemon(state_dir=history.parent) as daemon:
        runs = [
            json.loads(daemon.cli("show", i, "--json").stdout) for i in (1, 2, 3, 4)
        ]
    assert runs[0]["advice"][0]["kind"] == "lower_precision"
    for run in runs:
        kinds = {finding["kind"] for finding in run["advice"]}
        assert ("lower_precision" in kinds) != any("tf32" in s for s in run["settings"])


def test_gpu_runs_open_whole_and_take_less_room(history):
    runs = old.stored_runs(history)
    assert len(runs) == 4
    # The second daemon reads what the first stored.
    for _ in range(2):
        with Daemon(state_dir=history.parent) as daemon:
            for run_id, run in runs.items():
                old.assert_opens_whole(daemon, run_id, run)
    assert old.query(history, "PRAGMA user_version") == [(2,)]
    migrated = old.stored_runs(history)
    assert sum(map(len, migrated.values())) < sum(map(len, runs.values())) / 2
