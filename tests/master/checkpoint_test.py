"""A stock client saves and restores through the daemon, and TensorFlow agrees."""

from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from tests.conformance.graph_level import (
    TracingSession,
    assert_covers,
    listed_ops,
    unoptimised,
)
from tests.harness.daemon import Daemon

IN_PROCESS = ""
V1_DTYPES = [
    *(np.float16, np.float32, np.float64, np.complex64, np.complex128, np.bool_),
    *(np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16),
]
V2_DTYPES = [*V1_DTYPES, ml_dtypes.bfloat16, np.uint32, np.uint64]
# Offsets in its slices' keys take one, two and three bytes.
TALL = np.arange(9000 * 4, dtype=np.float32).reshape(9000, 4)
# Two shards, each a list of (name, shape_and_slice, value).
TALL_SHARDS = [
    [("tall", "9000 4 0,70:-", TALL[:70]), ("tall", "9000 4 8500,500:-", TALL[8500:])],
    [
        ("tall", "9000 4 70,8430:0,1", TALL[70:8500, :1]),
        ("tall", "9000 4 70,8430:1,3", TALL[70:8500, 1:]),
    ],
]
TALL_READS = [("tall", "", TALL), ("tall", "9000 4 60,8500:0,2", TALL[60:8560, :2])]


@pytest.fixture(autouse=True)
def _graph(monkeypatch):
    monkeypatch.setenv("no_grpc_proxy", "127.0.0.1")
    with tf.Graph().as_default():
        yield


@pytest.fixture(scope="module")
def allowed(tmp_path_factory):
    return [tmp_path_factory.mktemp("allowed") for _ in range(2)]


@pytest.fixture(scope="module")
def target(allowed):
    flags = [word for folder in allowed for word in ("--allow-path", folder)]
    with Daemon(flags, listen=True) as daemon:
        yield daemon.target
        assert daemon.stop() == 0, daemon.log()


@pytest.fixture
def prefix(allowed, request):
    folder = allowed[0] / request.node.name
    folder.mkdir()
    return str(folder / "model")


def run(target, fetches):
    with tf.Session(target) as session:
        return session.run(fetches)


def whole_tensors(dtypes):
    values = [np.arange(-2, 4).reshape(2, 3).astype(dtype) for dtype in dtypes]
    values += [np.array([b"", b"\0\xff", b"long" * 99], object), np.array(7.5)]
    return [(f"t{i}", "", value) for i, value in enumerate(values)]


def save_v2(prefix, shards):
    count = len(shards)
    parts = [
        tf.raw_ops.ShardedFilename(
            basename=f"{prefix}_temp/part", shard=i, num_shards=count
        )
        for i in range(count)
    ]
    saves = []
    for part, shard in zip(parts, shards, strict=True):
        names, slices, values = zip(*shard, strict=True)
        saves.append(
            tf.raw_ops.SaveV2(
                prefix=part, tensor_names=names, shape_and_slices=slices, tensors=values
            )
        )
    with tf.control_dependencies(saves):
        return tf.raw_ops.MergeV2Checkpoints(
            checkpoint_prefixes=parts, destination_prefix=prefix
        )


def restore_v2(prefix, tensors):
    names, slices, values = zip(*tensors, strict=True)
    return tf.raw_ops.RestoreV2(
        prefix=prefix,
        tensor_names=names,
        shape_and_slices=slices,
        dtypes=[tf.as_dtype(value.dtype) for value in values],
    )


def assert_values(got, tensors):
    for value, (name, _, want) in zip(got, tensors, strict=True):
        np.testing.assert_array_equal(value, want, name, strict=True)


def test_v2_goes_both_ways(target, prefix, allowed):
    whole = [*whole_tensors(V2_DTYPES), ("empty", "", np.zeros([0, 2]))]
    reads = whole + TALL_READS
    for name, writer, reader in [
        ("ours", target, IN_PROCESS),
        ("theirs", IN_PROCESS, target),
    ]:
        run(writer, save_v2(prefix + name, [whole, *TALL_SHARDS]))
        assert_values(run(reader, restore_v2(prefix + name, reads)), reads)
    ours, theirs = (sorted(allowed[0].glob(f"*/model{n}*")) for n in ("ours", "theirs"))
    assert len(ours) == len(theirs) == 4
    for our_file, their_file in zip(ours[:3], theirs[:3], strict=True):
        assert our_file.read_bytes() == their_file.read_bytes()


def test_v1_is_read(target, prefix):
    whole = whole_tensors(V1_DTYPES)
    for i, shard in enumerate([whole, *TALL_SHARDS]):
        names, slices, values = zip(*shard, strict=True)
        save = tf.raw_ops.SaveSlices(
            filename=f"{prefix}-{i:05}-of-00003",
            tensor_names=names,
            shapes_and_slices=slices,
            data=values,
        )
        run(IN_PROCESS, save)
    pattern = tf.raw_ops.ShardedFilespec(basename=prefix, num_shards=3)
    reads = whole + TALL_READS
    assert_values(run(target, restore_v2(pattern, reads)), reads)
    old_ops = [
        tf.raw_ops.Restore(file_pattern=pattern, tensor_name="tall", dt=tf.float32),
        tf.raw_ops.RestoreSlice(
            file_pattern=pattern,
            tensor_name="tall",
            shape_and_slice=TALL_READS[1][1],
            dt=tf.float32,
            preferred_shard=2,
        ),
    ]
    assert_values(run(target, old_ops), TALL_READS)


