"""tf.data pipelines give TensorFlow's elements, in its order."""

# TensorFlow repeats the end of a remote dataset from a destructor. pytest would
# import this while it reports that, and fail if the next report cut in.
import tracemalloc  # noqa: F401

import numpy as np
import pytest
import tensorflow as tf

from tests.conformance.graph_level import (
    TracingSession,
    assert_covers,
    listed_ops,
    unoptimised,
)

pytestmark = pytest.mark.usefixtures("connected")

HERE, THERE = "/job:localhost/device:CPU:0", "/job:worker/device:CPU:0"
Dataset = tf.data.Dataset
ROWS = np.arange(14, dtype=np.float32).reshape(7, 2)


def with_options():
    options = tf.data.Options()
    options.deterministic = True
    return Dataset.range(4).with_options(options).prefetch(2)


def mapped():
    scale = tf.constant(3, tf.int64) + 1
    return (
        Dataset.range(6)
        .map(lambda x: (x * scale, tf.fill([2], x)))
        .map(lambda x, y: x + y, num_parallel_calls=2)
    )


PIPELINES = {
    "range": lambda: Dataset.range(9, -3, -4, output_type=tf.float32),
    "empty": lambda: Dataset.range(3, 3).repeat(),
    "whole": lambda: Dataset.from_tensors((ROWS, "a")).repeat(2),
    "slices": lambda: Dataset.from_tensor_slices((ROWS, list("abcdefg"))).skip(2),
    "endless": lambda: Dataset.range(3).repeat().take(8),
    "all": lambda: Dataset.range(3).take(-1).concatenate(Dataset.range(5).skip(-1)),
    "zip": lambda: Dataset.zip(Dataset.range(5), Dataset.range(2).repeat()),
    "batch": lambda: Dataset.from_tensor_slices(ROWS).batch(3),
    "whole batches": lambda: Dataset.range(7).batch(3, drop_remainder=True),
    "map": mapped,
    "filter": lambda: Dataset.range(9).filter(lambda x: x % 3 == 1),
    "flat_map": lambda: Dataset.range(4).flat_map(lambda x: Dataset.range(x).map(abs)),
    "shuffle": lambda: Dataset.range(20).shuffle(6, seed=5),
    "shuffle once": lambda: Dataset.range(9).shuffle(
        20, seed=1, reshuffle_each_iteration=False
    ),
    "cache": lambda: Dataset.range(9).shuffle(9, seed=2).cache(),
    "random": lambda: Dataset.range(3).map(lambda _: tf.random.uniform([], seed=4)),
    "options": with_options,
}


def two_passes(device, pipeline):
    with tf.device(device):
        dataset = pipeline()
        passes = [list(dataset.as_numpy_iterator()) for _ in range(2)]
        return passes, int(dataset.cardinality()), dataset.options().deterministic


@pytest.mark.parametrize("name", PIPELINES)
def test_elements_cardinality_and_options(name):
    np.testing.assert_equal(*(two_passes(at, PIPELINES[name]) for at in (THERE, HERE)))


@tf.function
def summed():
    iterator = iter(Dataset.range(10).shuffle(4, seed=1))
    total = 100 * next(iterator)
    for element in iterator:
        total = 2 * total + element
    return total


def test_a_function_iterates():
    with tf.device(HERE):
        expected = summed().numpy()
    with tf.device(THERE):
        assert summed().numpy() == expected


def session_graph():
    with tf.Graph().as_default() as graph:
        dataset = Dataset.range(8).shuffle(8, seed=3).map(lambda x: x * x).batch(3)
        iterator = tf.compat.v1.data.make_initializable_iterator(dataset)
        return graph, iterator.initializer, iterator.get_next()


def test_a_session_iterates(connected):
    def batches(target):
        graph, start, batch = session_graph()
        with tf.compat.v1.Session(target, graph) as session:
            with pytest.raises(tf.errors.FailedPreconditionError):
                session.run(batch)
            session.run(start)
            seen = [session.run(batch).tolist() for _ in range(3)]
            with pytest.raises(tf.errors.OutOfRangeError):
                session.run(batch)
            return seen

    assert batches(connected.target) == batches("")


def ragged_batch():
    return Dataset.range(3).map(lambda x: tf.range(x)).batch(3)


@tf.function
def asked(dataset):
    resource = iter(dataset)._iterator_resource
    return (
        tf.raw_ops.IteratorGetNextSync(
            iterator=resource, output_types=[tf.int64], output_shapes=[[]]
        ),
        tf.raw_ops.GetOptions(input_dataset=tf.data.experimental.to_variant(dataset)),
        dataset.cardinality(),
    )


def test_faults_are_errors():
    with tf.device(THERE):
        with pytest.raises(tf.errors.InvalidArgumentError, match="make a batch"):
            list(ragged_batch().as_numpy_iterator())
        with pytest.raises(tf.errors.InvalidArgumentError, match="output_types"):
            asked(Dataset.from_tensors(1.0))[0][0].numpy()
        assert asked(Dataset.range(4, 9))[0][0].numpy() == 4


@tf.function
def total_of(pipeline):
    """Depends on the order of the elements too."""
    total = 0.0
    for element in iter(pipeline()):
        numbers = tf.cast(tf.nest.flatten(element)[0], tf.float32)
        total = 2 * total + tf.reduce_sum(numbers)
    return total


def test_every_op_runs(connected):
    graph, start, batch = session_graph()
    with graph.as_default():
        totals = [total_of(pipeline) for pipeline in PIPELINES.values()]
        answers = tf.function(lambda: asked(with_options()))()
    steps = [start, batch, totals, answers]
    with (
        tf.compat.v1.Session(connected.target, graph, unoptimised()) as session,
        tf.compat.v1.Session("", graph, unoptimised()) as oracle,
    ):
        tracing = TracingSession(session, listed_ops(__file__))
        for step in steps:
            np.testing.assert_equal(tracing.run(step), oracle.run(step))
    assert_covers(__file__, tracing.ran)
