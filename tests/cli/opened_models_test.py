"""A model that is opened reads only its own files, writes none, and always ends."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from tests.harness.daemon import Daemon
from tests.harness.watching import eventually

v1 = tf.compat.v1


@contextmanager
def saved(prefix, **saver):
    """Saves the graph that is built inside, with its variables' first values."""
    Path(prefix).parent.mkdir(exist_ok=True)
    with tf.Graph().as_default(), v1.Session() as session:
        yield
        session.run(v1.global_variables_initializer())
        v1.train.Saver(**saver).save(session, str(prefix))


@contextmanager
def frozen(file):
    with tf.Graph().as_default() as graph:
        yield
    Path(file).write_bytes(graph.as_graph_def().SerializeToString())


def refusal(daemon, *words):
    result = daemon.cli(*words, check=False)
    assert result.returncode == 1, result.stderr
    return result.stderr


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).iterdir()}


def test_a_model_writes_only_under_an_allowed_path(daemon, folder):
    with saved("m/model"):
        x = v1.placeholder(tf.float32, [2], "x")
        save = tf.raw_ops.SaveV2(
            prefix=f"{folder}/m/model",
            tensor_names=["w"],
            shape_and_slices=[""],
            tensors=[x],
        )
        w = v1.Variable([7.0, 8.0], name="w")
        with tf.control_dependencies([save]):
            tf.multiply(w, 2.0, name="y")
    before = contents("m")
    words = ["profile", "m/model.meta", "--steps", 1]
    assert "--allow-path" in refusal(daemon, *words)
    assert contents("m") == before
    with Daemon(["--allow-path", folder / "m"]) as allowing:
        allowing.cli(*words)
    assert contents("m") != before


def test_a_lone_model_reads_only_what_lies_with_it(folder):
    home = folder / "home"
    own = ["net/words.txt", "net/assets/words.txt"]
    foreign = ["taxes.txt", ".ssh/id", "net/.env", "net/private/notes.txt"]
    for name in own + foreign:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(name)
    for model in ["model.pb", "net/model.pb"]:
        with frozen(home / model):
            tf.io.read_file(v1.placeholder(tf.string, [], "path"))
    with saved(home / "trained"):
        tf.multiply(v1.Variable(3.0), 2.0, name="y")

    with Daemon(env={"HOME": str(home)}) as daemon:

        def may_read(model, name):
            np.save("path.npy", str(home / name))
            words = ["run", home / model, "--feed", "path=path.npy", "--out", "o"]
            result = daemon.cli(*words, check=False)
            assert result.returncode == 0 or "may not touch" in result.stderr
            return result.returncode == 0

        assert [name for name in own + foreign if may_read("model.pb", name)] == []
        assert [name for name in own + foreign if may_read("net/model.pb", name)] == own
        daemon.cli("run", home / "trained.meta", "--out", "o")
        assert np.load("o/out0.npy") == 6


def test_no_out_replaces_a_file_of_the_model(daemon):
    with saved("m/model"), tf.name_scope("other"):
        tf.multiply(v1.Variable(3.0), 2.0)
    shutil.copytree("m", "weights")
    module = tf.Module()
    module.w = tf.Variable(3.0)
    module.words = tf.saved_model.Asset("layer.pbtxt")
    module.call = tf.function(lambda: module.w * 2, input_signature=[])
    tf.saved_model.save(module, "saved", module.call)
    for model, folders in [
        (["m"], ["m"]),
        (["m/model.meta", "--checkpoint", "weights/model"], ["m", "weights"]),
        (["saved"], ["saved"]),
    ]:
        run = json.loads(daemon.cli("profile", *model, "--steps", 1, "--json").stdout)
        files = {file for each in folders for file in Path(each).rglob("*")}
        for file in files - {Path("weights/model.meta"), Path("weights/checkpoint")}:
            if file.is_dir():
                continue
            export = ["export", run["run_id"], "--format", "csv"]
            for words in [export, ["tune", *model]]:
                assert "a file of the model" in refusal(daemon, *words, "--out", file)


@pytest.mark.parametrize("is_resource", [False, True])
def test_a_checkpoint_of_another_shape_is_refused(daemon, is_resource):
    for size in [2, 3]:
        with saved(f"{size}/model"):
            w = v1.Variable(tf.ones([size]), name="w", use_resource=is_resource)
            tf.reduce_sum(w, name="y")
    said = refusal(daemon, "run", "2", "--checkpoint", "3/model", "--out", "o")
    assert "cannot restore" in said
    assert all(shape in said for shape in ["[2]", "[3]"])


def test_a_saved_model_with_weights_of_another_shape_is_refused(daemon):
    module = tf.Module()
    for size in [2, 3]:
        module.w = tf.Variable(tf.ones([size]), name="w")
        total = tf.function(lambda: tf.reduce_sum(module.w), input_signature=[])
        tf.saved_model.save(module, str(size), total)
    shutil.copytree("3/variables", "2/variables", dirs_exist_ok=True)
    assert "the shape [3], but the graph declares [2]" in refusal(
        daemon, "profile", "2"
    )


