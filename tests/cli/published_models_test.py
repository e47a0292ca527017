"""Models in the forms in which people publish them, opened with no flag."""

import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

v1 = tf.compat.v1


def save_with_signature(function, *specs):
    module = tf.Module()
    module.serve = tf.function(function, input_signature=specs)
    tf.saved_model.save(module, "model", module.serve)


def test_keras_3_variables_that_only_the_object_graph_restores(daemon):
    dense = keras.layers.Dense(2, kernel_initializer="ones")
    model = keras.Sequential([keras.Input([3]), dense])
    tf.saved_model.save(model, "model")
    np.save("x.npy", np.float32([[1, 2, 3]]))
    daemon.cli("run", "model", "--feed", "inputs=x.npy", "--out", "o")
    assert np.load("o/out0.npy").tolist() == [[6, 6]]


class Adder(tf.Module):
    def __init__(self):
        self.bias = tf.Variable([1.0, 2.0, 3.0])

    @tf.function(input_signature=[tf.TensorSpec([None, 3], name="x")])
    def __call__(self, x):
        return x + self.bias

    @tf.function(input_signature=[tf.TensorSpec([3], name="by")])
    def train(self, by):
        return self.bias.assign_add(by)


def test_without_signatures_the_saved_function_runs(daemon):
    tf.saved_model.save(Adder(), "model", signatures={})
    np.save("x.npy", np.ones([1, 3], np.float32))
    daemon.cli("run", "model", "--feed", "x=x.npy", "--out", "o")
    assert np.load("o/out0.npy").tolist() == [[2, 3, 4]]


def test_profile_takes_the_likeliest_signature_and_says_so(daemon):
    model = Adder()
    signatures = {"a_train_step": model.train, "predict": model.__call__}
    tf.saved_model.save(model, "model", signatures)
    report = daemon.cli("profile", "model").stdout
    assert "model (predict)" in report and "--signature" in report


def test_tables_of_the_initializer_collection_are_filled_from_assets(daemon):
    Path("author").mkdir()
    Path("author/words").write_text("cat\ndog\n")
    with tf.Graph().as_default(), v1.Session() as session:
        path = tf.constant(str(Path("author/words").resolve()))
        v1.add_to_collection(v1.GraphKeys.ASSET_FILEPATHS, path)
        lines = tf.lookup.TextFileInitializer(path, tf.string, -2, tf.int64, -1)
        words = v1.placeholder(tf.string, [None])
        ids = v1.lookup.StaticHashTable(lines, -1).lookup(words)
        signature = v1.saved_model.predict_signature_def({"words": words}, {"id": ids})
        builder = v1.saved_model.Builder("model")
        builder.add_meta_graph_and_variables(
            session, ["transform"], {"transform_signature": signature}, [path]
        )
        builder.save()
    shutil.rmtree("author")
    np.save("words.npy", ["dog", "bird"])
    daemon.cli("run", "model", "--feed", "words=words.npy", "--out", "o")
    assert np.load("o/out0.npy").tolist() == [1, -1]


@pytest.mark.parametrize("scope", ["loss/dense_loss", "Crossentropy"])
def test_a_training_checkpoint_gives_its_forward_pass(daemon, scope):
    """Keras 1 assigns its updates itself, and TFLearn averages its loss."""
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 3], "x")
        target = v1.placeholder(tf.float32, [None, 2], "target")
        weights = v1.get_variable("w", initializer=tf.ones([3, 2]), use_resource=False)
        y = tf.nn.softmax(x @ weights, name="prediction")
        with tf.name_scope(scope):
            loss = -tf.reduce_mean(target * tf.math.log(y))
        with tf.name_scope("training/SGD"):
            (gradient,) = tf.gradients(loss, weights)
            if scope == "Crossentropy":
                v1.train.ExponentialMovingAverage(0.9).apply([loss])
                v1.train.AdamOptimizer().apply_gradients([(gradient, weights)])
            else:
                v1.assign(weights, weights - 0.1 * gradient)
        session.run(v1.global_variables_initializer())
        v1.train.Saver().save(session, "./model")
    report = daemon.cli("profile", "model.meta").stdout
    outputs = report.split("Outputs\n")[1].split("\n\n")[0]
    assert outputs.split() == ["prediction:0", "float32[1,2]"]


FEATURES = {
    "size": tf.io.FixedLenFeature([3], tf.float32),
    "ids": tf.io.VarLenFeature(tf.int64),
    "photo": tf.io.FixedLenFeature([], tf.string),
}


def parse(examples):
    parsed = tf.io.parse_example(examples, FEATURES)
    photo = tf.io.decode_jpeg(parsed["photo"][0])
    return parsed["size"], parsed["ids"].values, photo


@pytest.mark.parametrize(
    ("function", "shape", "op"),
    [
        (parse, [None], "ParseExampleV2"),
        (tf.io.decode_jpeg, [], "DecodeJpeg"),
        (tf.io.decode_png, [], "DecodePng"),
        (tf.audio.decode_wav, [], "DecodeWav"),
        (tf.strings.to_number, [None], "StringToNumber"),
    ],
)
def test_strings_are_invented_for_what_reads_them(daemon, function, shape, op):
    save_with_signature(
        lambda text: tf.nest.flatten(function(text)), tf.TensorSpec(shape, tf.string)
    )
    assert op in daemon.cli("profile", "model").stdout


def test_invented_words_come_from_the_vocabulary(daemon):
    module = tf.Module()
    entries = tf.lookup.KeyValueTensorInitializer(["cat", "dog"], [0, 1])
    module.table = tf.lookup.StaticHashTable(entries, 9)
    # The gather fails on a word that the table lacks.
    module.serve = tf.function(
        lambda words: tf.gather([0.5, 1.5], module.table.lookup(words)),
        input_signature=[tf.TensorSpec([8], tf.string)],
    )
    tf.saved_model.save(module, "model", module.serve)
    assert "float32[8]" in daemon.cli("profile", "model").stdout


def save_model_with_pipeline():
    Path("model").mkdir()
    with tf.io.TFRecordWriter("model/photos") as writer:
        for _ in range(6):
            writer.write(tf.io.encode_png(tf.ones([600, 600, 3], tf.uint8)).numpy())
    with tf.Graph().as_default() as graph:
        photos = tf.data.TFRecordDataset(str(Path("model/photos").resolve()))
        photos = photos.map(
            lambda file: tf.image.resize(tf.io.decode_png(file, 3), [8, 8])
        )
        batch = v1.data.make_one_shot_iterator(photos.batch(2, True)).get_next()
        tf.reduce_mean(batch, name="mean")
    tf.io.write_graph(graph, "model", "graph.pb", as_text=False)


def test_a_profile_runs_the_models_pipeline_and_names_the_slow_stage(daemon):
    save_model_with_pipeline()
    report = daemon.cli("profile", "model/graph.pb").stdout
    assert "own input pipeline" in report
    finding = report.split("\nAdvice\n")[1]
    assert "The step waits for its input" in finding and "map" in finding.lower()


def test_without_its_files_the_pipelines_outputs_are_fed(daemon):
    save_model_with_pipeline()
    Path("model/photos").unlink()
    report = daemon.cli("profile", "model/graph.pb").stdout
    assert "IteratorGetNext:0  float32[2,8,8,3]  random" in report
    assert "photos" in report.split("\nNotes\n")[1]
