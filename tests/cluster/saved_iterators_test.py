"""An iterator's position goes into a checkpoint, and a dataset into a graph."""

# See datasets_test.py.
import tracemalloc  # noqa: F401
from itertools import islice

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.framework import model_pb2

from tests.cluster import pipelines
from tests.cluster.pipelines import IN_MEMORY
from tests.conformance.graph_level import TracingSession, assert_covers, listed_ops

pytestmark = pytest.mark.usefixtures("connected")

HERE, THERE = "/job:localhost/device:CPU:0", "/job:worker/device:CPU:0"
Dataset, raw, v1 = tf.data.Dataset, tf.raw_ops, tf.compat.v1
AUTOTUNE = tf.data.AUTOTUNE

# As in TensorFlow, the state of a function's own random ops is not saved.
RESUMABLE = {name: make for name, make in IN_MEMORY.items() if name != "random"} | {
    "held windows": lambda: (
        Dataset.range(9).window(2).shuffle(3, seed=1).flat_map(lambda w: w)
    ),
    "held ragged": lambda: pipelines.dense(
        pipelines.growing().ragged_batch(2).prefetch(3)
    ),
    "held sparse": lambda: pipelines.dense(
        pipelines.growing().sparse_batch(2, [4]).shuffle(3, seed=1)
    ),
    "epochs": lambda: Dataset.range(4).shuffle(4, seed=1).repeat(3).prefetch(2),
}


def rest_of(iterator):
    elements = []
    while (element := iterator.get_next_as_optional()).has_value():
        elements.append(tf.nest.map_structure(np.asarray, element.get_value()))
    return elements


def check_resumes(make, prefix):
    with tf.device(THERE):
        count = len(rest_of(iter(make())))
        for taken in {min(1, count), count // 2, count}:
            saved, restored = iter(make()), iter(make())
            list(islice(saved, taken))
            path = tf.train.Checkpoint(iterator=saved).write(prefix)
            tf.train.Checkpoint(iterator=restored).read(path).assert_consumed()
            rest = rest_of(restored)
            assert len(rest) == count - taken
            np.testing.assert_equal(rest, rest_of(saved))


@pytest.mark.parametrize("name", RESUMABLE)
def test_a_new_iterator_resumes(name, allowed):
    check_resumes(RESUMABLE[name], f"{allowed}/position")


def test_a_new_iterator_resumes_in_files(allowed):
    pipelines.write_files(allowed)
    for make in pipelines.from_files(allowed).values():
        check_resumes(make, f"{allowed}/position")
    check_resumes(lambda: Dataset.range(6).cache(f"{allowed}/cache"), f"{allowed}/p")


def test_unseeded_shuffles_resume_too(allowed):
    check_resumes(
        lambda: Dataset.range(9).shuffle(9).map(abs, AUTOTUNE).repeat(3),
        f"{allowed}/position",
    )


def test_a_position_fits_only_its_dataset(connected):
    with tf.Graph().as_default(), v1.Session(connected.target) as session:
        nine = v1.data.make_one_shot_iterator(Dataset.range(9))
        for _ in range(7):
            session.run(nine.get_next())
        position = raw.SerializeIterator(resource_handle=nine._iterator_resource)
        for other in [Dataset.range(5), Dataset.range(9).map(abs)]:
            iterator = v1.data.make_one_shot_iterator(other)
            restore = raw.DeserializeIterator(
                resource_handle=iterator._iterator_resource, serialized=position
            )
            with pytest.raises(tf.errors.InvalidArgumentError, match="does not fit"):
                session.run(restore)
            assert session.run(iterator.get_next()) == 0


def test_the_position_of_tensorflows_own_iterator_is_refused(connected, allowed):
    with tf.device(HERE):
        path = tf.train.Checkpoint(i=iter(Dataset.range(3))).write(f"{allowed}/stock")
    (name,) = (n for n, _ in tf.train.list_variables(path) if n.startswith("i/"))
    with tf.Graph().as_default(), v1.Session(connected.target) as session:
        (position,) = raw.RestoreV2(
            prefix=path, tensor_names=[name], shape_and_slices=[""], dtypes=[tf.variant]
        )
        with pytest.raises(tf.errors.UnimplementedError, match="only TensorFlow can"):
            session.run(position.op)


@pytest.mark.parametrize("name", IN_MEMORY)
def test_tensorflow_runs_the_graph_of_a_dataset(name):
    with tf.device(THERE):
        dataset = IN_MEMORY[name]()
        graph = dataset._as_serialized_graph(strip_device_assignment=True).numpy()
        wanted = rest_of(iter(dataset))
    if name == "random":
        (draw,) = v1.GraphDef.FromString(graph).library.function
        assert draw.signature.is_stateful
    with tf.device(HERE):
        copy = tf.data.experimental.from_variant(
            raw.DatasetFromGraph(graph_def=graph), dataset.element_spec
        )
        np.testing.assert_equal(rest_of(iter(copy)), wanted)


def test_the_ops_in_a_session(connected):
    with tf.Graph().as_default(), v1.Session(connected.target) as plain:
        session = TracingSession(plain, listed_ops(__file__))
        dataset = Dataset.range(9).map(
            lambda x: x + tf.random.uniform([], 0, 1, tf.int64)
        )
        variant = tf.data.experimental.to_variant(dataset)
        iterator = v1.data.make_initializable_iterator(dataset.batch(2))
        handle, batch = iterator._iterator_resource, iterator.get_next()
        session.run(iterator.initializer)
        session.run(batch)
        position = raw.SerializeIterator(resource_handle=handle)
        session.run(
            raw.DeserializeIterator(resource_handle=handle, serialized=position)
        )
        assert session.run(batch).tolist() == [2, 3]

        model = model_pb2.ModelProto.FromString(
            session.run(raw.IteratorGetModelProto(iterator=handle))
        )
        last = model.nodes[model.output]
        stages = [last, model.nodes[last.inputs[0]]]
        assert [(s.name, s.num_elements) for s in stages] == [("Batch", 2), ("Map", 4)]

        assert session.run(raw.DatasetToGraphV2(input_dataset=variant)) == session.run(
            raw.DatasetToGraph(input_dataset=variant, allow_stateful=True)
        )
        for strict in [
            raw.DatasetToGraph(input_dataset=variant),
            raw.SerializeIterator(resource_handle=handle, external_state_policy=2).op,
        ]:
            with pytest.raises(tf.errors.FailedPreconditionError, match="uses state"):
                session.run(strict)
        assert_covers(__file__, session.ran)
