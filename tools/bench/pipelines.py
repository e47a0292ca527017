"""Times input pipelines on the daemon and in TensorFlow, on the same cores."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import tensorflow as tf

from tests.harness.daemon import Daemon

AUTOTUNE = tf.data.AUTOTUNE
_NUMBERS = [f"number{i}" for i in range(13)]
_IDS = [f"id{i}" for i in range(26)]


def _example(**values: list[bytes] | list[int] | list[float]) -> bytes:
    example = tf.train.Example()
    kinds = {bytes: "bytes_list", int: "int64_list", float: "float_list"}
    for name, items in values.items():
        feature = example.features.feature[name]
        getattr(feature, kinds[type(items[0])]).value.extend(items)
    return bytes(example.SerializeToString())


def _write_shards(folder: Path) -> None:
    random = np.random.default_rng(0)

    def photo() -> bytes:
        coarse = tf.image.resize(random.uniform(0, 235, [12, 16, 3]), [375, 500])
        pixels = tf.cast(coarse + random.uniform(0, 20, [375, 500, 3]), tf.uint8)
        return _example(image=[tf.io.encode_jpeg(pixels).numpy()], label=[7])

    def click() -> bytes:
        numbers = {name: [float(random.random())] for name in _NUMBERS}
        ids = {name: [int(random.integers(10**6))] for name in _IDS}
        return _example(**numbers, **ids)

    for name, make, count in [("photos", photo, 64), ("clicks", click, 5000)]:
        for shard in range(4):
            with tf.io.TFRecordWriter(f"{folder}/{name}-{shard}") as writer:
                for _ in range(count):
                    writer.write(make())


def _records(pattern: Path) -> tf.data.Dataset:
    files = tf.data.Dataset.list_files(str(pattern), shuffle=False)
    return files.interleave(tf.data.TFRecordDataset, 4, num_parallel_calls=AUTOTUNE)


def _photos(folder: Path) -> tf.data.Dataset:
    def decode(record: tf.Tensor) -> tf.Tensor:
        features = {"image": tf.io.FixedLenFeature([], tf.string)}
        file = tf.io.parse_single_example(record, features)["image"]
        return tf.image.resize(tf.io.decode_jpeg(file, 3), [224, 224]) / 255

    return _records(folder / "photos-*").repeat(2).map(decode, AUTOTUNE).batch(32)


def _clicks(folder: Path) -> tf.data.Dataset:
    def parse(records: tf.Tensor) -> tf.Tensor:
        features = {name: tf.io.FixedLenFeature([], tf.float32) for name in _NUMBERS}
        features |= {name: tf.io.FixedLenFeature([], tf.int64) for name in _IDS}
        values = tf.io.parse_example(records, features).values()
        return tf.stack([tf.cast(value, tf.float32) for value in values], 1)

    return _records(folder / "clicks-*").repeat(4).batch(256).map(parse, AUTOTUNE)


def _tiny(_: Path) -> tf.data.Dataset:
    numbers = tf.data.Dataset.range(200_000).shuffle(1000, seed=1)
    return numbers.map(lambda x: tf.cast(x % 1000, tf.float32) / 8).batch(128)


_PIPELINES = {"JPEG decoding": _photos, "tf.Example": _clicks, "tiny elements": _tiny}


def _race(make: Callable[[], tf.data.Dataset], target: str, rounds: int) -> str:
    def add(sums: tf.Tensor, batch: tf.Tensor) -> tf.Tensor:
        both = [tf.cast(tf.shape(batch)[0], tf.float32), tf.reduce_sum(batch[-1])]
        return sums + tf.cast(both, tf.float64)

    with tf.Graph().as_default():
        sums = make().prefetch(AUTOTUNE).reduce(np.zeros(2), add)
        ours, theirs = tf.compat.v1.Session(target), tf.compat.v1.Session()
    with ours, theirs:
        wanted = theirs.run(sums)
        np.testing.assert_allclose(ours.run(sums), wanted, rtol=1e-5)
        rates: dict[tf.compat.v1.Session, list[float]] = {ours: [], theirs: []}
        for _ in range(rounds):
            for session, each in rates.items():
                start = time.perf_counter()
                session.run(sums)
                each.append(wanted[0] / (time.perf_counter() - start))
    fast, slow = map(statistics.median, rates.values())
    return f"{fast:>12,.0f}{slow:>12,.0f}{fast / slow:>8.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_shards(folder)
        print(f"{'elements a second':<20}{'Stepscope':>12}{'TensorFlow':>12}   ratio")
        with Daemon(["--allow-path", name], listen=True) as daemon:
            for title, make in _PIPELINES.items():
                row = _race(partial(make, folder), daemon.target, rounds)
                print(f"{title:<20}{row}", flush=True)


if __name__ == "__main__":
    main()
