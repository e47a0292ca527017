"""A history of format 1 becomes one of format 2, whatever interrupts that."""

import os
import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.harness.daemon import STEPSCOPED, Daemon, built_file
from tests.robustness import old_history as old

FIXTURE = built_file("tests/robustness/format1/history.sqlite")
KILLS = int(os.environ.get("STEPSCOPE_KILLS", "10"))


@pytest.fixture
def history(tmp_path):
    (tmp_path / "state").mkdir()
    return shutil.copyfile(FIXTURE, tmp_path / "state/history.sqlite")


def multiply_runs(history):
    """Turns the 3 runs into 96."""
    with closing(sqlite3.connect(history)) as database, database:
        for _ in range(5):
            (count,) = database.execute("SELECT count(*) FROM runs").fetchone()
            for table, column in [("summaries", "summary"), ("runs", "run")]:
                database.execute(
                    f"INSERT INTO {table} SELECT run_id + ?, {column} FROM {table}",
                    [count],
                )


def unmigrated(history):
    """The number of runs that are still in format 1."""
    with closing(sqlite3.connect(history)) as database:
        database.execute("BEGIN")
        if database.execute("PRAGMA user_version").fetchone() == (1,):
            table = "runs"
        elif database.execute("PRAGMA table_info(format1_runs)").fetchall():
            table = "format1_runs"
        else:
            return 0
        return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def assert_ends_in_format_2(history, runs):
    with Daemon(state_dir=history.parent) as daemon:
        for run_id, run in runs.items():
            old.assert_opens_whole(daemon, run_id, run)
    assert old.query(history, "PRAGMA user_version") == [(2,)]
    assert old.query(history, "PRAGMA integrity_check") == [("ok",)]
    assert unmigrated(history) == 0


def test_each_run_and_its_export_say_what_they_said(history, tmp_path):
    runs = old.stored_runs(history)
    assert_ends_in_format_2(history, runs)
    traced = {
        run_id: steps
        for run_id, run in runs.items()
        if (steps := old.fields(run)[old.TRACED_STEPS])
    }
    assert traced
    assert len(old.stored_runs(history)[1]) < len(runs[1])
    with Daemon(state_dir=history.parent) as daemon:
        for run_id, steps in traced.items():
            assert old.TRACE in old.fields(old.get_run(daemon, run_id, compact=True))
            out = tmp_path / "step.pb"
            daemon.cli(
                "export", run_id, "--format", "run-metadata", "--step", 1, "--out", out
            )
            assert old.comparable(out.read_bytes()) == old.comparable(
                old.metadata_of(steps[0])
            )


def test_the_plan_gets_the_roles_that_advice_on_fusion_reads(history):
    with Daemon(state_dir=history.parent) as daemon:
        roles = old.epilogue_roles(old.get_run(daemon, 1))
    assert (roles[b"MatMul"], roles[b"Tanh"], roles[b"_Arg"]) == ([1], [2], [])


def test_kill_9_in_the_middle_loses_nothing(history):
    multiply_runs(history)
    runs = old.stored_runs(history)
    original = history.read_bytes()
    halfway = 0
    for kill in range(KILLS):
        if unmigrated(history) == 0:
            assert_ends_in_format_2(history, runs)
            history.write_bytes(original)
        left = unmigrated(history)
        with subprocess.Popen(
            [STEPSCOPED, "--state-dir", history.parent], stderr=subprocess.DEVNULL
        ) as process:
            while unmigrated(history) > max(left - 1 - kill % 3, 0):
                assert process.poll() is None
            process.kill()
        halfway += unmigrated(history) > 0
    assert halfway > 0
    assert_ends_in_format_2(history, runs)


# Both are less than the history takes. The first just holds the index of SQLite's log.
@pytest.mark.parametrize("room", [32_768, 100_000])
def test_a_full_disk_leaves_every_run_readable(history, room):
    multiply_runs(history)
    runs = old.stored_runs(history)
    # The daemon inherits the limit.
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        daemon = Daemon(state_dir=history.parent)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    with daemon:
        for run_id, run in runs.items():
            old.assert_opens_whole(daemon, run_id, run)
        assert "stays in format 1 for now" in daemon.log()
    assert_ends_in_format_2(history, runs)


def test_a_damaged_run_keeps_its_bytes_and_hides_no_other(history):
    with closing(sqlite3.connect(history)) as database, database:
        database.execute("UPDATE runs SET run = x'ffff' WHERE run_id = 3")
    runs = old.stored_runs(history)
    with Daemon(state_dir=history.parent) as daemon:
        assert "run 3 is damaged" in daemon.cli("show", 3, check=False).stderr
        old.assert_opens_whole(daemon, 1, runs[1])
        assert old.stored_runs(history)[3] == runs[3]
        assert unmigrated(history) == 1
        daemon.cli("delete", 3)
        assert unmigrated(history) == 0
