"""tf.data pipelines that use every dataset op, for datasets_test.py."""

import gzip
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.data.experimental.ops import (
    distribute,
    global_shuffle_op,
    matching_files,
)
from tensorflow.python.data.ops import dataset_ops

Dataset, experimental, raw = tf.data.Dataset, tf.data.experimental, tf.raw_ops
AUTOTUNE = tf.data.AUTOTUNE
ROWS = np.arange(14, dtype=np.float32).reshape(7, 2)
SCALAR = tf.TensorSpec([], tf.int64)
ELEMENT = {"output_types": [tf.int64], "output_shapes": [None]}
Pipelines = dict[str, Callable[[], Any]]


def with_options() -> Any:
    options = tf.data.Options()
    options.deterministic = True
    return Dataset.range(4).with_options(options).prefetch(2)


def mapped() -> Any:
    scale = tf.constant(3, tf.int64) + 1
    return (
        Dataset.range(6)
        .map(lambda x: (x * scale, tf.fill([2], x)))
        .map(lambda x, y: x + y, num_parallel_calls=2)
    )


def growing() -> Any:
    return Dataset.range(1, 8).map(lambda x: tf.range(x % 4))


def part(x: Any) -> Any:
    return Dataset.range(10 * x, 10 * x + x % 4)


def after(op: Any, size: int = 9, **arguments: Any) -> Any:
    """A raw op on a range, for the versions that the Python API no longer emits."""
    source = experimental.to_variant(Dataset.range(size))
    made = op(input_dataset=source, **ELEMENT, **arguments)
    return experimental.from_variant(made, tf.TensorSpec(None, tf.int64))


def traced(function: Any) -> Any:
    concrete = tf.function(function, autograph=False).get_concrete_function(SCALAR)
    concrete.add_to_graph(tf.compat.v1.get_default_graph())
    return concrete


def interleaved_by(op: Any, **arguments: Any) -> Any:
    function = traced(lambda x: experimental.to_variant(part(x)))
    return after(
        op, f=function, other_arguments=[], cycle_length=3, block_length=2, **arguments
    )


def reduced_by_key() -> Any:
    add = tf.function(tf.add).get_concrete_function(SCALAR, SCALAR)
    add.add_to_graph(tf.compat.v1.get_default_graph())
    functions = {
        "key_func": traced(lambda x: x % 3),
        "init_func": traced(abs),
        "reduce_func": add,
        "finalize_func": traced(tf.negative),
    }
    functions |= {f"{name}_other_arguments": [] for name in functions}
    return after(raw.GroupByReducerDataset, **functions)


def seeded(seeds: Any) -> Any:
    return after(raw.ShuffleDatasetV2, buffer_size=5, seed_generator=seeds.handle)


def dense(dataset: Any) -> Any:
    return dataset.map(
        lambda x: (
            tf.sparse.to_dense(x) if isinstance(x, tf.SparseTensor) else x.to_tensor()
        )
    )


