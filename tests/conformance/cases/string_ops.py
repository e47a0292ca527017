"""Cases for runtime/kernels/string."""

import base64
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import tensorflow as tf

from tests.conformance.case import (
    ALL,
    COMPLEX,
    FLOATS,
    INDICES,
    REALS,
    STRING,
    Array,
    Case,
    Cases,
    Draw,
    DType,
    Shape,
    drawn,
    extremes,
    joined,
    listed,
)

FEATURE_TYPES = [np.float32, np.int64, STRING]


def strings(value: Any) -> Array:
    return np.array(value, STRING)


def texts(draw: Draw, shape: Shape, pieces: Sequence[bytes]) -> Array:
    """Each string joins a few of the pieces."""
    values = [
        b"".join(draw.one_of(pieces) for _ in range(draw.between(0, 8)))
        for _ in range(int(np.prod(shape)))
    ]
    return strings(values).reshape(shape)


def random_bytes(draw: Draw, size: int) -> bytes:
    return bytes(draw.integers(0, 255, [size], np.uint8))


def as_string(draw: Draw, dtype: DType) -> Case:
    is_extreme = dtype in REALS and draw.flag()
    values = extremes(dtype) if is_extreme else draw.tensor(draw.shape(), dtype)
    attrs = {
        "width": draw.one_of([-1, 0, 3, 12, 70]),
        "fill": draw.one_of(["x", "00"] if draw.rarely() else ["", *" +-0#"]),
    }
    if dtype in [*FLOATS, *COMPLEX, STRING] or draw.rarely():
        attrs["precision"] = draw.one_of([-1, 0, 2, 20])
        attrs["scientific"] = draw.flag()
        attrs["shortest"] = draw.rarely() if attrs["scientific"] else draw.flag()
    return Case(values, **attrs)


def base64_cases(draw: Draw) -> Iterator[Case]:
    for size in range(30):
        text = base64.urlsafe_b64encode(random_bytes(draw, size))
        yield Case(strings([[text], [text.rstrip(b"=")]]))
    yield Case(strings([]))
    paddings = ["YQ=", "Y===", "====", "=", "YQ=a", "YQ==YQ==", "YWJj=", "YWJj===="]
    for odd in ["Y", "YR", "YWJ", "YQ..", "+/8=", "YWJj\n", *paddings]:
        yield Case(strings(odd))


def lower(draw: Draw, _: DType) -> Case:
    pieces = [c.encode() for c in "aZ ÄΣİẞЖ𐐀"] + [b"\xff", b"\xe2\x82", b"\0"]
    encoding = "utf-16" if draw.rarely() else draw.one_of(["", "utf-8"])
    return Case(texts(draw, draw.shape(), pieces), encoding=encoding)


def regex_replace(draw: Draw, _: DType) -> Case:
    pieces = [b"a", b"b", b"AB", b" ", b"!", b"\n", "é".encode(), b"\xff"]
    return Case(
        texts(draw, draw.shape(), pieces),
        pattern=draw.one_of(
            ["", ".", "a*", "^a|b$", "(?i)(a)(b)?", r"[[:punct:]]|(\pL+)", r"\s", "("]
        ),
        rewrite=draw.one_of(["", "-", r"<\0>", r"\1\1", r"\2", "\\\\", r"x\y"]),
        replace_global=draw.flag(),
    )


def split_inputs(draw: Draw) -> list[Array]:
    pieces = [b"a", b"bc", b" ", b"\t\n", b"\v", b",", b",;", b"\0", b"\xa0"]
    shape = draw.shape(0, 2) if draw.rarely() else draw.shape(1, 1)
    separator = draw.one_of([b"", b"", b" ", b",", b",;", b",,", b"\0"])
    return [
        texts(draw, shape, pieces),
        strings([separator] if draw.rarely() else separator),
    ]


def split(draw: Draw, _: DType) -> Case:
    return Case(*split_inputs(draw), skip_empty=draw.flag())


def split_v2(draw: Draw, _: DType) -> Case:
    return Case(*split_inputs(draw), maxsplit=draw.between(-3, 3))