def test_errors_have_tensorflows_codes(target, prefix):
    run(IN_PROCESS, save_v2(prefix, TALL_SHARDS[:1]))
    part = ("tall", "9000 4 0,70:-", TALL)
    for failing in [
        restore_v2(prefix + "absent", [part]),
        restore_v2(prefix + ".index", [part]),
        restore_v2(prefix + ".data-00000-of-00001", [part]),
        restore_v2(prefix, [("absent", "", TALL)]),
        restore_v2(prefix, [("tall", "", TALL)]),
        restore_v2(prefix, [("tall", "9001 4 0,70:-", TALL)]),
        restore_v2(prefix, [(*part[:2], np.int32(0))]),
        save_v2(prefix + "twice", [[("x", "", TALL)]] * 2),
        save_v2(prefix + "/no/folder", [[("x", "", TALL)]]),
        tf.raw_ops.ReadFile(filename=prefix + "absent"),
    ]:
        codes = []
        for engine in [IN_PROCESS, target]:
            with pytest.raises(tf.errors.OpError) as error:
                run(engine, failing)
            codes.append(error.value.error_code)
        assert codes[0] == codes[1], error.value.message


def test_the_ops_listed_for_this_test_run(target, prefix):
    whole = TALL_READS[:1]
    shard = f"{prefix}_v1-00000-of-00001"
    run(IN_PROCESS, tf.raw_ops.Save(filename=shard, tensor_names=["tall"], data=[TALL]))
    v1 = {
        "file_pattern": tf.raw_ops.ShardedFilespec(
            basename=f"{prefix}_v1", num_shards=1
        ),
        "tensor_name": "tall",
        "dt": tf.float32,
    }
    with tf.Session(target, config=unoptimised()) as session:
        tracing = TracingSession(session, listed_ops(__file__))
        tracing.run(save_v2(prefix, [whole]))
        reads = [
            *restore_v2(prefix, whole),
            tf.raw_ops.Restore(**v1),
            tf.raw_ops.RestoreSlice(shape_and_slice="", **v1),
        ]
        assert_values(tracing.run(reads), whole * 3)
        contents = tracing.run(tf.raw_ops.ReadFile(filename=shard))
        assert contents == Path(shard).read_bytes()
    assert_covers(__file__, tracing.ran)


def test_a_saver_keeps_variables(target, prefix):
    def build(partitions):
        """The same variables, cut in another way."""
        graph = tf.Graph()
        with graph.as_default():
            old = tf.get_variable("old", initializer=TALL[0], use_resource=False)
            cut = tf.get_variable(
                "cut",
                [9, 4],
                initializer=tf.random_uniform_initializer(),
                partitioner=tf.fixed_size_partitioner(partitions),
                use_resource=True,
            )
            values = [tf.identity(old), tf.identity(cut)]
            saver = tf.train.Saver(sharded=True)
            return graph, values, saver, tf.global_variables_initializer()

    for writer, reader, cuts in [(target, IN_PROCESS, 3), (IN_PROCESS, target, 2)]:
        graph, values, saver, initializer = build(cuts)
        with tf.Session(writer, graph) as session:
            session.run(initializer)
            want = session.run(values)
            saver.save(session, prefix, write_meta_graph=False)
        graph, values, saver, _ = build(cuts + 1)
        with tf.Session(reader, graph) as session:
            saver.restore(session, prefix)
            np.testing.assert_equal(session.run(values), want)


def test_variables_outlive_a_session(target):
    counters = [
        tf.get_variable(f"counter_{kind}", initializer=1.0, use_resource=kind)
        for kind in (False, True)
    ]
    run(target, tf.global_variables_initializer())
    run(target, [counter.assign_add(2.0) for counter in counters])
    assert run(target, counters) == [3.0, 3.0]


def test_read_file_sees_each_change(target, allowed):
    path = allowed[1] / "bytes"
    read = tf.raw_ops.ReadFile(filename=str(path))
    with tf.Session(target) as session:
        for contents in [b"a\0\xff", b""]:
            path.write_bytes(contents)
            assert session.run(read) == contents


def test_other_folders_are_closed(target, tmp_path):
    outside = str(tmp_path / "model")
    tensors = [("x", "", TALL)]
    run(IN_PROCESS, save_v2(outside, [tensors]))
    before = sorted(tmp_path.iterdir())
    for denied in [
        restore_v2(outside, tensors),
        save_v2(outside, [tensors]),
        tf.raw_ops.ReadFile(filename=outside + ".index"),
    ]:
        with pytest.raises(tf.errors.PermissionDeniedError, match="--allow-path"):
            run(target, denied)
    assert sorted(tmp_path.iterdir()) == before
