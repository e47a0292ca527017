"""TensorFlow jobs with one planted bottleneck each, and the same jobs after the advice."""

import itertools
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

Step = Callable[[], Any]

STEPS = 7


def _consumer(dataset: Any) -> Step:
    batches = iter(dataset)
    weights = tf.ones([600, 600])

    def step() -> Any:
        scale = tf.reduce_mean(tf.cast(next(batches), tf.float32))
        return (weights * scale) @ weights @ weights

    return tf.function(step)


def _decoding(fixed: bool) -> Step:
    pixels = np.random.default_rng(0).integers(0, 255, (400, 400, 3), np.uint8)
    images = tf.data.Dataset.from_tensors(tf.io.encode_jpeg(pixels)).repeat(64)
    images = images.map(
        lambda file: tf.image.resize(tf.io.decode_jpeg(file, 3), (8, 8))
    )
    return _consumer((images.cache() if fixed else images).repeat().batch(64))


def _serial_map(fixed: bool) -> Step:
    """TensorFlow would run a map in parallel by itself, if it drew no random numbers."""
    dataset = tf.data.Dataset.range(1 << 30).map(
        lambda _: tf.sort(tf.random.uniform([1 << 16]))[0],
        num_parallel_calls=tf.data.AUTOTUNE if fixed else None,
    )
    return _consumer(dataset.batch(16).prefetch(1))


def _generator(fixed: bool) -> Step:
    def fetch() -> Iterator[int]:
        for index in range(8):
            time.sleep(0.008)
            yield index

    dataset = tf.data.Dataset.from_generator(
        fetch, output_signature=tf.TensorSpec([], tf.int64)
    )
    # A background thread that calls Python can deadlock with the iterator's deletion.
    options = tf.data.Options()
    options.experimental_optimization.inject_prefetch = False
    dataset = (dataset.cache() if fixed else dataset).repeat().batch(8)
    return _consumer(dataset.with_options(options))


def _python_arguments(fixed: bool) -> Step:
    weights = tf.ones([600, 600])
    function = tf.function(lambda rate: tf.nn.softmax(weights * rate) @ weights)
    rates = map(float, itertools.count())
    return lambda: function(tf.constant(next(rates)) if fixed else next(rates))


def _eager_loop(fixed: bool) -> Step:
    def step(x: Any) -> Any:
        for _ in range(300):
            x = tf.nn.softsign(x[::-1])
        return x

    x = tf.ones([8])
    function = tf.function(step) if fixed else step
    return lambda: function(x)


def _float64(fixed: bool) -> Step:
    x = tf.constant(np.eye(700, dtype=np.float32 if fixed else np.float64))
    function = tf.function(lambda x: x @ x @ x)
    return lambda: function(x)


def _unfused(fixed: bool) -> Step:
    def step(x: Any, y: Any) -> Any:
        for _ in range(8):
            x = tf.maximum(x * y - y, y) + x
        return x

    x = tf.ones([1 << 22])
    function = tf.function(step, jit_compile=fixed)
    return lambda: function(x, x)


def _numpy_between_steps(fixed: bool) -> Step:
    random = np.random.default_rng(0)

    def load() -> Any:
        return tf.constant(np.sort(random.normal(size=[4, 600, 600]))[0], tf.float32)

    function = tf.function(lambda x: x @ x @ x)
    loaded = load()
    return lambda: function(loaded if fixed else load())


@dataclass(frozen=True)
class Job:
    name: str
    kind: str
    # Words that the finding must have in order to name the cause.
    cause: str
    build: Callable[[bool], Step]

    def warm_step(self, *, fixed: bool) -> Step:
        step = self.build(fixed)
        for _ in range(3):
            step()
        return step

    def profile(self, logs: Path, *, fixed: bool) -> None:
        step = self.warm_step(fixed=fixed)
        with tf.profiler.experimental.Profile(str(logs)):
            for number in range(STEPS):
                with tf.profiler.experimental.Trace("train", step_num=number, _r=1):
                    step()

    def is_named_by(self, finding: Any) -> bool:
        text = " ".join(finding[part] for part in ("title", "evidence", "remedy"))
        return finding["kind"] == self.kind and self.cause in text


JOBS = [
    Job("decoding", "input_bound", "slow stage is map", _decoding),
    Job("serial map", "input_bound", "one element at a time. Pass", _serial_map),
    Job("generator", "input_bound", "slow stage is from_generator", _generator),
    Job("Python arguments", "retracing", "'<lambda>' traced", _python_arguments),
    Job("eager loop", "launch_bound", "tf.function", _eager_loop),
    Job("float64", "slow_dtype", "float64", _float64),
    Job("unfused chain", "missed_fusion", "jit_compile=True", _unfused),
    Job("NumPy between steps", "host_bound", "No op runs", _numpy_between_steps),
]
