"""Bad input gets one message that names the cause, and the daemon lives."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest

from tests.cli import graphs
from tests.harness.daemon import built_file


@pytest.fixture(autouse=True)
def bad_files(folder):
    example = built_file("examples/example.pb").read_bytes()
    Path("whole.pb").write_bytes(example)
    Path("cut.pb").write_bytes(example[: len(example) // 2])
    Path("cut.pbtxt").write_text(graphs.LAYER[:-20])
    Path("cut.npy").write_bytes(Path("x.npy").read_bytes()[:-4])
    Path("empty").touch()
    Path("directory").mkdir()
    Path("typo.txt").write_text("# threads\nintra_op_paralelism_threads: 2\n")
    Path("odd.pbtxt").write_text(
        graphs.placeholder("x", shape=[1])
        + graphs.float_node("a", "Levitate", "x")
        + graphs.float_node("b", "Teleport", "a")
    )
    np.save("text.npy", np.full((4, 3), "a"))
    np.save("wide.npy", np.zeros((4, 5), np.float32))
    np.save("objects.npy", np.array([{}]))


def check_refusal(daemon, words, status, parts):
    history = daemon.cli("runs", "--json").stdout
    result = daemon.cli(*shlex.split(words), check=False)
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    first, *rest = result.stderr.splitlines()
    assert first.startswith("stepscope: ")
    assert all(line.startswith("  ") for line in rest), result.stderr
    for part in parts:
        assert part in result.stderr
    alive = json.loads(daemon.cli("daemon", "status", "--json").stdout)
    assert alive["pid"] == daemon.process.pid
    assert daemon.cli("runs", "--json").stdout == history


@pytest.mark.parametrize(
    ("words", "parts"),
    [
        ("profile absent.pb", ["absent.pb", "no such file"]),
        ("inspect absent.pb", ["absent.pb", "no such file"]),
        ("profile directory", ["directory"]),
        ("profile empty", ["empty"]),
        ("profile cut.pb", ["cut.pb"]),
        ("profile cut.pbtxt", ["cut.pbtxt"]),
        ("profile x.npy", ["x.npy", "NumPy"]),
        ("profile odd.pbtxt", ["Levitate", "Teleport"]),
        ("profile layer.pbtxt --fetch produkt", ["'produkt", "'product"]),
        ("profile layer.pbtxt --run-node nowhere", ["nowhere"]),
        ("profile layer.pbtxt --feed nowhere=x.npy", ["nowhere"]),
        ("profile layer.pbtxt --feed x=absent.npy", ["absent.npy", "No such file"]),
        ("profile layer.pbtxt --feed x=cut.npy", ["cut.npy", "cut short"]),
        ("profile layer.pbtxt --feed x=whole.pb", ["whole.pb", "neither a .npy"]),
        ("profile layer.pbtxt --feed x=objects.npy", ["objects.npy", "pickled"]),
        ("profile layer.pbtxt --feed x=wide.npy", ["[4,5]", "[?,3]"]),
        ("profile layer.pbtxt --feed x=text.npy", ["string", "float32"]),
        ("profile layer.pbtxt --shape x=4", ["x=4", "[?,3]"]),
        (
            "profile layer.pbtxt --config typo.txt",
            ["typo.txt:2", "'intra_op_parallelism_threads'"],
        ),
        ("profile layer.pbtxt --config layer.pbtxt", ["layer.pbtxt:1", "'node'"]),
        ("profile layer.pbtxt --run-options typo.txt", ["typo.txt:2", "RunOptions"]),
        ("profile layer.pbtxt --set alow_soft_placement=1", ["'allow_soft_placement'"]),
        ("profile layer.pbtxt --set device_count.CPU=0", ["device_count.CPU"]),
        ("config check x.npy", ["x.npy", "not a ConfigProto"]),
        ("show 999", ["999"]),
        ("daemon status --target ./absent.sock", ["absent.sock"]),
    ],
)
def test_failures(daemon, words, parts):
    check_refusal(daemon, words, 1, parts)


@pytest.mark.parametrize(
    "words",
    [
        "",
        "profil",
        "profile",
        "run layer.pbtxt",
        "ops --jsno",
        "profile layer.pbtxt --config ''",
    ],
)
def test_wrong_usage(daemon, words):
    check_refusal(daemon, words, 2, ["--help"])


def test_an_output_directory_that_is_a_file_is_left_alone(daemon):
    before = Path("x.npy").read_bytes()
    result = daemon.cli("run", "layer.pbtxt", "--out", "x.npy", check=False)
    assert result.returncode == 1
    assert "cannot create the directory 'x.npy'" in result.stderr
    assert Path("x.npy").read_bytes() == before
