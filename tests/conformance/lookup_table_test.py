"""Holds lookup tables to TensorFlow, on whole graphs."""

from itertools import product

import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from tests.conformance.case import Case
from tests.conformance.differential import difference
from tests.conformance.graph_level import TracingSession, assert_covers, listed_ops
from tests.conformance.scenario import Step, unknown
from tests.harness.daemon import Daemon

ops = tf.raw_ops
LINE_NUMBER, WHOLE_LINE = -1, -2


def new_table(make=ops.HashTableV2, keys=tf.string, values=tf.int64, **attrs):
    return make(key_dtype=keys, value_dtype=values, **attrs)


def fill(table, keys, values):
    return ops.LookupTableImportV2(table_handle=table, keys=keys, values=values)


def find(table, keys, default):
    return ops.LookupTableFindV2(table_handle=table, keys=keys, default_value=default)


def size(table):
    return ops.LookupTableSizeV2(table_handle=table)


def of_type(dtype, numbers):
    array = np.array(numbers)
    if dtype == tf.string:
        return array.astype(bytes).astype(object)
    return array.astype(dtype.as_numpy_dtype)


def dtypes(_):
    pairs = [
        *product([tf.string, tf.int64], [tf.int32, tf.int64, tf.float32, tf.float64]),
        (tf.string, tf.bool),
        (tf.int64, tf.string),
        (tf.int32, tf.int32),
    ]
    for make, (key, value) in product([ops.HashTableV2, ops.MutableHashTableV2], pairs):
        table = new_table(make, key, value)
        yield Step(fill(table, of_type(key, [5, -1, 0]), of_type(value, [7, 8, 0])))
        queries = [[[0, 3], [-1, 5]], 5, []]
        default = tf.constant(of_type(value, -9), value)
        yield Step(
            [find(table, tf.constant(of_type(key, q), key), default) for q in queries]
        )


def _steps_of_either_kind(make):
    is_fixed = make is ops.HashTableV2
    table = new_table(make)
    keys, values = unknown(tf.string), unknown(tf.int64)
    filling, found = fill(table, keys, values), find(table, keys, values)
    query = {keys: ["b", "x", "a", "y"], values: -1}
    yield Step(size(table))
    yield Step(found, query, fails=is_fixed)
    yield Step(filling, {keys: ["a", "b"], values: [1]}, fails=True)
    yield Step(filling, {keys: ["a", "b", "a"], values: [1, 2, 1]})
    yield Step([found, size(table)], query)
    yield Step(filling, {keys: ["x", "a"], values: [3, 4]})
    yield Step([found, size(table)], query)
    yield Step(filling, {keys: ["y"], values: [5]}, fails=is_fixed)
    yield Step(found, query | {values: [-1, -2, -3, -4]})
    yield Step(found, query | {values: [-1, -2]}, fails=True)
    if is_fixed:  # Otherwise the client itself refuses.
        yield Step(find(table, keys, 0.5), {keys: "a"}, fails=True)
    yield Step(fill(table, [1], [2]), fails=True)

    clashing, empty = new_table(make), new_table(make)
    yield Step(fill(clashing, ["a", "a"], np.int64([1, 2])), fails=is_fixed)
    yield Step(find(clashing, "a", np.int64(0)), fails=is_fixed)
    yield Step(fill(empty, keys, values), {keys: [], values: []}, fails=is_fixed)
    yield Step(find(empty, "a", np.int64(0)), fails=is_fixed)


def fixed_table(_):
    return _steps_of_either_kind(ops.HashTableV2)


def mutable_table(_):
    return _steps_of_either_kind(ops.MutableHashTableV2)


def changes(_):
    table = new_table(ops.MutableHashTableV2)
    for keys, values in [(["a", "b"], [1, 2]), (["b", "c", "c"], [3, 4, 5])]:
        yield Step(
            ops.LookupTableInsertV2(
                table_handle=table, keys=keys, values=np.int64(values)
            )
        )
    yield Step(ops.LookupTableRemoveV2(table_handle=table, keys=["a", "x"]))
    keys, values = ops.LookupTableExportV2(
        table_handle=table, Tkeys=tf.string, Tvalues=tf.int64
    )
    order = tf.argsort(values)
    yield Step([size(table), tf.gather(keys, order), tf.gather(values, order)])


def initialisers(folder):
    (folder / "old_style.txt").write_text("a\nb\n")
    pairs = {"keys": ["a", "b"], "values": np.int64([4, 5])}
    new, old, from_file = (
        new_table(),
        new_table(ops.HashTable),
        new_table(ops.HashTable),
    )
    yield Step(
        [
            ops.InitializeTableV2(table_handle=new, **pairs),
            ops.InitializeTable(table_handle=old, **pairs),
            ops.InitializeTableFromTextFile(
                table_handle=from_file,
                filename=str(folder / "old_style.txt"),
                key_index=WHOLE_LINE,
                value_index=LINE_NUMBER,
            ),
        ]
    )
    yield Step(find(new, "b", np.int64(-1)))
    for table in [old, from_file]:
        found = ops.LookupTableFind(
            table_handle=table, keys=["b", "x"], default_value=np.int64(-1)
        )
        yield Step([found, ops.LookupTableSize(table_handle=table)])


