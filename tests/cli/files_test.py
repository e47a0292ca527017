"""Files, names and paths as people have them give what clean ones give."""

import json
import os
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import json_format
from tensorflow.core.protobuf import config_pb2

from tests.cli import graphs
from tests.harness.daemon import Daemon, run_cli
from tests.harness.locales import in_locale

CONFIG = config_pb2.ConfigProto(
    intra_op_parallelism_threads=1,
    allow_soft_placement=True,
    graph_options={"rewrite_options": {"remapping": "OFF"}},
)
CONFIGS = {
    "binary": CONFIG.SerializeToString(),
    "printed": f"{CONFIG}\n".encode(),
    "from Windows": str(CONFIG).replace("\n", "\r\n").encode("utf-8-sig"),
    "comments": ("# réglages\n" + str(CONFIG).replace("\n", "  # why\n")).encode(),
    "JSON": json_format.MessageToJson(CONFIG).encode(),
    "JSON in snake case, from Windows": json_format.MessageToJson(
        CONFIG, preserving_proto_field_name=True
    )
    .replace("\n", "\r\n")
    .encode("utf-8-sig"),
}


def check_layer(daemon, *feeds):
    run = daemon.cli("run", "layer.pbtxt", "--out", ".", "--json", "--feed", *feeds)
    want = np.tanh(np.load("x.npy") @ np.load("w.npy"))
    np.testing.assert_allclose(np.load("out0.npy"), want, 1e-6, strict=True)
    return json.loads(run.stdout)


def refusal(daemon, file):
    result = daemon.cli("profile", "layer.pbtxt", "--feed", f"x={file}", check=False)
    assert result.returncode == 1
    assert file in result.stderr
    return result.stderr


@pytest.mark.parametrize("form", CONFIGS)
def test_a_config_in_any_form_under_any_name(daemon, form):
    Path("empty").touch()
    typed = [
        "intra_op_parallelism_threads=1",
        "allow_soft_placement=True",
        "graph_options.rewrite_options.remapping=off",
    ]
    want = daemon.cli("config", "check", "empty", "--json", "--set", *typed).stdout
    assert len(json.loads(want)) == len(typed)
    for name in ["config.json", "config.pb", "config.txt", "config"]:
        Path(name).write_bytes(CONFIGS[form])
        assert daemon.cli("config", "check", name, "--json").stdout == want


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_archive_gives_the_named_array_or_its_only_one(daemon, save):
    x, w = np.load("x.npy"), np.load("w.npy")
    save("both.npz", **{"w:0": w, "x": np.asfortranarray(x)})
    save("one.npz", x)
    check_layer(daemon, "x:0=both.npz", "w=both.npz")
    check_layer(daemon, "x=one.npz", "w=w.npy")


def test_an_archive_without_a_clear_choice_is_refused(daemon):
    np.savez("two.npz", np.load("x.npy"), np.load("w.npy"))
    assert "called 'x'; they include 'arr_0', 'arr_1'" in refusal(daemon, "two.npz")
    np.savez("none.npz")
    assert "without a .npy array" in refusal(daemon, "none.npz")
    np.savez("objects.npz", x=np.array([{}]))
    assert "pickled" in refusal(daemon, "objects.npz")


def test_a_damaged_archive_is_refused(daemon):
    x = np.load("x.npy")
    np.savez("whole.npz", x=x)
    whole = Path("whole.npz").read_bytes()
    Path("cut.npz").write_bytes(whole[:-30])
    assert "cut short" in refusal(daemon, "cut.npz")
    Path("changed.npz").write_bytes(whole.replace(x.tobytes(), (x + 1).tobytes()))
    assert "CRC" in refusal(daemon, "changed.npz")
    with zipfile.ZipFile("huge.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write("x.npy")
        archive.getinfo("x.npy").file_size = 1 << 31
    assert "2 GiB" in refusal(daemon, "huge.npz")


def test_wider_numbers_are_converted_with_a_note(daemon):
    np.save("double.npy", np.load("x.npy").astype(np.float64))
    run = check_layer(daemon, "x=double.npy", "w:0=w.npy")
    assert any("from float64 to float32" in note for note in run["notes"])
    Path("model").write_text(graphs.identity("DT_INT32"))
    np.save("long.npy", np.array([7, -(2**31)]))
    run = daemon.cli("run", "model", "--feed", "x=long.npy", "--out", ".", "--json")
    assert "from int64 to int32" in run.stdout
    assert np.load("out0.npy").tolist() == [7, -(2**31)]
    np.save("long.npy", np.array([2**31]))
    run = daemon.cli("run", "model", "--feed", "x=long.npy", "--out", ".", check=False)
    assert (run.returncode, "2147483648" in run.stderr) == (1, True)


@pytest.fixture(params=["C", "nonsense", "de_DE.utf8", "tr_TR.iso88599"])
def locale(request, tmp_path_factory):
    if "_" not in request.param:
        return {"LC_ALL": request.param}
    variables = in_locale(request.param, tmp_path_factory.mktemp("locales"))
    half = subprocess.check_output(["/usr/bin/printf", "%.1f", "5e-1"], env=variables)
    assert half == b"0,5"
    return variables


def test_odd_paths_in_any_locale(folder, locale):
    home = folder / "mes modèles (été)"
    (home / "ici").mkdir(parents=True)
    for name in ["layer.pbtxt", "x.npy", "w.npy"]:
        os.link(name, home / f"à {name}")
    state_dir = folder / ("état " * 30)
    with Daemon(state_dir=state_dir, env=locale):
        printed = run_cli(
            *["run", "../à layer.pbtxt", "--out", "ré sultats", "--json"],
            *["--feed", "x=../à x.npy", "w=../à w.npy"],
            state_dir=state_dir,
            cwd=home / "ici",
            env=locale,
        ).stdout
    assert json.loads(printed)["model_name"].startswith("à layer")
    want = np.tanh(np.load("x.npy") @ np.load("w.npy"))
    np.testing.assert_allclose(np.load(home / "ici/ré sultats/out0.npy"), want, 1e-6)