def ngrams(draw: Draw, dtype: DType) -> Case:
    splits = np.cumsum([0, *draw.integers(0, 4, [draw.between(0, 4)])]).astype(dtype)
    tokens = draw.tensor([splits[-1]], STRING)
    if draw.rarely():
        splits[draw.between(0, len(splits) - 1)] += draw.one_of([-2, 9])
    widths = draw.integers(0 if draw.rarely() else 1, 5, [draw.between(0, 3)])
    return Case(
        tokens,
        splits[:0] if draw.rarely() else splits,
        separator=draw.one_of(["", " ", "--"]),
        ngram_widths=widths.tolist(),
        left_pad=draw.one_of(["", "<s>"]),
        right_pad="</s>",
        pad_width=draw.between(-2, 3),
        preserve_short_sequences=draw.flag(),
    )


def hash_cases(draw: Draw) -> Iterator[Case]:
    every_length = strings([random_bytes(draw, size) for size in range(600)])
    for buckets, shape in product([1, 1000, 2**63 - 1], [[600], [3, 200]]):
        yield Case(every_length.reshape(shape), num_buckets=buckets)
    yield Case(strings([]), num_buckets=3)


class Examples:
    """Records that grow by a feature at a time."""

    def __init__(self, draw: Draw, shape: Shape) -> None:
        self._draw = draw
        self._shape = shape
        self._records = [tf.train.Example() for _ in range(int(np.prod(shape)))]
        self._num_features = 0
        self.add(np.float32, [2])

    def add(self, dtype: DType, sizes: Sequence[int | None]) -> str:
        """Returns the new key. A size of None leaves the feature without a list."""
        draw = self._draw
        key = f"feature{self._num_features}"
        self._num_features += 1
        for record in self._records:
            size = draw.one_of(sizes)
            if size is None and draw.flag():
                continue
            feature = record.features.feature[key]
            if size is not None:
                lists = [feature.float_list, feature.int64_list, feature.bytes_list]
                values = lists[FEATURE_TYPES.index(dtype)].value
                values.extend(draw.tensor([size], dtype).tolist())
        return key

    def add_lists(self, count: int) -> tuple[list[str], list[DType]]:
        dtypes = [self._draw.one_of(FEATURE_TYPES) for _ in range(count)]
        return [self.add(dtype, [None, 0, 1, 3]) for dtype in dtypes], dtypes

    def add_dense(self, count: int) -> tuple[list[str], list[Array], list[Any]]:
        """Returns the keys, the defaults and the shapes."""
        draw = self._draw
        keys, defaults, shapes = [], [], []
        for _ in range(count):
            dtype = draw.one_of(FEATURE_TYPES)
            item: list[Any] = draw.one_of([[], [1], [3], [2, 2]])
            size = int(np.prod(item))
            shape, default, sizes = draw.one_of(
                [
                    (item, [0], [size]),
                    (item, item, [None, size]),
                    ([None, *item], [], [None, 0, size, 3 * size]),
                ]
            )
            keys.append(self.add(dtype, sizes))
            defaults.append(draw.tensor(default, dtype))
            shapes.append(shape)
        return keys, defaults, shapes

    def serialized(self) -> Array:
        records = [record.SerializeToString() for record in self._records]
        return strings(records).reshape(self._shape)


def parse_example(draw: Draw, _: DType) -> Case:
    examples = Examples(draw, draw.shape(0, 2) if draw.rarely() else draw.shape(1, 1))
    # The harness gives each list of inputs the same length.
    count = draw.between(1, 3)
    sparse_keys, sparse_types = examples.add_lists(count)
    dense_keys, defaults, shapes = examples.add_dense(count)
    return Case(
        examples.serialized(),
        strings([]),
        *map(strings, sparse_keys + dense_keys),
        *defaults,
        sparse_types=sparse_types,
        dense_shapes=shapes,
    )


