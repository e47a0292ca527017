"""The published traces import with the totals that their files have."""

import collections
import csv
import json
import os
from pathlib import Path

import pytest

from tests.harness.daemon import Daemon

DATA = Path(os.environ["STEPSCOPE_REFERENCE_DATA"])
TRACES = sorted((DATA / "traces").glob("*.json"))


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


@pytest.fixture(scope="module")
def imported():
    with Daemon() as daemon:
        yield lambda path: json.loads(
            daemon.cli("import", DATA / path, "--json").stdout
        )


@pytest.mark.parametrize(
    "path",
    [
        each
        for each in (DATA / "traces").iterdir()
        if {".json", ".pb"} & {*each.suffixes}
    ],
    ids=lambda path: path.name,
)
def test_the_breakdown_adds_up(imported, path):
    run = imported(path)
    assert min(run["breakdown"].values()) >= 0
    assert run["breakdown"]["compute_ms"] > 0
    assert sum(run["breakdown"].values()) == pytest.approx(
        run["traced_step_ms"]["median"]
    )


def test_an_event_that_is_centuries_late(imported):
    run = imported("faults/late-event.json")
    assert run["traced_step_ms"]["median"] == pytest.approx(0.95)
    assert "absurd" in run["notes"][0]


def test_a_gpu_that_waits_for_one_launch(imported):
    finding = imported("traces/kittibox-gpu.json")["advice"][0]
    assert finding["kind"] == "gpu_idle"
    assert finding["nodes"] == ["Validation/conv1_1/Conv2D"]


def test_tensorflows_kernels_go_by_their_ops(imported):
    run = imported("traces/xprof-gpu.xplane.pb.gz")
    on_gpus = collections.Counter()
    for node in run["nodes"]:
        if "GPU" in node["device"]:
            on_gpus[node["op"]] += node["time_us"] / 1e3
    expected = {"Cast": 12.7, "RandomUniform": 7.9, "GreaterEqual": 5.5, "Mul": 3.5}
    assert dict(on_gpus.most_common(4)) == pytest.approx(expected, abs=0.05)
    # Launching them adds nothing.
    in_all = {op["op"]: op["time_us"] / 1e3 for op in run["ops"][:4]}
    assert in_all == pytest.approx(expected, abs=0.05)


def test_jaxs_kernels_go_by_their_sources(imported):
    run = imported("traces/jax-gpu.xplane.pb")
    assert run["traced_step_ms"]["count"] == 4
    products = {node["name"] for node in run["nodes"] if node["op"] == "dot_general"}
    assert {f"jit(step)/jvp(layer{i})/dot_general" for i in range(3)} <= products
    assert not [op for op in run["ops"] if "kernel" in op["op"].lower()]


def test_pytorch_behind_a_slow_data_loader(imported):
    run = imported("traces/torch-gpu.json.gz")
    assert run["traced_step_ms"]["count"] == 3
    assert run["traced_step_ms"]["median"] == pytest.approx(22, abs=0.2)
    assert run["breakdown"]["input_ms"] / 22.1 == pytest.approx(0.89, abs=0.01)
    assert run["advice"][0]["kind"] == "input_bound"
    on_gpu = [node for node in run["nodes"] if "GPU" in node["device"]]
    # Besides its 105 kernels, the GPU has 27 copies and fills.
    assert 3 * sum(node["calls"] for node in on_gpu) == 105 + 27
