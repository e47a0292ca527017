"""The published traces import with the totals that their files have."""

import collections
import csv
import json
import os
from pathlib import Path

import pytest

from tests.harness.daemon import Daemon

TRACES = sorted(Path(os.environ["STEPSCOPE_REFERENCE_DATA"], "traces").glob("*.json"))


def distinct_work(path):
    """Each kernel from its own stream, and each node that launched none."""
    events = json.loads(path.read_text())["traceEvents"]
    rows = {each["pid"]: each["args"]["name"] for each in events if each["ph"] == "M"}
    spans = [(rows[each["pid"]], each) for each in events if each["ph"] == "X"]
    kernels = [
        each for row, each in spans if "/stream:" in row and "/stream:all" not in row
    ]
    launched = {each["args"]["name"] for each in kernels}
    return kernels + [
        each
        for row, each in spans
        if row.startswith("/job:") and each["args"]["name"] not in launched
    ]


def test_the_traces_are_there():
    assert len(TRACES) >= 6


@pytest.mark.parametrize("path", TRACES, ids=lambda path: path.stem)
def test_totals_agree_with_the_file(path, tmp_path):
    work = distinct_work(path)
    expected = collections.Counter()
    for each in work:
        expected[each["args"]["name"]] += each["dur"]

    found = collections.Counter()
    with Daemon() as daemon:
        run = json.loads(daemon.cli("import", path, "--json").stdout)
        steps = run["traced_step_ms"]["count"]
        # The table has medians over steps, so each step gets one of its own.
        for step in range(1, steps + 1):
            daemon.cli(
                "export",
                run["run_id"],
                "--format=chrome",
                "--step",
                step,
                "--out",
                tmp_path / "step",
            )
            single = json.loads(
                daemon.cli("import", tmp_path / "step", "--json").stdout
            )
            daemon.cli(
                "export", single["run_id"], "--format=csv", "--out", tmp_path / "csv"
            )
            with (tmp_path / "csv").open(newline="") as file:
                for row in csv.DictReader(file):
                    found[row["name"]] += float(row["time_us"])
    assert run["events"] == len(work)
    assert steps == (5 if "5-steps" in path.name else 1)
    assert found == expected
