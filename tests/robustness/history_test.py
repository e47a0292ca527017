"""The history survives crashes and a full disk, and old ones keep opening."""

import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import threading
from contextlib import closing

import pytest

from tests.cli import graphs
from tests.harness.daemon import Daemon, built_file

KILLS = int(os.environ.get("STEPSCOPE_KILLS", "10"))


@pytest.fixture
def model(tmp_path):
    (tmp_path / "layer.pbtxt").write_text(graphs.LAYER)
    return tmp_path / "layer.pbtxt"


def ask(daemon, *words, check=True):
    """Never starts a daemon. Gives None if the command failed."""
    target = daemon.state_dir / "daemon.sock"
    result = daemon.cli(*words, "--json", "--target", target, check=check)
    return json.loads(result.stdout) if result.returncode == 0 else None


def contains(new, old):
    if isinstance(old, dict):
        return all(key in new and contains(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(contains, new, old))
    return new == old


def test_a_history_of_format_1_opens_whole(tmp_path):
    """Version 0.1.0 wrote both files. Neither may ever change."""
    fixture = built_file("tests/robustness/format1")
    (tmp_path / "state").mkdir()
    shutil.copyfile(fixture / "history.sqlite", tmp_path / "state/history.sqlite")
    shown = json.loads((fixture / "shown.json").read_text())
    with Daemon(state_dir=tmp_path / "state") as daemon:
        assert [run["run_id"] for run in ask(daemon, "runs")] == [3, 2, 1]
        for old in shown:
            assert contains(ask(daemon, "show", old["run_id"]), old)
        assert ask(daemon, "compare", 1, 3)["nodes"]


def test_every_acknowledged_run_outlives_kill_9(model, tmp_path):
    moments = random.Random(0)
    acknowledged = []

    def write(daemon, has_begun):
        # So many step times make storing most of the call.
        while run := ask(daemon, "profile", model, "--steps", 20_000, check=False):
            acknowledged.append(run)
            has_begun.set()
        has_begun.set()

    for _ in range(KILLS):
        with Daemon(state_dir=tmp_path / "state") as daemon:
            has_begun = threading.Event()
            writers = [
                threading.Thread(target=write, args=(daemon, has_begun))
                for _ in range(3)
            ]
            for writer in writers:
                writer.start()
            has_begun.wait()
            threading.Event().wait(moments.uniform(0, 0.1))
            daemon.stop(signal.SIGKILL)
            for writer in writers:
                writer.join()

    assert len(acknowledged) >= KILLS
    with Daemon(state_dir=tmp_path / "state") as daemon:
        stored = {
            run["run_id"]: ask(daemon, "show", run["run_id"])
            for run in ask(daemon, "runs")
        }
    assert all(stored[run["run_id"]] == run for run in acknowledged)
    assert all(run["step_ms"]["count"] == 20_000 for run in stored.values())


def test_a_disk_without_room_fails_the_run_and_loses_nothing(model):
    with Daemon() as daemon:
        first = ask(daemon, "profile", model)
        pid, unlimited = daemon.process.pid, resource.RLIM_INFINITY
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (200_000, unlimited))
        refused = daemon.cli("profile", model, "--steps", 100_000, check=False)
        assert refused.returncode == 1
        assert "cannot be stored" in refused.stderr
        assert "history.sqlite" in refused.stderr
        assert ask(daemon, "show", 1) == first
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        assert ask(daemon, "profile", model)["run_id"] == 2
        assert daemon.stop() == 0
        with closing(sqlite3.connect(daemon.state_dir / "history.sqlite")) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