@pytest.mark.parametrize("version", [v1.train.SaverDef.V1, v1.train.SaverDef.V2])
def test_a_rerun_notices_a_changed_checkpoint(daemon, version):
    with tf.Graph().as_default(), v1.Session() as session:
        w = v1.Variable(0.0)
        tf.multiply(w, v1.placeholder(tf.float32, []), name="y")
        saver = v1.train.Saver(write_version=version)
        saver.export_meta_graph("model.meta")

        def save(value):
            session.run(w.initializer, {w.initializer.inputs[1]: value})
            saver.save(session, "./model", write_meta_graph=False)

        save(1)
        words = ["profile", "model.meta", "--steps", 1, "--json"]
        run = json.loads(daemon.cli(*words).stdout)["run_id"]
        again = ["compare", run, run, "--rerun", "--budget", 0.01]
        save(2)
        assert "model' has changed since run" in refusal(daemon, *again)
        save(1)
        daemon.cli(*again)


def test_a_model_with_a_queue_runner_runs_it(daemon):
    with saved("m/model"):
        batch = v1.train.batch([tf.random.uniform([8])], 4)
        tf.matmul(batch, v1.Variable(tf.ones([8, 2])), name="y")
    report = daemon.cli("profile", "m").stdout
    assert "own input pipeline feeds 'batch'" in report
    assert "fraction_of_32_full" not in report
    daemon.cli("profile", "m", "--shape", "batch=4,8", "--steps", 1)


@pytest.mark.parametrize("threads", [1, 4])
def test_only_a_wait_that_nothing_can_end_fails(daemon, threads):
    with frozen("model"):
        queue = v1.FIFOQueue(3, [tf.float32], [[]], name="line")
        queue.enqueue(1.0, name="put")
        queue.enqueue_many([tf.ones([3])], name="fill")
        queue.dequeue(name="take")
        queue.dequeue_many(9, name="take_nine")
        queue.enqueue_many([tf.ones([9])], name="put_nine")
        noise = tf.random.uniform([300, 300])
        queue.enqueue(tf.reduce_sum(noise @ noise @ noise), name="put_slowly")
        loop = tf.while_loop(lambda x: x < 5, lambda x: x + queue.dequeue(), [0.0])
        tf.identity(loop, name="loop")
    words = ["profile", "model", "--set", f"inter_op_parallelism_threads={threads}"]
    for flags, cause in [
        ("--run-node put", "is full"),
        ("--run-node take --init fill", "has 0 of the 1"),
        ("--run-node put --init take", "has 0 of the 1"),
        ("--run-node take_nine put_slowly", "has 1 of the 9"),
        ("--fetch loop --init fill", "has 0 of the 1"),
    ]:
        assert f"the queue 'line' {cause}" in refusal(daemon, *words, *flags.split())
    for nodes in ["take put_slowly", "take_nine put_nine"]:
        daemon.cli(*words, "--run-node", *nodes.split())


def test_a_step_may_wait_for_a_concurrent_one(daemon):
    with frozen("model"):
        queue = v1.FIFOQueue(1, [tf.float32], [[]])
        queue.enqueue(1.0, name="put")
        noise = tf.random.uniform([99, 99]) * queue.dequeue()
        queue.enqueue(tf.reduce_max(noise @ noise) * 0, name="pass_on")
    words = ["model", "--init", "put", "--run-node", "pass_on", "--budget", 0.3]
    result = json.loads(daemon.cli("tune", *words, "--clients", 3, "--json").stdout)
    assert [trial["reason"] for trial in result["trials"] if trial["reason"]] == []


def test_a_stock_clients_step_waits_for_a_later_one():
    with (
        Daemon(listen=True) as daemon,
        tf.Graph().as_default(),
        v1.Session(daemon.target) as session,
        ThreadPoolExecutor(1) as pool,
    ):
        queue = v1.FIFOQueue(1, [tf.int32], [[]])
        fill, size, take = queue.enqueue_many([[1, 2]]), queue.size(), queue.dequeue()
        filling = pool.submit(session.run, fill)
        assert eventually(lambda: session.run(size) == 1)
        assert not filling.done()
        assert [session.run(take), session.run(take)] == [1, 2]
        filling.result()


def test_every_op_takes_a_file_url(folder):
    url = folder.as_uri()
    Path("words").write_text("a\nb\n")
    with (
        Daemon(["--allow-path", folder], listen=True) as daemon,
        tf.Graph().as_default(),
        v1.Session(daemon.target) as session,
    ):
        w = v1.Variable(3.0)
        session.run(w.initializer)
        saver = v1.train.Saver(sharded=True)
        saver.save(session, f"{url}/model", write_meta_graph=False)
        session.run(w.assign(0))
        saver.restore(session, f"{url}/model")
        assert session.run(w) == 3
        assert session.run(tf.io.read_file(f"{url}/words")) == b"a\nb\n"
        lines = tf.lookup.TextFileIndex
        source = tf.lookup.TextFileInitializer(
            f"{url}/words", tf.string, lines.WHOLE_LINE, tf.int64, lines.LINE_NUMBER
        )
        table = v1.lookup.StaticHashTable(source, -1)
        session.run(table.initializer)
        assert session.run(table.lookup(tf.constant("b"))) == 1
        session.run(tf.print("c", output_stream=f"{url}/words"))
        assert Path("words").read_text() == "a\nb\nc\n"
        with pytest.raises(tf.errors.PermissionDeniedError):
            session.run(tf.print("c", output_stream=f"{url}/../outside"))