def shared_names_and_functions(_):
    table = new_table(shared_name="words")
    yield Step(fill(table, ["a"], np.int64([4])))
    yield Step(size(new_table(shared_name="words")))
    yield Step(size(new_table(shared_name="words", container="other")))
    yield Step(size(new_table(values=tf.int32, shared_name="words")), fails=True)
    look_up = tf.function(lambda x: find(table, x, np.int64(-1)), autograph=False)
    yield Step(look_up(tf.constant(["a", "b"])))


def text_files(folder):
    def steps(contents, columns, kinds=(tf.string, tf.int64), fails=False, **attrs):
        table = new_table(attrs.pop("make", ops.HashTableV2), *kinds)
        path = folder / table.op.name
        if contents is not None:
            path.write_bytes(contents)
        initialiser = ops.InitializeTableFromTextFileV2(
            table_handle=table,
            filename=str(path),
            key_index=columns[0],
            value_index=columns[1],
            **attrs,
        )
        yield Step(initialiser, fails=fails)
        yield Step(size(table))
        if not fails:
            yield Step(initialiser)
            keys = tf.constant(of_type(kinds[0], range(16)), kinds[0])
            yield Step(find(table, keys, tf.constant(of_type(kinds[1], -1), kinds[1])))

    words, by_line = b"4\n2\r\n7", (WHOLE_LINE, LINE_NUMBER)
    for attrs in [{}, {"offset": 5}, {"vocab_size": 2}, {"vocab_size": 3}]:
        yield from steps(words, by_line, **attrs)
        yield from steps(words, by_line[::-1], (tf.int64, tf.string), **attrs)
    yield from steps(words, by_line, (tf.int64, tf.int64))
    for value in [tf.int32, tf.int64, tf.float32, tf.float64, tf.string]:
        yield from steps(b"x\t1\t 3\ny\t2\t-4\n", (1, 2), (tf.string, value), offset=2)
    yield from steps(b"1,2.5e1\n3,inf", (0, 1), (tf.int64, tf.float32), delimiter=",")

    for contents in [None, b"", b"a\n\nb\n", b"a\nb\n\n", b"a\nb\na\n"]:
        yield from steps(contents, by_line, fails=True)
    for attrs in [{"vocab_size": 4}, {"vocab_size": 0}, {"delimiter": ", "}]:
        yield from steps(words, by_line, fails=True, **attrs)
    yield from steps(words, by_line, fails=True, make=ops.MutableHashTableV2)
    yield from steps(words, (0, 1), fails=True)
    yield from steps(b"a\tb\n", (0, 1), fails=True)
    yield from steps(words, (LINE_NUMBER, 0), fails=True)
    yield from steps(words, (0, WHOLE_LINE), (tf.string, tf.float32), fails=True)


SCENARIOS = [
    changes,
    initialisers,
    dtypes,
    fixed_table,
    mutable_table,
    shared_names_and_functions,
    text_files,
]


@pytest.fixture(autouse=True)
def _graph(monkeypatch):
    monkeypatch.setenv("no_grpc_proxy", "127.0.0.1")
    with tf.Graph().as_default():
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("vocabularies")


@pytest.fixture(scope="module")
def daemon(folder):
    with Daemon(["--allow-path", folder], listen=True) as running:
        yield running
        assert running.stop() == 0, running.log()


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_scenario(scenario, daemon, folder):
    steps = list(scenario(folder))
    plain = tf.ConfigProto()
    plain.graph_options.rewrite_options.disable_meta_optimizer = True
    problems = []
    with tf.Session(daemon.target) as ours, tf.Session(config=plain) as oracle:
        for step in steps:
            want = step.run(oracle)
            assert isinstance(want, Exception) == step.fails, f"{step}: {want}"
            if problem := difference(Case().exactly(), step.run(ours), want):
                problems.append(f"{step}: {problem}")
    if problems:
        pytest.fail("\n".join(problems), pytrace=False)


def test_scenarios_run_the_ops_listed_for_them(folder):
    # A new daemon, because test_scenario has filled the shared tables.
    steps = [step for scenario in SCENARIOS for step in scenario(folder)]
    with (
        Daemon(["--allow-path", folder], listen=True) as daemon,
        tf.Session(daemon.target) as session,
    ):
        tracing = TracingSession(session, listed_ops(__file__))
        for step in steps:
            step.run(tracing)
    assert_covers(__file__, tracing.ran)


def test_only_a_shared_table_outlives_its_session(daemon):
    tables = [
        new_table(name="private"),
        new_table(name="by_node", use_node_name_sharing=True),
        new_table(shared_name="by_name"),
    ]
    with tf.Session(daemon.target) as session:
        session.run([fill(table, ["a"], np.int64([1])) for table in tables])
    with tf.Session(daemon.target) as session:
        assert session.run([size(table) for table in tables]) == [0, 1, 1]
