"""Runs whose steps are on a stock TensorFlow server."""

import json
import socket

import numpy as np
import pytest

from tests.harness.stock_server import free_address, stock_server


@pytest.fixture(scope="module")
def engine():
    with stock_server() as address:
        yield address


def test_the_server_listens_on_loopback_only(engine):
    # The port could not be bound here if the server held it on every address.
    with socket.socket() as probe:
        probe.bind(("127.0.0.2", int(engine.rpartition(":")[2])))


def test_a_server_gives_the_same_outputs(daemon, engine):
    words = ["run", "layer.pbtxt", "--feed", "x=x.npy", "w=w.npy", "--out"]
    daemon.cli(*words, "ours")
    daemon.cli(*words, "theirs", "--engine", engine)
    np.testing.assert_allclose(
        np.load("theirs/out0.npy"), np.load("ours/out0.npy"), rtol=1e-6
    )


def test_a_profile_names_its_engine_and_has_the_servers_nodes(daemon, engine):
    run = json.loads(
        daemon.cli("profile", "layer.pbtxt", "--engine", engine, "--json").stdout
    )
    assert run["engine"] == engine
    product = next(node for node in run["nodes"] if "MatMul" in node["op"])
    assert product["device"].startswith("/job:local/")


def test_tuning_a_server_says_what_it_cannot_reach(daemon, engine):
    words = ["tune", "layer.pbtxt", "--engine", engine, "--budget", 2, "--json"]
    result = json.loads(daemon.cli(*words).stdout)
    assert f"# Measured on the TensorFlow server at {engine}." in result["python"]
    unreachable = {each["field"] for each in result["unreachable"]}
    assert {
        "intra_op_parallelism_threads",
        "stepscope.disable_tiled_kernels",
    } <= unreachable
    tried = {c.split("=")[0] for trial in result["trials"] for c in trial["changes"]}
    assert tried
    assert not tried & unreachable


@pytest.mark.parametrize("address", ["grpc://{}", "http://{}"])
def test_a_server_that_is_not_there_is_named(daemon, address):
    absent = address.format(free_address())
    result = daemon.cli("profile", "layer.pbtxt", "--engine", absent, check=False)
    assert result.returncode == 1
    assert absent in result.stderr
