"""Scenarios for what feature pipelines use: crosses, tables, records, variants."""

from itertools import product
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.python.ops import map_ops, sparse_ops

from tests.conformance.scenario import Step, Steps, functional

raw = tf.raw_ops


def parts(value: Any) -> Any:
    return tf.nest.flatten(value, expand_composites=True)


def crosses() -> Steps:
    words = tf.ragged.constant([["a", "bb"], [], ["c"]])
    numbers = tf.ragged.constant([[1], [2, 3], [4, -5]], tf.int64)
    dense = tf.constant([["x", "y"]] * 3)
    columns = [words.to_sparse(), dense, numbers.to_sparse()]
    yield Step(parts(tf.sparse.cross(columns, separator="+")))
    yield Step(parts(tf.sparse.cross_hashed(columns, num_buckets=97)))
    yield Step(parts(sparse_ops._sparse_cross_internal(columns)))
    for is_strong in [False, True]:
        indices, values, shapes = zip(parts(columns[0]), parts(columns[2]), strict=True)
        yield Step(
            list(
                raw.SparseCrossHashed(
                    indices=indices,
                    values=values,
                    shapes=shapes,
                    dense_inputs=[dense],
                    num_buckets=0,
                    strong_hash=is_strong,
                    salt=[1, 2],
                )
            )
        )
    for cross in [tf.ragged.cross, tf.ragged.cross_hashed]:
        yield Step(parts(cross([dense, numbers, columns[0]])))


def packed_sparse_tensors() -> Steps:
    sparse = tf.SparseTensor([[0, 1], [2, 0], [2, 2]], [1.0, 2, 3], [3, 4])
    for kind in [tf.string, tf.variant]:
        one = tf.io.serialize_sparse(sparse, out_type=kind)
        many = tf.io.serialize_many_sparse(sparse, out_type=kind)
        for packed in [one, many, tf.stack([many, many])]:
            yield Step(parts(sparse_ops.deserialize_sparse(packed, tf.float32)))
    many = tf.io.serialize_many_sparse(sparse)
    yield Step(parts(tf.io.deserialize_many_sparse(many, tf.float32)))
    yield Step(parts(tf.io.deserialize_many_sparse(many, tf.int32)), fails=True)
    one = sparse_ops._add_sparse_to_tensors_map(sparse)
    many = sparse_ops._add_many_sparse_to_tensors_map(sparse)
    yield Step(parts(sparse_ops._take_many_sparse_from_tensors_map(one.op, [one])))
    yield Step(parts(sparse_ops._take_many_sparse_from_tensors_map(many.op, many)))


def packed_ragged_tensors() -> Steps:
    values = tf.placeholder(tf.float32, [6])
    feeds = {values: np.arange(6)}
    ragged = tf.RaggedTensor.from_nested_row_splits(
        values, [[0, 2, 2, 3], [0, 1, 4, 6]]
    )
    rows, whole = ragged._to_variant(True), ragged._to_variant(False)
    for packed, rank in [
        (whole, 2),
        (rows, 2),
        (tf.stack([rows, rows]), 3),
        (tf.stack([whole]), 3),
    ]:
        unpacked = tf.RaggedTensor._from_variant(packed, tf.float32, rank)
        yield Step(parts(unpacked), feeds)
    again = tf.RaggedTensor._from_variant(rows, tf.float32, 2)
    yield Step(tf.gradients(again.flat_values**2, values), feeds)


def record(tokens: list[list[int]], weight: list[float]) -> bytes:
    example = tf.train.SequenceExample()
    for key in ["weight", "r"]:
        example.context.feature[key].float_list.value.extend(weight)
    example.context.feature["id"].int64_list.value.append(len(tokens))
    for step in tokens:
        lists = example.feature_lists.feature_list
        for key in ["tokens", "s"]:
            lists[key].feature.add().int64_list.value.extend(step)
        lists["first"].feature.add().bytes_list.value.append(bytes(step))
    return bytes(example.SerializeToString())


def sequence_examples() -> Steps:
    records = [record([[1, 2], [3]], [0.5]), record([], [1, 2]), record([[4]], [3])]
    context = {
        "id": tf.FixedLenFeature([], tf.int64),
        "weight": tf.VarLenFeature(tf.float32),
        "r": tf.io.RaggedFeature(tf.float32),
    }
    lists = {
        "tokens": tf.VarLenFeature(tf.int64),
        "first": tf.FixedLenSequenceFeature([], tf.string, allow_missing=True),
        "s": tf.io.RaggedFeature(tf.int64),
    }
    yield Step(parts(tf.io.parse_sequence_example(records, context, lists)))
    yield Step(parts(tf.io.parse_single_sequence_example(records[0], context, lists)))
    required = {"first": tf.FixedLenSequenceFeature([], tf.string)}
    yield Step(parts(tf.io.parse_sequence_example(records, None, required)), fails=True)
    keys = {
        "context_sparse_keys": ["weight"],
        "context_dense_keys": ["id"],
        "feature_list_sparse_keys": ["tokens"],
        "feature_list_dense_keys": ["first"],
    }
    attrs = keys | {
        "feature_list_dense_missing_assumed_empty": ["first"],
        "context_dense_defaults": [np.int64(0)],
        "context_sparse_types": [tf.float32],
        "context_dense_shapes": [[]],
        "feature_list_sparse_types": [tf.int64],
        "feature_list_dense_types": [tf.string],
        "feature_list_dense_shapes": [[]],
    }
    counts = {f"N{name.removesuffix('_keys')}": 1 for name in keys}
    yield Step(
        parts(
            raw.ParseSequenceExample(
                serialized=records, debug_name=[], **attrs, **counts
            )
        )
    )
    yield Step(
        parts(
            raw.ParseSingleSequenceExample(
                serialized=records[0], debug_name="", **attrs
            )
        )
    )
    yield Step(
        parts(
            raw.ParseSingleExample(
                serialized=records[1],
                dense_defaults=[np.int64(0)],
                num_sparse=1,
                sparse_keys=["weight"],
                dense_keys=["id"],
                sparse_types=[tf.float32],
                dense_shapes=[[]],
            )
        )
    )