IN_MEMORY: Pipelines = {
    "range": lambda: Dataset.range(9, -3, -4, output_type=tf.float32),
    "empty": lambda: Dataset.range(3, 3).repeat(),
    "whole": lambda: Dataset.from_tensors((ROWS, "a")).repeat(2),
    "slices": lambda: Dataset.from_tensor_slices((ROWS, list("abcdefg"))).skip(2),
    "list": lambda: experimental.from_list([(1, "a"), (2, "b")]),
    "sparse slices": lambda: dataset_ops.DatasetV1.from_sparse_tensor_slices(
        tf.sparse.from_dense(ROWS % 3)
    ),
    "endless": lambda: Dataset.range(3).repeat().take(8),
    "all": lambda: Dataset.range(3).take(-1).concatenate(Dataset.range(5).skip(-1)),
    "zip": lambda: Dataset.zip(Dataset.range(5), Dataset.range(2).repeat()),
    "batch": lambda: Dataset.from_tensor_slices(ROWS).batch(3),
    "whole batches": lambda: Dataset.range(7).batch(3, drop_remainder=True).unbatch(),
    "parallel batch": lambda: Dataset.range(70).batch(3, num_parallel_calls=2),
    "padded": lambda: growing().padded_batch(3, padding_values=np.int64(-1)),
    "padded to a size": lambda: growing().padded_batch(2, [5], drop_remainder=True),
    "buckets": lambda: growing().bucket_by_sequence_length(tf.size, [2], [2, 3]),
    "ragged batch": lambda: dense(growing().ragged_batch(3)),
    "sparse batch": lambda: dense(growing().sparse_batch(3, [4])),
    "rebatch": lambda: Dataset.range(11).batch(4).rebatch([3, 0, 1]),
    "windows": lambda: Dataset.range(9).window(3, 2, 2).flat_map(lambda w: w.batch(9)),
    "whole windows": lambda: (
        Dataset.range(9)
        .window(2, 3, 1, True)
        .map(lambda w: w.reduce(np.int64(0), tf.add))
    ),
    "map": mapped,
    "long map": lambda: (
        Dataset.range(999).map(lambda x: x * x, AUTOTUNE).batch(50).prefetch(AUTOTUNE)
    ),
    "map and batch": lambda: Dataset.range(7).apply(
        experimental.map_and_batch(lambda x: -x, 3)
    ),
    "filter": lambda: Dataset.range(9).filter(lambda x: x % 3 == 1),
    "take_while": lambda: Dataset.range(9).take_while(lambda x: x != 4),
    "scan": lambda: Dataset.range(5).scan(np.int64(1), lambda s, x: (s + x, s * x)),
    "flat_map": lambda: Dataset.range(4).flat_map(lambda x: Dataset.range(x).map(abs)),
    "interleave": lambda: Dataset.range(9).interleave(part, 3, 2),
    "parallel interleave": lambda: Dataset.range(40).interleave(part, 4, 2, 3),
    "tuned interleave": lambda: Dataset.range(9).interleave(
        part, num_parallel_calls=AUTOTUNE
    ),
    "old interleave": lambda: Dataset.range(9).apply(
        experimental.parallel_interleave(part, 3, 2)
    ),
    "reducer": lambda: Dataset.range(9).apply(
        experimental.group_by_reducer(
            lambda x: x % 3, experimental.Reducer(lambda key: key, tf.add, tf.negative)
        )
    ),
    "shard": lambda: Dataset.range(11).shard(3, 1),
    "auto shard": lambda: distribute._AutoShardDataset(Dataset.range(9), 2, 1),
    "unique": lambda: Dataset.from_tensor_slices([3, 1, 3, 2, 1]).unique(),
    "ignored errors": lambda: (
        Dataset.range(5).map(lambda x: 6 // (x - 2)).ignore_errors()
    ),
    "promised length": lambda: (
        Dataset.range(9)
        .filter(lambda x: x < 4)
        .apply(experimental.assert_cardinality(4))
    ),
    "choose": lambda: Dataset.choose_from_datasets(
        [part(3), part(2)], Dataset.range(2).repeat(), False
    ),
    "sample": lambda: Dataset.sample_from_datasets([part(3), part(2)], seed=4),
    "shuffle": lambda: Dataset.range(20).shuffle(6, seed=5),
    "shuffle once": lambda: Dataset.range(9).shuffle(
        20, seed=1, reshuffle_each_iteration=False
    ),
    "shuffle and repeat": lambda: Dataset.range(5).apply(
        experimental.shuffle_and_repeat(3, 3, seed=2)
    ),
    "global shuffle": lambda: global_shuffle_op._global_shuffle(
        Dataset.range(30).skip(2).batch(2, drop_remainder=True).map(abs), seed=3
    ),
    "cache": lambda: Dataset.range(9).shuffle(9, seed=2).cache(),
    "random": lambda: Dataset.range(3).map(lambda _: tf.random.uniform([], seed=4)),
    "random numbers": lambda: Dataset.random(7, rerandomize_each_iteration=True).take(
        3
    ),
    "options": with_options,
}

OLD_VERSIONS: Pipelines = {
    "batch": lambda: after(raw.BatchDataset, batch_size=4),
    "cache": lambda: after(raw.CacheDataset, filename=""),
    "sliding": lambda: after(
        raw.SlidingWindowDataset, window_size=3, window_shift=2, window_stride=2
    ),
    "rebatch": lambda: experimental.from_variant(
        raw.RebatchDataset(
            input_dataset=experimental.to_variant(Dataset.range(9).batch(4)),
            num_replicas=3,
            output_types=[tf.int64],
            output_shapes=[[None]],
        ),
        tf.TensorSpec([None], tf.int64),
    ),
    "padded": lambda: experimental.from_variant(
        raw.PaddedBatchDataset(
            input_dataset=experimental.to_variant(growing()),
            batch_size=3,
            padded_shapes=[[-1]],
            padding_values=[np.int64(9)],
            output_shapes=[[None, None]],
        ),
        tf.TensorSpec([None, None], tf.int64),
    ),
    "map": lambda: after(
        raw.ParallelMapDataset,
        f=traced(tf.negative),
        other_arguments=[],
        num_parallel_calls=2,
    ),
    "filter": lambda: after(
        raw.ParallelFilterDataset,
        predicate=traced(lambda x: x > 3),
        other_arguments=[],
        num_parallel_calls=2,
    ),
    "interleave 1": lambda: interleaved_by(
        raw.ParallelInterleaveDataset,
        sloppy=False,
        buffer_output_elements=2,
        prefetch_input_elements=1,
    ),
    "reducer": reduced_by_key,
    "interleave 2": lambda: interleaved_by(
        raw.ParallelInterleaveDatasetV2, num_parallel_calls=2
    ),
    "interleave 3": lambda: interleaved_by(
        raw.ParallelInterleaveDatasetV3, num_parallel_calls=2
    ),
    "sampling": lambda: after(raw.SamplingDataset, 30, rate=0.4, seed=1, seed2=2),
    "shuffle": lambda: seeded(
        raw.AnonymousSeedGenerator(seed=1, seed2=2, reshuffle=False)
    ),
    "reshuffle": lambda: seeded(
        raw.AnonymousSeedGenerator(seed=1, seed2=2, reshuffle=True)
    ),
    "shuffle and repeat": lambda: after(
        raw.ShuffleAndRepeatDatasetV2,
        buffer_size=4,
        seed=1,
        seed2=2,
        count=2,
        seed_generator=raw.DummySeedGenerator(),
    ),
    "random": lambda: experimental.from_variant(
        raw.RandomDataset(seed=1, seed2=2, **ELEMENT), SCALAR
    ).take(3),
    "indexed": lambda: after(
        raw.IndexFlatMapDataset,
        3,
        map_func=traced(lambda x: tf.stack([x, -x])),
        index_map_func=traced(lambda i: (i // 2, i % 2)),
        map_func_other_args=[],
        index_map_func_other_args=[],
        output_cardinality=6,
    ),
    "weighted": lambda: experimental.from_variant(
        raw.WeightedFlatMapDataset(
            input_datasets=[experimental.to_variant(Dataset.range(9))] * 2,
            weights=[1.0, 3.0],
            **ELEMENT,
        ),
        SCALAR,
    ),
    "finalize": lambda: after(raw.FinalizeDataset),
    "model": lambda: after(raw.ModelDataset),
    "optimize": lambda: after(raw.OptimizeDataset, optimizations=["noop_elimination"]),
    "optimize 2": lambda: after(
        raw.OptimizeDatasetV2,
        optimizations_enabled=[],
        optimizations_disabled=[],
        optimizations_default=[],
    ),
    "threads": lambda: after(raw.PrivateThreadPoolDataset, num_threads=1),
    "intra-op": lambda: after(
        raw.MaxIntraOpParallelismDataset, max_intra_op_parallelism=1
    ),
    "wrapped": lambda: experimental.from_variant(
        raw.UnwrapDatasetVariant(
            input_handle=raw.WrapDatasetVariant(
                input_handle=experimental.to_variant(Dataset.range(3))
            )
        ),
        SCALAR,
    ),
}

FEATURES = {
    "id": tf.io.FixedLenFeature([], tf.int64),
    "sparse": tf.io.VarLenFeature(tf.float32),
    "ragged": tf.io.RaggedFeature(tf.int64),
}


def example(number: int) -> bytes:
    record = tf.train.Example()
    record.features.feature["id"].int64_list.value.append(number)
    record.features.feature["sparse"].float_list.value.extend(range(number % 3 + 1))
    record.features.feature["ragged"].int64_list.value.extend(range(number % 2))
    return bytes(record.SerializeToString())


def write_files(folder: Path) -> None:
    for kind in ["", "GZIP", "ZLIB"]:
        for shard in range(3):
            with tf.io.TFRecordWriter(
                f"{folder}/{shard}.records{kind}", kind
            ) as writer:
                for number in range(4):
                    writer.write(example(10 * shard + number))
    (folder / "cut.bad").write_bytes((folder / "0.records").read_bytes()[:-3])
    (folder / "lines.txt").write_bytes(b"1\r\n\n2\r3\n" + b"4" * 300_000 + b"\n5")
    (folder / "lines.gz").write_bytes(gzip.compress(b"1\n2\n") + gzip.compress(b"3\n"))
    (folder / "fixed.bin").write_bytes(b"HH123456789F")
    (folder / "table.csv").write_bytes(b'n,text,x\r\n1,"a,""b""\nc",2.5\r\n,d,3\r4,,-1')
    (folder / "linked").mkdir()
    (folder / "linked/cat.txt").symlink_to(folder / "lines.txt")


def from_files(folder: Path) -> Pipelines:
    def records(kind: str = "") -> Any:
        names = Dataset.list_files(f"{folder}/?.records{kind}", seed=1)
        return tf.data.TFRecordDataset(names, kind, num_parallel_reads=2)

    def parsed(dataset: Any) -> Any:
        return dataset.map(
            lambda x: (
                x["id"],
                tf.sparse.to_dense(x["sparse"]),
                x["ragged"].to_tensor(),
            )
        )

    def strings(variant: Any) -> Any:
        return experimental.from_variant(variant, tf.TensorSpec([], tf.string))

    def parsed_by_old_op() -> Any:
        made = raw.ParseExampleDataset(
            input_dataset=experimental.to_variant(records().batch(5)),
            num_parallel_calls=2,
            dense_defaults=[np.int64(0)],
            sparse_keys=[],
            dense_keys=["id"],
            sparse_types=[],
            dense_shapes=[[]],
            **ELEMENT,
        )
        return experimental.from_variant(made, tf.TensorSpec(None, tf.int64))

    def old_csv() -> Any:
        made = raw.CSVDataset(
            filenames=table,
            compression_type="",
            buffer_size=9,
            header=True,
            field_delim=",",
            use_quote_delim=True,
            na_value="",
            select_cols=[0],
            record_defaults=[np.int64([7])],
            output_shapes=[[]],
        )
        return experimental.from_variant(made, SCALAR)

    table, fixed = f"{folder}/table.csv", f"{folder}/fixed.bin"
    plain = {"compression_type": "", "buffer_size": 9}
    sizes = {"header_bytes": 2, "record_bytes": 3, "footer_bytes": 1}
    return {
        "records": records,
        "gzip": lambda: records("GZIP"),
        "zlib": lambda: records("ZLIB"),
        "damaged": lambda: tf.data.TFRecordDataset(
            [f"{folder}/cut.bad", f"{folder}/1.records"]
        ).ignore_errors(),
        "offsets": lambda: strings(
            raw.TFRecordDatasetV2(
                filenames=[f"{folder}/0.records"],
                compression_type="",
                buffer_size=9,
                byte_offsets=[len(example(0)) + 16],
            )
        ),
        "examples": lambda: parsed(
            records().batch(5).apply(experimental.parse_example_dataset(FEATURES))
        ),
        "old examples": parsed_by_old_op,
        "lines": lambda: tf.data.TextLineDataset(f"{folder}/lines.txt"),
        "compressed lines": lambda: tf.data.TextLineDataset(
            f"{folder}/lines.gz", "GZIP"
        ),
        "fixed": lambda: tf.data.FixedLengthRecordDataset(fixed, **sizes),
        "one file of records": lambda: strings(
            raw.TFRecordDataset(filenames=f"{folder}/0.records", **plain)
        ),
        "one file of lines": lambda: strings(
            raw.TextLineDataset(filenames=table, **plain)
        ),
        "one fixed file": lambda: strings(
            raw.FixedLengthRecordDatasetV2(filenames=fixed, **plain, **sizes)
        ),
        "old fixed": lambda: strings(
            raw.FixedLengthRecordDataset(filenames=fixed, buffer_size=9, **sizes)
        ),
        "csv": lambda: experimental.CsvDataset(
            table, [[7], ["none"], tf.float32], header=True
        ),
        "csv columns": lambda: experimental.CsvDataset(
            table, [[7], [0.0]], header=True, exclude_cols=[1]
        ),
        "old csv": old_csv,
        "names": lambda: Dataset.list_files(f"{folder}/*/*.txt"),
        "matches": lambda: matching_files.MatchingFilesDataset(
            [f"{folder}/*.records", f"{folder}/*.csv"]
        ),
        "sharded files": lambda: distribute._AutoShardDataset(
            tf.data.TFRecordDataset([f"{folder}/{i}.records" for i in range(3)]), 2, 0
        ),
    }
