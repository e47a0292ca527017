"""A run's file restores it whole, and its page shows it in a browser."""

import json
import zlib
from pathlib import Path

import numpy as np
import pytest

from tests.cli.other_readers import read_with
from tests.harness.daemon import Daemon

FEEDS = ["--feed", "x=x.npy", "w=w.npy"]
HOSTILE = [
    "<script>document.title='taken'</script>",
    '"><img src=x onerror=alert(1)>',
    "</td></table><style>body{display:none}</style><!--",
    "'&amp;' \u202e" + "long" * 200,
]


def ask(daemon, *words):
    return json.loads(daemon.cli(*words, "--json").stdout)


def unpacked(path):
    return zlib.decompress(Path(path).read_bytes().split(b"\n", 1)[1])


def test_a_run_is_restored_whole_in_another_history(daemon):
    flags = [*FEEDS, "--set", "intra_op_parallelism_threads=1", "--name", "mine"]
    run = ask(daemon, "profile", "layer.pbtxt", *flags, "--steps", 6)
    daemon.cli("export", run["run_id"], "--format=run", "--out=a.stepscope")
    with Daemon() as other:
        restored = ask(other, "show", ask(other, "import", "a.stepscope")["run_id"])
        assert restored | {"run_id": run["run_id"]} == run
        # It can be a baseline, once its inputs are given again.
        refused = other.cli("compare", 1, 1, "--rerun", check=False)
        assert "give it again with --feed" in refused.stderr
        other.cli("compare", 1, 1, "--rerun", "--budget", 0.01, *FEEDS)


def test_values_are_exported_only_when_asked_for(daemon):
    secret = np.full([4, 3], 1234.5, np.float32)
    np.save("x.npy", secret)
    run = ask(daemon, "profile", "layer.pbtxt", *FEEDS, "--steps", 1)
    export = ["export", run["run_id"], "--format=run", "--out=a.stepscope"]
    daemon.cli(*export)
    assert secret[0].tobytes() not in unpacked("a.stepscope")
    assert b"1234" not in unpacked("a.stepscope").replace(str(Path.cwd()).encode(), b"")
    daemon.cli(*export, "--with-values")
    assert secret.tobytes() in unpacked("a.stepscope")


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda data: data[:-9], "truncated"),
        (lambda data: data.replace(b"run 1", b"run 2", 1), "a newer version"),
    ],
)
def test_a_damaged_run_is_refused(daemon, damage, words):
    run = ask(daemon, "profile", "layer.pbtxt", *FEEDS, "--steps", 1)
    daemon.cli("export", run["run_id"], "--format=run", "--out=a.stepscope")
    Path("a.stepscope").write_bytes(damage(Path("a.stepscope").read_bytes()))
    assert words in daemon.cli("import", "a.stepscope", check=False).stderr


def hostile_run(daemon, micros):
    events = []
    for step in range(4):
        begin = 10_000 * step
        marker = {"name": "train", "ts": begin, "dur": 10_000}
        events.append(marker | {"args": {"step_num": step}})
        events += [
            {"name": name, "cat": name, "ts": begin + 1000 * i, "dur": micros}
            for i, name in enumerate(HOSTILE)
        ]
    Path("<b>.json").write_text(json.dumps([each | {"ph": "X"} for each in events]))
    return ask(daemon, "import", "<b>.json", "--name", HOSTILE[0])["run_id"]


def test_a_browser_shows_hostile_names_as_text(daemon):
    first, second = hostile_run(daemon, 500), hostile_run(daemon, 1000)
    daemon.cli("export", first, "--format=html", "--out=run.html")
    daemon.cli("export", first, second, "--format=html", "--out=both.html")
    run, both = read_with("firefox", Path("run.html"), Path("both.html"))
    assert run["title"] == f'Run {first}: <b>.json "{HOSTILE[0]}"'
    for page, charts in (run, 1), (both, 2):
        for name in HOSTILE:
            # The browser's text has no characters that only turn the direction.
            assert name.replace("\u202e", "") in page["text"]
        assert not {"script", "img"} & set(page["tags"])
        assert not {"src", "href", "onerror"} & set(page["attributes"])
        assert page["requests"] == []
        assert not page["overflows"]
        assert len([width for width in page["line_widths"] if width > 100]) == charts
    compute, *_, idle = run["stack_widths"]
    assert compute / (compute + idle) == pytest.approx(0.2, abs=0.01)