def parse_example_v2(draw: Draw, _: DType) -> Case:
    examples = Examples(draw, draw.shape(0, 2 if draw.rarely() else 1))
    sparse_keys, sparse_types = examples.add_lists(draw.between(0, 3))
    dense_keys, defaults, shapes = examples.add_dense(draw.between(0, 3))
    ragged_keys, ragged_types = examples.add_lists(draw.between(0, 2))
    serialized = examples.serialized()
    return Case(
        serialized,
        draw.tensor(serialized.shape if draw.flag() else [0], STRING),
        *map(strings, [sparse_keys, dense_keys, ragged_keys]),
        *defaults,
        num_sparse=len(sparse_keys),
        sparse_types=sparse_types,
        dense_shapes=shapes,
        ragged_value_types=ragged_types,
        ragged_split_types=[draw.one_of(INDICES) for _ in ragged_keys],
    )


def one_dense_feature(
    record: bytes,
    shape: Sequence[int | None],
    default: Array,
    keys: Sequence[str] = ("n",),
    names: Sequence[str] = (),
) -> Case:
    return Case(
        *map(strings, [[record], names, [], keys, []]),
        default,
        num_sparse=0,
        sparse_types=[],
        dense_shapes=[shape],
        ragged_value_types=[],
        ragged_split_types=[],
    )


def odd_records(_: Draw) -> Iterator[Case]:
    def record(*values: int) -> bytes:
        example = tf.train.Example()
        example.features.feature["n"].int64_list.value.extend(values)
        return bytes(example.SerializeToString())

    required, zero = np.int64([]), np.int64(0)
    pair = record(-1, 2**62)
    yield one_dense_feature(pair, [2], required)
    # Joined records are merged, and the later feature wins.
    yield one_dense_feature(record(1, 2) + pair, [2], required)
    # A list that is not packed.
    yield one_dense_feature(
        b"\n\r\n\x0b\n\x01n\x12\x06\x1a\x04\x08\x01\x08\x02", [2], required
    )
    yield one_dense_feature(record(*range(200)), [200], required)
    yield one_dense_feature(record(), [0], required)
    yield one_dense_feature(record(1, 2)[:-3], [2], required)
    yield one_dense_feature(b"text", [], zero)
    yield one_dense_feature(b"", [2], required)
    yield one_dense_feature(record(), [], zero)
    yield one_dense_feature(pair, [3], required)
    yield one_dense_feature(pair, [2], zero)
    yield one_dense_feature(pair, [2], np.float32([]))
    yield one_dense_feature(pair, [None], required)
    yield one_dense_feature(pair, [None, 3], zero)
    yield one_dense_feature(pair, [2], required, keys=["n", "m"])
    yield one_dense_feature(pair, [2], required, names=["a", "b"])


WORDS = [b"a", b"Bc", b" ", b"\t", "é€𐐀".encode()]
NUMERALS = [
    "0",
    "-7",
    " 12 ",
    "+3",
    "1.5",
    "1e3",
    "-inf",
    "nan",
    "4294967296",
    "",
    "1x",
]


def words(draw: Draw, _: DType) -> Case:
    return Case(texts(draw, draw.shape(), WORDS))


def join(draw: Draw, _: DType) -> Case:
    shape = draw.shape()
    shapes = [
        draw.one_of([shape, shape, [], [6] if draw.rarely() else []])
        for _ in range(draw.between(1, 4))
    ]
    return Case(
        *(texts(draw, s, WORDS) for s in shapes), separator=draw.one_of(["", ", "])
    )


def reduce_join(draw: Draw, _: DType) -> Case:
    x = texts(draw, draw.shape(), WORDS)
    axes = [draw.axis(x.ndim) for _ in range(draw.between(0, min(2, x.ndim)))]
    return Case(x, axes, keep_dims=draw.flag(), separator=draw.one_of(["", "-"]))


def unit(draw: Draw) -> str:
    return str(draw.one_of(["BYTE", "UTF8_CHAR"]))


def substring(draw: Draw, dtype: DType) -> Case:
    x = texts(draw, [3, 4], WORDS) + b"xy"
    shape = draw.one_of([[], [3, 4], [4], [3, 1]])
    positions = draw.integers(-2, 2 + 20 * draw.rarely(), shape, dtype)
    return Case(x, positions, draw.integers(0, 6, shape, dtype), unit=unit(draw))


