"""tf.data pipelines give TensorFlow's elements, in its order."""

import time

# TensorFlow repeats the end of a remote dataset from a destructor. pytest would
# import this while it reports that, and fail if the next report cut in.
import tracemalloc  # noqa: F401
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.data.ops import multi_device_iterator_ops

from tests.cluster import pipelines
from tests.cluster.pipelines import ELEMENT, IN_MEMORY, OLD_VERSIONS, with_options
from tests.conformance.graph_level import (
    TracingSession,
    assert_covers,
    listed_ops,
    unoptimised,
)

pytestmark = pytest.mark.usefixtures("connected")

HERE, THERE = "/job:localhost/device:CPU:0", "/job:worker/device:CPU:0"
Dataset, raw, v1 = tf.data.Dataset, tf.raw_ops, tf.compat.v1


@pytest.fixture(scope="module")
def of_files(allowed):
    pipelines.write_files(allowed)
    return pipelines.from_files(allowed)


def two_passes(device, pipeline):
    with tf.device(device):
        dataset = pipeline()
        passes = [list(dataset.as_numpy_iterator()) for _ in range(2)]
        return passes, int(dataset.cardinality()), dataset.options().deterministic


@pytest.mark.parametrize("name", IN_MEMORY)
def test_elements_cardinality_and_options(name):
    np.testing.assert_equal(*(two_passes(at, IN_MEMORY[name]) for at in (THERE, HERE)))


# TensorFlow cannot optimise these two, which it does for an eager iterator.
@pytest.mark.parametrize(
    "name", sorted(pipelines.from_files(Path()).keys() - {"offsets", "old fixed"})
)
def test_files(name, of_files):
    np.testing.assert_equal(*(two_passes(at, of_files[name]) for at in (THERE, HERE)))


def test_a_cache_in_a_file_outlives_its_dataset(allowed):
    with tf.device(THERE):
        assert list(
            Dataset.range(9).cache(f"{allowed}/cache").take(1).as_numpy_iterator()
        ) == [0]
        for start in [3, 0]:
            cached = Dataset.range(start, 5).cache(f"{allowed}/cache")
            assert list(cached.as_numpy_iterator()) == [3, 4]


def test_files_outside_the_allowed_folders_are_refused(tmp_path):
    (tmp_path / "secret.txt").write_text("secret")
    with tf.device(THERE):
        for read in [
            tf.data.TextLineDataset,
            Dataset.list_files,
            Dataset.range(1).cache,
        ]:
            with pytest.raises(tf.errors.PermissionDeniedError):
                list(read(f"{tmp_path}/secret.txt").as_numpy_iterator())


def test_a_python_generator_runs_on_the_client():
    with tf.device(THERE):
        squares = Dataset.from_generator(
            lambda: (x * x for x in range(5)), output_signature=pipelines.SCALAR
        )
        halves = squares.map(lambda x: tf.numpy_function(np.negative, [x], tf.int64))
        assert list(halves.prefetch(2).as_numpy_iterator()) == [0, -1, -4, -9, -16]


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


@pytest.mark.parametrize(
    ("ahead", "most"),
    [
        (lambda source: source.prefetch(5), 6),
        (lambda source: source.map(abs, num_parallel_calls=5), 6),
        (lambda source: source.prefetch(tf.data.AUTOTUNE), 65),
        (lambda source: Dataset.range(1).interleave(lambda _: source, 1, 1, 1), 9),
    ],
)
def test_a_stage_runs_ahead_between_steps_and_stops_when_its_buffer_is_full(
    ahead, most
):
    with tf.device(THERE):
        made = tf.Variable(0)
        iterator = iter(ahead(Dataset.counter().map(lambda _: made.assign_add(1))))
        assert next(iterator) == 1
        while made < most - 1:
            time.sleep(0.01)
        time.sleep(0.1)
        assert made <= most


def test_closing_a_session_stops_a_stage_that_would_never_end(connected):
    with tf.Graph().as_default():
        stuck = Dataset.counter().filter(lambda x: x < 1).prefetch(1)
        element = v1.data.make_one_shot_iterator(stuck).get_next()
        with v1.Session(connected.target) as session:
            assert session.run(element) == 0
            with pytest.raises(tf.errors.DeadlineExceededError):
                session.run(element, options=v1.RunOptions(timeout_in_ms=50))


