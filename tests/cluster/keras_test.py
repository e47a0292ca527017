"""Ordinary Keras scripts give local TensorFlow's results inside the daemon's scope."""

# See datasets_test.py.
import tracemalloc  # noqa: F401

import keras
import numpy as np
import pytest
import tensorflow as tf

pytestmark = pytest.mark.usefixtures("connected")

HERE, THERE = "/job:localhost/device:CPU:0", "/job:worker/device:CPU:0"
AUTOTUNE = tf.data.AUTOTUNE
X = np.random.default_rng(0).normal(size=(48, 4)).astype(np.float32)
Y = (X.sum(1) > 0).astype(np.int64)
FEATURES = {
    "x": tf.io.FixedLenFeature([4], tf.float32),
    "y": tf.io.FixedLenFeature([], tf.int64),
}


def compiled():
    keras.utils.set_random_seed(1)
    model = keras.Sequential(
        [
            keras.Input([4]),
            keras.layers.Dense(8, "relu"),
            keras.layers.Dense(2, "softmax"),
        ]
    )
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    return model


def losses(data, **arguments):
    return (
        compiled()
        .fit(data(), epochs=3, verbose=0, shuffle=False, **arguments)
        .history["loss"]
    )


def on_both(run):
    results = []
    for device, name in [(THERE, "there"), (HERE, "here")]:
        with tf.device(device):
            results.append(run(name))
    np.testing.assert_allclose(*results, rtol=1e-5)


def check_records_and_callbacks(allowed, steps_per_epoch):
    for shard in range(3):
        with tf.io.TFRecordWriter(f"{allowed}/{shard}.tfrecord") as writer:
            for x, y in zip(X[shard::3], Y[shard::3], strict=True):
                record = tf.train.Example()
                record.features.feature["x"].float_list.value.extend(x)
                record.features.feature["y"].int64_list.value.append(y)
                writer.write(record.SerializeToString())

    def parse(record):
        features = tf.io.parse_single_example(record, FEATURES)
        return features["x"], features["y"]

    def data():
        files = tf.data.Dataset.list_files(f"{allowed}/*.tfrecord", seed=1)
        records = files.interleave(
            tf.data.TFRecordDataset, 2, num_parallel_calls=AUTOTUNE
        )
        return (
            records.map(parse, AUTOTUNE)
            .shuffle(16, seed=2)
            .padded_batch(8)
            .repeat(1 if steps_per_epoch is None else -1)
            .prefetch(AUTOTUNE)
        )

    def run(name):
        board = keras.callbacks.TensorBoard(allowed / name, histogram_freq=1)
        checkpoint = keras.callbacks.ModelCheckpoint(allowed / f"{name}.keras")
        history = losses(
            data, callbacks=[board, checkpoint], steps_per_epoch=steps_per_epoch
        )
        (log,) = (allowed / name / "train").glob("events.*")
        logged = [
            tf.make_ndarray(value.tensor)
            for event in tf.compat.v1.train.summary_iterator(str(log))
            for value in event.summary.value
            if value.tag == "epoch_loss"
        ]
        np.testing.assert_allclose(logged, history)
        return [
            *history,
            *keras.saving.load_model(allowed / f"{name}.keras")(X[:1]).numpy()[0],
        ]

    on_both(run)


def test_records_and_callbacks(allowed):
    check_records_and_callbacks(allowed, steps_per_epoch=6)


def test_batches_of_a_dataset_that_was_made_on_the_client():
    with tf.device(HERE):
        data = tf.data.Dataset.from_tensor_slices((X, Y)).batch(8)

    def run(_):
        model = compiled()
        return [model.train_on_batch(x, y)[0] for x, y in data]

    on_both(run)


@pytest.mark.parametrize("split", ["whitespace", "character"])
@pytest.mark.parametrize("mode", ["int", "multi_hot", "count", "tf_idf"])
def test_text_vectorization(mode, split):
    def run(_):
        layer = keras.layers.TextVectorization(output_mode=mode, split=split, ngrams=2)
        layer.adapt(["The cat sat.", "the dög, the cat", "a bird"])
        return layer(["the cat and the bird", "dög"]).numpy()

    on_both(run)


def test_hashed_crossing():
    on_both(
        lambda _: keras.layers.HashedCrossing(7)(
            (tf.constant(["a", "b", "c"]), tf.constant([1, 2, 3]))
        ).numpy()
    )
