"""Programs that read and write files: readers, queue runners and summaries."""

import numpy as np
import pytest
import tensorflow as tf

from tests.cluster import pipelines
from tests.conformance.graph_level import (
    TracingSession,
    assert_covers,
    listed_ops,
    unoptimised,
)

raw, v1 = tf.raw_ops, tf.compat.v1
HERE, THERE = "/job:localhost/device:CPU:0", "/job:worker/device:CPU:0"


@pytest.fixture(scope="module")
def files(allowed):
    pipelines.write_files(allowed)
    return allowed


def events(folder):
    """Without what differs from run to run."""
    (file,) = folder.glob("events.out.tfevents.*")
    version, *rest = v1.train.summary_iterator(str(file))
    assert version.file_version == "brain.Event:2"
    for event in rest:
        assert event.wall_time > 1e9
        event.ClearField("wall_time")
        for value in event.summary.value:
            value.image.ClearField("encoded_image_string") if value.HasField(
                "image"
            ) else None
    return [str(event) for event in rest]


def reading(files, version):
    """Old-style readers take an old-style queue."""
    sizes = {"header_bytes": 2, "record_bytes": 3, "footer_bytes": 1, "hop_bytes": 2}
    for kind, attrs, names in [
        ("Identity", {}, ["a", "b", "c"]),
        ("WholeFile", {}, ["fixed.bin", "table.csv", "fixed.bin"]),
        ("TFRecord", {"compression_type": "GZIP"}, ["0.recordsGZIP", "1.recordsGZIP"]),
        ("TextLine", {"skip_header_lines": 1}, ["lines.txt", "table.csv"]),
        ("FixedLengthRecord", sizes, ["fixed.bin"] * 2),
    ]:
        # TensorFlow's own kernel for this one asks for an attribute that it lacks.
        if (kind, version) == ("FixedLengthRecord", ""):
            continue

        def op(name, **arguments):
            return getattr(raw, name + version)(**arguments)

        queue = op("FIFOQueue", component_types=[tf.string])
        reader = {"reader_handle": op(f"{kind}Reader", **attrs)}
        yield op(
            "QueueEnqueueMany",
            handle=queue,
            components=[[f"{files}/{name}" for name in names]],
        )
        yield op("ReaderRead", **reader, queue_handle=queue)
        yield op("ReaderReadUpTo", **reader, queue_handle=queue, num_records=9)
        counts = [
            op("ReaderNumRecordsProduced", **reader),
            op("ReaderNumWorkUnitsCompleted", **reader),
        ]
        yield counts
        if not attrs:
            yield op(
                "ReaderRestoreState",
                **reader,
                state=op("ReaderSerializeState", **reader),
            )
            yield counts
        yield op("ReaderReset", **reader)
        yield counts


def writing(folder):
    yield tf.io.write_file(folder + "/deep/down/note", "text")
    yield tf.io.read_file(tf.io.matching_files(folder + "/*/down/n*")[0])
    yield tf.timestamp() > 1e9
    writer = raw.SummaryWriter(shared_name="writer")
    yield raw.CreateSummaryFileWriter(
        writer=writer,
        logdir=folder + "/logs",
        max_queue=9,
        flush_millis=9,
        filename_suffix=".v2",
    )
    at = {"writer": writer, "step": 3, "tag": "tag"}
    yield raw.WriteScalarSummary(**at, value=2)
    yield raw.WriteHistogramSummary(**at, values=[1.0, 2, -3])
    yield raw.WriteImageSummary(
        **at, tensor=tf.ones([2, 3, 4, 1]), bad_color=np.uint8([9])
    )
    yield raw.WriteAudioSummary(**at, tensor=tf.ones([1, 4]), sample_rate=8000.0)
    yield raw.WriteSummary(**at, tensor=[1.5], summary_metadata="")
    yield raw.WriteRawProtoSummary(
        writer=writer, step=4, tensor=[v1.summary.scalar("raw", 1)]
    )
    yield raw.WriteGraphSummary(
        writer=writer,
        step=5,
        tensor=v1.GraphDef(node=[{"name": "x"}]).SerializeToString(),
    )
    yield raw.FlushSummaryWriter(writer=writer)
    yield raw.CloseSummaryWriter(writer=writer)