def tables_of_vectors() -> Steps:
    keys, asked = np.int64([[3, 1], [8, 2], [11, 0]]), np.int64([[8, 2], [5, 5]])
    for is_anonymous, values in product([False, True], [np.float32(keys), keys]):
        kinds = {
            "value_dtype": tf.convert_to_tensor(values).dtype,
            "default_value": values[0],
            "experimental_is_anonymous": is_anonymous,
        }
        plain = tf.lookup.experimental.MutableHashTable(tf.int64, **kinds)
        dense = tf.lookup.experimental.DenseHashTable(
            tf.int64,
            **kinds,
            empty_key=[0, 0],
            deleted_key=[-1, -1],
            initial_num_buckets=64,
        )
        with tf.control_dependencies(
            [plain.insert(keys[:, 0], values), dense.insert(keys, values)]
        ):
            found = [
                plain.lookup(asked),
                dense.lookup(asked),
                plain.size(),
                dense.export(),
            ]
        yield Step(found)
        yield Step(dense.lookup(np.int64([[0, 0]])), fails=True)
    fixed = tf.lookup.KeyValueTensorInitializer(["a"], [4])
    table = raw.AnonymousHashTable(key_dtype=tf.string, value_dtype=tf.int32)
    with tf.control_dependencies(
        [
            raw.InitializeTableV2(
                table_handle=table, keys=fixed._keys, values=fixed._values
            )
        ]
    ):
        found = raw.LookupTableFindV2(
            table_handle=table, keys=["b", "a"], default_value=0
        )
    yield Step(found)
    empty = raw.AnonymousMutableHashTable(key_dtype=tf.string, value_dtype=tf.int32)
    yield Step(raw.LookupTableSizeV2(table_handle=empty))


def old_style_tables() -> Steps:
    kinds = {"key_dtype": tf.int64, "value_dtype": tf.int64}
    for table, values in [
        (raw.MutableHashTable(**kinds), np.int64([7])),
        (raw.MutableHashTableOfTensors(**kinds, value_shape=[2]), np.int64([[7, 8]])),
    ]:
        yield Step(
            raw.LookupTableImport(table_handle=table, keys=np.int64([2]), values=values)
        )
        yield Step(
            raw.LookupTableInsert(
                table_handle=table, keys=np.int64([2]), values=values + 1
            )
        )
        yield Step(
            list(
                raw.LookupTableExport(
                    table_handle=table, Tkeys=tf.int64, Tvalues=tf.int64
                )
            )
        )


def quantised_types() -> Steps:
    x = tf.placeholder(tf.float32, [4, 6])
    feeds = {x: np.linspace(-3, 7, 24).reshape(4, 6) + 0.013}
    for dtype, mode in product(
        [tf.quint8, tf.qint8, tf.quint16, tf.qint16],
        ["MIN_COMBINED", "MIN_FIRST", "SCALED"],
    ):
        codes, low, high = tf.quantization.quantize(x, -2.0, 6.5, dtype, mode)
        plain = tf.bitcast(codes, dtype.name[1:])
        yield Step(
            [plain, low, high, tf.quantization.dequantize(codes, low, high, mode)],
            feeds,
        )
    codes, low, high = tf.quantization.quantize(
        x,
        [-1.0, -2, 0, 1],
        [1.0, 2, 3, 9],
        tf.qint8,
        "SCALED",
        "HALF_TO_EVEN",
        narrow_range=True,
        axis=0,
    )
    yield Step(
        tf.quantization.dequantize(
            codes, low, high, "SCALED", axis=0, narrow_range=True
        ),
        feeds,
    )
    weights = tf.constant(np.array([0, 17, 255], tf.quint8.as_numpy_dtype), tf.quint8)
    yield Step(tf.quantization.dequantize(weights, -0.4, 0.7, "MIN_FIRST"))


def tensor_maps() -> Steps:
    key = tf.placeholder(tf.int32, [2])
    one = map_ops.tensor_map_insert(map_ops.empty_tensor_map(), key, [1.5])
    two = map_ops.tensor_map_insert(one, key + 1, [2.5, 3])
    fewer = map_ops.tensor_map_erase(two, key, tf.float32)
    feeds = {key: [3, 4]}
    for each in [one, two, fewer]:
        keys = tf.sort(map_ops.tensor_map_stack_keys(each, tf.int32), 0)
        has_key = map_ops.tensor_map_has_key(each, key)
        yield Step([map_ops.tensor_map_size(each), has_key, keys], feeds)
    yield Step(map_ops.tensor_map_lookup(two, key + 1, tf.float32), feeds)
    yield Step(map_ops.tensor_map_lookup(fewer, key, tf.float32), feeds, fails=True)


SCENARIOS = functional(
    tensor_maps,
    crosses,
    packed_sparse_tensors,
    packed_ragged_tensors,
    sequence_examples,
    tables_of_vectors,
    old_style_tables,
    quantised_types,
)