def session_graph():
    with tf.Graph().as_default() as graph:
        dataset = Dataset.range(8).shuffle(8, seed=3).map(lambda x: x * x).batch(3)
        iterator = v1.data.make_initializable_iterator(dataset)
        return graph, iterator.initializer, iterator.get_next()


def test_a_session_iterates(connected):
    def batches(target):
        graph, start, batch = session_graph()
        with v1.Session(target, graph) as session:
            with pytest.raises(tf.errors.FailedPreconditionError):
                session.run(batch)
            session.run(start)
            seen = [session.run(batch).tolist() for _ in range(3)]
            with pytest.raises(tf.errors.OutOfRangeError):
                session.run(batch)
            return seen

    assert batches(connected.target) == batches("")


@tf.function
def asked(dataset):
    resource = iter(dataset)._iterator_resource
    return (
        raw.IteratorGetNextSync(
            iterator=resource, output_types=[tf.int64], output_shapes=[[]]
        ),
        raw.GetOptions(input_dataset=tf.data.experimental.to_variant(dataset)),
        dataset.cardinality(),
    )


def test_faults_are_errors(of_files, allowed):
    faulty = [
        (
            tf.errors.InvalidArgumentError,
            "make a batch",
            lambda: pipelines.growing().batch(3),
        ),
        (
            tf.errors.DataLossError,
            "cannot pad",
            lambda: pipelines.growing().padded_batch(4, [1]),
        ),
        (
            tf.errors.DataLossError,
            "cut.bad.*cut short",
            lambda: tf.data.TFRecordDataset(f"{allowed}/cut.bad"),
        ),
        (
            tf.errors.DataLossError,
            "compression type",
            lambda: tf.data.TFRecordDataset(f"{allowed}/0.recordsGZIP"),
        ),
        (
            tf.errors.NotFoundError,
            "absent",
            lambda: tf.data.TextLineDataset(f"{allowed}/absent"),
        ),
        (
            tf.errors.InvalidArgumentError,
            "record 1 of.*table.csv.*field 0",
            lambda: tf.data.experimental.CsvDataset(
                f"{allowed}/table.csv", [0, "", 0.0]
            ),
        ),
        (
            tf.errors.FailedPreconditionError,
            "only 3",
            lambda: Dataset.range(3).apply(tf.data.experimental.assert_cardinality(4)),
        ),
    ]
    with tf.device(THERE):
        for error, message, pipeline in faulty:
            with pytest.raises(error, match=message):
                list(pipeline().as_numpy_iterator())
        with pytest.raises(tf.errors.InvalidArgumentError, match="output_types"):
            asked(Dataset.from_tensors(1.0))[0][0].numpy()
        assert asked(Dataset.range(4, 9))[0][0].numpy() == 4


@tf.function
def total_of(pipeline):
    """Depends on the order of the elements too."""
    total = 0.0
    # TensorFlow fails when it rewrites some old versions of its ops.
    options = tf.data.Options()
    options.autotune.enabled = False
    options.experimental_optimization.apply_default_optimizations = False
    options.experimental_optimization.inject_prefetch = False
    for element in iter(pipeline().with_options(options)):
        first = tf.nest.flatten(element)[0]
        if first.dtype == tf.string:
            first = tf.strings.to_hash_bucket_fast(first, 99)
        total = total / 2 + tf.reduce_sum(tf.cast(first, tf.float32))
    return total


def consumers(allowed):
    source = Dataset.range(3, 9)
    yield source.take(1).get_single_element(), tf.data.experimental.at(source, 2)
    yield source.reduce(np.int64(1), tf.multiply)
    yield tf.data.experimental.TFRecordWriter(f"{allowed}/written", "GZIP").write(
        source.map(tf.strings.as_string)
    )
    yield total_of(lambda: tf.data.TFRecordDataset(f"{allowed}/written", "GZIP"))
    table = tf.data.experimental.table_from_dataset(
        source.map(lambda x: (x, -x)), default_value=0, key_dtype=tf.int64
    )
    yield table.initializer
    yield table.lookup(tf.constant([4, 1], tf.int64))


