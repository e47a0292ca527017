"""Models as TensorFlow saves them, chosen with the command line's flags."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

v1 = tf.compat.v1


class Words(tf.Module):
    def __init__(self, vocabulary):
        self.scores = tf.Variable([0.5, 1.5, 2.5])
        lines = tf.lookup.TextFileInitializer(
            vocabulary,
            tf.string,
            tf.lookup.TextFileIndex.WHOLE_LINE,
            tf.int64,
            tf.lookup.TextFileIndex.LINE_NUMBER,
        )
        self.table = tf.lookup.StaticHashTable(lines, 0)

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
    def score(self, words):
        ids = self.table.lookup(words)
        return {"score": tf.gather(self.scores, ids), "id": ids}

    @tf.function(input_signature=[tf.TensorSpec([])])
    def reward(self, amount):
        return {"scores": self.scores.assign_add(tf.fill([3], amount))}


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    """Has been moved, and the vocabulary that it was made from is gone."""
    author = tmp_path_factory.mktemp("author")
    (author / "vocabulary.txt").write_text("none\ncat\ndog\n")
    model = Words(str(author / "vocabulary.txt"))
    signatures = {"serving_default": model.score, "reward": model.reward}
    tf.saved_model.save(model, str(author / "model"), signatures)
    moved = shutil.move(author / "model", tmp_path_factory.mktemp("user") / "modèle")
    shutil.rmtree(author)
    return moved


def build_scaler():
    x = v1.placeholder(tf.float32, [None, 3], name="x")
    scale = v1.get_variable("scale", initializer=1.0)
    tf.multiply(x, scale, name="y")
    return scale


def test_a_saved_model_with_an_asset(daemon, words):
    np.save("words.npy", ["dog", "bird", "cat"])
    for model in [words, words / "saved_model.pb", words / "assets/vocabulary.txt"]:
        report = daemon.cli("run", model, "--feed", "words=words.npy", "--out", "o")
        assert np.load("o/out0.npy").tolist() == [2, 0, 1]
        assert np.load("o/out1.npy").tolist() == [2.5, 0.5, 1.5]
        assert "modèle" in report.stdout
    assert "string[1]" in daemon.cli("profile", words).stdout


def test_each_run_starts_from_the_stored_state(daemon, words):
    np.save("one.npy", np.float32(1))
    flags = ["--signature", "reward", "--feed", "amount=one.npy"]
    daemon.cli("profile", words, *flags)
    daemon.cli("run", words, *flags, "--fetch", "scores", "--out", "o")
    assert np.load("o/out0.npy").tolist() == [1.5, 2.5, 3.5]


def test_inspect_lists_the_signatures(daemon, words):
    model = json.loads(daemon.cli("inspect", words, "--json").stdout)
    assert (model["format"], model["tags"]) == ("saved_model", ["serve"])
    assert [each["name"] for each in model["signatures"]] == [
        "reward",
        model["signature"],
    ]
    assert [each["key"] for each in model["outputs"]] == ["id", "score"]
    assert model["variable_bytes"] == 12
    assert "(words) -> (id, score)" in daemon.cli("inspect", words).stdout
    wrong = daemon.cli("inspect", words, "--signature", "score", check=False)
    assert "one of reward, serving_default" in wrong.stderr


def test_a_damaged_or_missing_checkpoint(daemon, words):
    shutil.copytree(words, "copy")
    Path("copy/variables/variables.data-00000-of-00001").write_bytes(b"cut")
    flags = ["profile", "copy", "--signature", "reward"]
    assert "cannot restore the checkpoint" in daemon.cli(*flags, check=False).stderr
    shutil.rmtree("copy/variables")
    assert "copy the whole folder" in daemon.cli(*flags, check=False).stderr
    daemon.cli(*flags, "--checkpoint", words / "variables/variables")


def test_tags(daemon):
    builder = v1.saved_model.Builder("tagged")
    with tf.Graph().as_default(), v1.Session() as session:
        session.run(build_scaler().assign(3))
        builder.add_meta_graph_and_variables(session, ["train"])
        tf.negative(session.graph.get_tensor_by_name("y:0"), name="minus")
        builder.add_meta_graph(["serve", "gpu"])
    builder.save()
    assert "'train', 'gpu,serve'" in daemon.cli("inspect", "tagged", check=False).stderr
    flags = "--tags serve,gpu tagged --feed x=x.npy --out o"
    daemon.cli("run", *flags.split())
    np.testing.assert_array_equal(np.load("o/out0.npy"), -3 * np.load("x.npy"))


@pytest.mark.parametrize("version", [v1.train.SaverDef.V1, v1.train.SaverDef.V2])
def test_a_meta_graph_and_its_checkpoints(daemon, version):
    with tf.Graph().as_default(), v1.Session() as session:
        scale = build_scaler()
        saver = v1.train.Saver(write_version=version)
        for step, folder in [(2, "early"), (5, "late")]:
            Path(folder).mkdir()
            session.run(scale.assign(step))
            saver.save(session, f"{folder}/model.ckpt", global_step=step)
    for flags, factor in [
        ("early/model.ckpt-2.meta", 2),
        ("late/model.ckpt-5", 5),
        ("early --checkpoint late/model.ckpt-5", 5),
        ("--init scale/Assign late", 1),
    ]:
        daemon.cli("run", *flags.split(), "--feed", "x=x.npy", "--out", "o")
        np.testing.assert_array_equal(np.load("o/out0.npy"), factor * np.load("x.npy"))