def to_number(draw: Draw) -> Iterator[Case]:
    for dtype, text in product([*FLOATS[:2], *INDICES, np.uint32, np.uint64], NUMERALS):
        yield Case(strings([text, str(draw.between(0, 99))]), out_type=dtype)


def decode_raw(draw: Draw, dtype: DType) -> Case:
    size = draw.between(0, 3) * np.dtype(dtype).itemsize + draw.rarely()
    rows = [random_bytes(draw, size) for _ in range(draw.between(0, 3))]
    return Case(strings(rows), out_type=dtype, little_endian=draw.flag()).exactly()


def matches(static: bool) -> Cases:
    def make(draw: Draw, _: DType) -> Case:
        x, pattern = (
            texts(draw, [20], WORDS[:3]),
            draw.one_of(["a*", ".*Bc.*", "(a| )+", "", "("]),
        )
        return Case(x, pattern=pattern) if static else Case(x, strings(pattern))

    return drawn(make, [STRING], 20)


def replace_by_inputs(draw: Draw, dtype: DType) -> Case:
    case = regex_replace(draw, dtype)
    return Case(
        *case.inputs,
        *(strings(case.attrs.pop(name)) for name in ["pattern", "rewrite"]),
        **case.attrs,
    )


def keyed_hashes(draw: Draw) -> Iterator[Case]:
    for case in hash_cases(draw):
        yield Case(*case.inputs, key=[draw.between(0, 2**62), -5], **case.attrs)


def string_format(draw: Draw, dtype: DType) -> Case:
    values = draw.summands if dtype in REALS else draw.tensor
    x = values([draw.between(1, 5) for _ in range(draw.between(0, 3))], dtype)
    return Case(
        x, 7, template="x: {}, {}.", placeholder="{}", summarize=draw.one_of([-1, 1, 2])
    )


CASES: dict[str, Cases] = {
    "EncodeBase64": lambda draw: [
        Case(strings(random_bytes(draw, n)), pad=draw.flag()) for n in range(20)
    ],
    "StringUpper": drawn(lower, [STRING]),
    "StringStrip": drawn(words, [STRING], 10),
    "StringLength": drawn(
        lambda d, t: Case(*words(d, t).inputs, unit=unit(d)), [STRING], 10
    ),
    "StringJoin": drawn(join, [STRING]),
    "ReduceJoin": drawn(reduce_join, [STRING]),
    "Substr": drawn(substring, INDICES),
    "StringToNumber": to_number,
    "DecodeRaw": drawn(
        decode_raw, [*FLOATS[:3], *COMPLEX, *INDICES, np.uint8, np.int16], 10
    ),
    "StaticRegexFullMatch": matches(static=True),
    "RegexFullMatch": matches(static=False),
    "RegexReplace": drawn(replace_by_inputs, [STRING], 20),
    "StringToHashBucket": hash_cases,
    "StringToHashBucketStrong": keyed_hashes,
    "StringFormat": drawn(string_format, [np.float32, np.int64, np.bool_, STRING]),
    "Print": listed(Case([1, 2], 3.5, message="three and a half:", first_n=1)),
    "PrintV2": listed(
        Case(strings("a line")), Case(strings("")), Case(strings(["a", "b"]))
    ),
    "AsString": joined(
        drawn(as_string, ALL),
        drawn(as_string, [STRING], rounds=10),
        listed(*(Case(extremes(dtype)) for dtype in REALS)),
    ),
    "DecodeBase64": base64_cases,
    "ParseExample": drawn(parse_example, [STRING], rounds=20),
    "ParseExampleV2": joined(drawn(parse_example_v2, [STRING]), odd_records),
    "StaticRegexReplace": drawn(regex_replace, [STRING], rounds=60),
    "StringLower": drawn(lower, [STRING]),
    "StringNGrams": drawn(ngrams, INDICES, rounds=100),
    "StringSplit": drawn(split, [STRING], rounds=80),
    "StringSplitV2": drawn(split_v2, [STRING], rounds=80),
    "StringToHashBucketFast": hash_cases,
}