def iterators():
    source = Dataset.range(3, 9)
    one_shot = v1.data.make_one_shot_iterator(source)
    handle = one_shot.string_handle()
    yield one_shot.get_next()
    yield v1.data.Iterator.from_string_handle(handle, tf.int64).get_next()
    yield raw.IteratorGetNext(
        iterator=raw.IteratorFromStringHandle(string_handle=handle), **ELEMENT
    )
    yield tf.strings.regex_full_match(
        raw.IteratorGetDevice(resource=one_shot._iterator_resource), ".*CPU:0"
    )
    sharded = multi_device_iterator_ops.MultiDeviceIterator(source, ["/cpu:0"] * 2)
    yield sharded.initializer
    yield from [sharded.get_next()] * 2

    variant = tf.data.experimental.to_variant(source)
    devices = {"devices": ["/cpu:0"] * 2, **ELEMENT}
    old, old_sharded = (
        raw.AnonymousIteratorV2(**ELEMENT),
        raw.AnonymousMultiDeviceIterator(**devices),
    )
    for iterator in [
        raw.Iterator(shared_name="", container="", **ELEMENT),
        raw.AnonymousIterator(**ELEMENT),
        old.handle,
    ]:
        with tf.control_dependencies(
            [raw.MakeIterator(dataset=variant, iterator=iterator)]
        ):
            element = raw.IteratorGetNext(iterator=iterator, **ELEMENT)
        yield element
    for iterator in [raw.AnonymousMultiDeviceIteratorV3(**devices), old_sharded.handle]:
        number = raw.MultiDeviceIteratorInit(
            dataset=variant, multi_device_iterator=iterator, max_buffer_size=2
        )
        yield raw.MultiDeviceIteratorGetNextFromShard(
            multi_device_iterator=iterator,
            shard_num=1,
            incarnation_id=number,
            **ELEMENT,
        )
    back = raw.MultiDeviceIteratorToStringHandle(
        multi_device_iterator=sharded._multi_device_iterator_resource
    )
    yield raw.MultiDeviceIteratorFromStringHandle(string_handle=back).op
    yield raw.DeleteIterator(**old._asdict())
    yield raw.DeleteMultiDeviceIterator(
        multi_device_iterator=old_sharded.handle,
        iterators=[],
        deleter=old_sharded.deleter,
    )


def test_every_op_runs(connected, of_files, allowed):
    graph, start, batch = session_graph()
    with graph.as_default():
        steps = {
            f"{kind} {name}": total_of(pipeline)
            for kind, group in enumerate([IN_MEMORY, OLD_VERSIONS, of_files])
            for name, pipeline in group.items()
        }
        answers = tf.function(lambda: asked(with_options()))()
        steps |= enumerate([start, batch, answers, *consumers(allowed), *iterators()])
        # TensorFlow's own kernels for these ops fail.
        seeds = raw.AnonymousRandomSeedGenerator(seed=1, seed2=2)
        reshuffled = total_of(lambda: pipelines.seeded(seeds))
        table = raw.MutableDenseHashTable(empty_key=0, value_dtype=tf.int32)
        inserted = raw.LookupTableInsert(table_handle=table, keys=[2], values=[5])
        found = raw.LookupTableFind(table_handle=table, keys=[2, 3], default_value=7)
        with tf.control_dependencies([reshuffled]):
            newer = raw.AnonymousSeedGenerator(seed=1, seed2=1, reshuffle=True)
            deleted = [
                raw.DeleteRandomSeedGenerator(**seeds._asdict()),
                raw.DeleteSeedGenerator(**newer._asdict()),
                raw.DeleteMemoryCache(**raw.AnonymousMemoryCache()._asdict()),
            ]
    with (
        v1.Session(connected.target, graph, unoptimised()) as session,
        v1.Session("", graph, unoptimised()) as oracle,
    ):
        tracing = TracingSession(session, listed_ops(__file__))
        for name, step in steps.items():
            np.testing.assert_equal(tracing.run(step), oracle.run(step), str(name))
        assert tracing.run([reshuffled, deleted])[0] == oracle.run(steps["1 reshuffle"])
        tracing.run(inserted)
        assert tracing.run(found).tolist() == [5, 7]
    assert_covers(__file__, tracing.ran)