def checkpoints(folder):
    """Steps that write checkpoints, and steps that read them."""
    matrix = np.float32(np.arange(12).reshape(4, 3))
    values = [matrix, np.int8([-3, 4]), np.complex64(2j), [b"a", b""], np.float16([2])]
    names = [f"value{i}" for i in range(len(values))]
    old, new, first, cut, second = (folder + f"/{name}" for name in "abcde")
    written = [
        raw.Save(filename=first, tensor_names=names, data=values),
        raw.SaveSlices(
            filename=cut,
            tensor_names=["m", "m"],
            shapes_and_slices=["4 3 0,1:-", "4 3 1,3:-"],
            data=[matrix[:1], matrix[1:]],
        ),
        raw.SaveV2(
            prefix=second, tensor_names=["m"], shape_and_slices=[""], tensors=[matrix]
        ),
        tf.io.write_file(old, "ant\nbee\ncat\ndog\n"),
        tf.io.write_file(new, "pad\ndog\neel\nant\n"),
    ]
    read = [
        raw.Restore(file_pattern=first, tensor_name=name, dt=tf.constant(value).dtype)
        for name, value in zip(names, values, strict=True)
    ]
    rows, count = raw.GenerateVocabRemapping(
        new_vocab_file=new, old_vocab_file=old, new_vocab_offset=1, num_new_vocab=3
    )
    remapped = raw.LoadAndRemapMatrix(
        ckpt_path=second,
        old_tensor_name="m",
        row_remapping=rows,
        col_remapping=[2, -1],
        initializing_values=[-1, -2, -3, -4],
        num_rows=3,
        num_cols=2,
    )
    whole = raw.Restore(file_pattern=cut, tensor_name="m", dt=tf.float32)
    return written, [*read, whole, rows, count, remapped]


def test_every_op_runs(connected, files):
    with tf.Graph().as_default() as graph:
        # The first readers were retired in version 26.
        tf.import_graph_def(v1.GraphDef(versions={"producer": 25}))
        folder = v1.placeholder(tf.string, [])
        steps = [*reading(files, ""), *reading(files, "V2"), *writing(folder)]
        saving, restoring = checkpoints(folder)
        steps += [saving, restoring]
        names = raw.FIFOQueue(component_types=[tf.string])
        filled = raw.QueueEnqueue(handle=names, components=[f"{files}/fixed.bin"])
        reader = raw.FixedLengthRecordReader(header_bytes=2, record_bytes=3)
        record = raw.ReaderRead(reader_handle=reader, queue_handle=names).value
    with (
        v1.Session(connected.target, graph, unoptimised()) as session,
        v1.Session("", graph, unoptimised()) as oracle,
    ):
        tracing = TracingSession(session, listed_ops(__file__))
        for step in steps:
            ours = tracing.run(step, {folder: f"{files}/ours"})
            np.testing.assert_equal(
                ours, oracle.run(step, {folder: f"{files}/theirs"}), str(step)
            )
        crossed = [
            oracle.run(restoring, {folder: f"{files}/{each}"})
            for each in ["ours", "theirs"]
        ]
        np.testing.assert_equal(*crossed)
        tracing.run(filled)
        assert tracing.run(record) == b"123"
    assert events(files / "ours/logs") == events(files / "theirs/logs")
    assert_covers(__file__, tracing.ran)


def test_a_script_with_queue_runners_and_merged_summaries(connected, files):
    def train(target):
        with tf.Graph().as_default():
            names = v1.train.string_input_producer(
                [f"{files}/{i}.records" for i in range(3)], 2, seed=1
            )
            features = v1.parse_single_example(
                v1.TFRecordReader().read(names)[1], {"id": pipelines.FEATURES["id"]}
            )
            x = tf.cast(v1.train.batch([features["id"]], 4), tf.float32) / 20
            weight = v1.Variable(0.0)
            loss = tf.reduce_mean((weight * x - 3 * x) ** 2)
            step = v1.train.GradientDescentOptimizer(0.3).minimize(loss)
            v1.summary.scalar("loss", loss)
            v1.summary.histogram("x", x)
            merged, seen = v1.summary.merge_all(), []
            with v1.train.MonitoredTrainingSession(target) as session:
                while not session.should_stop():
                    *_, scalar, histogram = v1.Summary.FromString(
                        session.run([step, merged])[1]
                    ).value
                    seen.append([scalar.simple_value, histogram.histo.sum])
            return seen

    losses = train(connected.target)
    assert len(losses) == 6
    np.testing.assert_allclose(losses, train(""), rtol=1e-5)


@pytest.mark.usefixtures("connected")
def test_an_eager_writer(files):
    for device, name in [(THERE, "eager-ours"), (HERE, "eager-theirs")]:
        with tf.device(device):
            writer = tf.summary.create_file_writer(str(files / name))
            with writer.as_default(step=2):
                tf.summary.write("loss", 0.5)
                tf.function(lambda: tf.summary.write("words", ["a", "b"]))()
            writer.close()
    assert len(events(files / "eager-ours")) == 2
    assert events(files / "eager-ours") == events(files / "eager-theirs")


def test_nothing_is_written_outside_the_allowed_folders(connected, tmp_path):
    with tf.Graph().as_default(), v1.Session(connected.target) as session:
        writer = tf.summary.create_file_writer(f"{tmp_path}/logs")
        for step in [writer.init(), tf.io.write_file(f"{tmp_path}/note", "text")]:
            with pytest.raises(tf.errors.PermissionDeniedError, match="allow-path"):
                session.run(step)
    assert not list(tmp_path.iterdir())
