"""Cases for the ops that read and write formats: text, images, audio, summaries."""

import gzip
import struct
import zlib
from typing import Any

import numpy as np
import tensorflow as tf

from tests.conformance.case import (
    ALL,
    INDICES,
    STRING,
    Array,
    Case,
    Cases,
    Draw,
    DType,
    drawn,
    joined,
    listed,
)

TEXTS = [
    b"",
    b"a\x01b",
    "Gödel 漢字 😀".encode(),
    b"bad\xff\xc3",
    b"\xe2\x82 \xed\xa0\x80",
]
ENCODINGS = ["UTF-8", "UTF-16-BE", "UTF-32-BE"]
REPAIRS = ["replace", "replace", "ignore", "strict"]


def text(value: Any) -> Array:
    return np.array(value, STRING)


def decoded(draw: Draw, _: DType, **attrs: Any) -> Case:
    encoding = draw.one_of(["UTF-8", "UTF-8", "UTF-16BE", "ISO-8859-1"])
    return Case(
        text([draw.one_of(TEXTS) for _ in range(2)]),
        input_encoding=encoding,
        errors=draw.one_of(REPAIRS),
        replacement_char=draw.one_of([0xFFFD, 63]),
        replace_control_characters=draw.flag(),
        **attrs,
    )


def encoded(draw: Draw, dtype: DType) -> Case:
    points = [
        draw.one_of([65, 246, 0x6F22, 0x1F600, 0, 66, 0x110000]) for _ in range(5)
    ]
    return Case(
        points,
        np.array([0, 2, 2, 5], dtype),
        output_encoding=draw.one_of(ENCODINGS),
        errors=draw.one_of(REPAIRS),
    )


def csv(*records: bytes, **attrs: Any) -> Case:
    return Case(text(records), np.int32([7]), text([b"none"]), np.float64([]), **attrs)


def tensor_proto(draw: Draw, dtype: DType) -> Case:
    value = draw.tensor(draw.shape(0, 2), dtype)
    proto = tf.make_tensor_proto(value, tf.as_dtype(dtype), value.shape)
    return Case(
        text(proto.SerializeToString()), out_type=np.int8 if draw.rarely() else dtype
    )


def as_tensor(outputs: list[Array]) -> list[Array]:
    proto = tf.make_tensor_proto(0).FromString(outputs[0].item())
    return [tf.make_ndarray(proto)]


def through(op: str, outputs: list[Array], dtype: Any = tf.uint8) -> list[Array]:
    """Encoders may choose other bytes for the same picture."""
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        attrs = {"dtype": dtype} if op == "DecodePng" else {}
        decode = getattr(tf.raw_ops, op)
        return list(session.run([decode(contents=x, **attrs) for x in outputs[0].flat]))


def png(draw: Draw, dtype: DType) -> Case:
    image = draw.integers(
        0,
        np.iinfo(dtype).max,
        [*draw.one_of([[], [2]]), 5, 3, draw.between(1, 4)],
        dtype,
    )
    return Case(image, compression=draw.between(-1, 9)).compared_as(
        lambda files: through("DecodePng", files, dtype)
    )


def jpeg(draw: Draw, _: DType) -> Case:
    flags = {
        name: draw.flag()
        for name in ["progressive", "optimize_size", "chroma_downsampling"]
    }
    image = draw.integers(0, 255, [17, 9, draw.one_of([1, 3, 3, 3, 2])], np.uint8)
    return Case(
        image,
        quality=draw.between(0, 100),
        xmp_metadata=draw.one_of(["", "note"]),
        **flags,
    )


def jpeg_file(draw: Draw) -> Array:
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        image = draw.integers(0, 255, [20, 24, draw.one_of([1, 3])], np.uint8)
        return text(session.run(tf.io.encode_jpeg(image, chroma_downsampling=False)))


def bmp(draw: Draw, _: DType) -> Case:
    width, height, stored = (
        draw.between(1, 5),
        draw.between(1, 4),
        draw.one_of([1, 3, 4]),
    )
    rows = draw.integers(0, 255, [height, (width * stored + 3) // 4 * 4], np.uint8)
    header = struct.pack(
        "<2s8xIIiiHH24x",
        b"BM",
        54,
        40,
        width,
        draw.one_of([height, -height]),
        1,
        8 * stored,
    )
    file = header + rows.tobytes()
    return Case(
        text(file[:-5] if draw.rarely() else file), channels=draw.one_of([0, 3, 4])
    )


def gif(draw: Draw, _: DType) -> Case:
    """Of 128 colours. Each pixel's code follows a code that clears the table."""
    file = (
        struct.pack("<6sHHBxx", b"GIF89a", 5, 9, 0x86)
        + draw.integers(0, 255, [384], np.uint8).tobytes()
    )
    for frame in range(draw.between(1, 3)):
        left, top = draw.integers(0, 2 * (frame > 0), [2])
        width, height = 5 - left, 9 - top
        codes = b"".join(bytes([128, x]) for x in draw.integers(0, 5, [width * height]))
        file += struct.pack("<4BxxBx", 0x21, 0xF9, 4, draw.flag(), 2)
        file += struct.pack(
            "<B4H3B",
            0x2C,
            left,
            top,
            width,
            height,
            0x40 * draw.flag(),
            7,
            len(codes) + 1,
        )
        file += codes + b"\x81\0"
    return Case(text(file[:-9] if draw.rarely() else file + b";"))


def example_of(outputs: list[Array]) -> list[Array]:
    """TensorFlow does not pack the lists that it writes."""
    return [text(str(tf.train.Example.FromString(outputs[0].item())))]


def summary_of(outputs: list[Array]) -> list[Array]:
    """Takes the pictures and tensors out of their encodings."""
    summary = tf.compat.v1.Summary.FromString(outputs[0].item())
    parts = []
    for value in summary.value:
        if value.HasField("image"):
            parts += through("DecodePng", [text(value.image.encoded_image_string)])
            value.image.ClearField("encoded_image_string")
        elif value.HasField("tensor"):
            parts.append(tf.make_ndarray(value.tensor))
            value.ClearField("tensor")
    return [text(str(summary)), *parts]


def summaries(make: Any, *dtypes: DType) -> Cases:
    return drawn(lambda draw, t: make(draw, t).compared_as(summary_of), dtypes, 6)


def images(draw: Draw, dtype: DType) -> Case:
    batch = draw.tensor([2, 3, 4, draw.one_of([1, 3, 4])], dtype)
    if dtype is not np.uint8:
        batch = draw.one_of([batch, abs(batch)])
        batch[0, 0, 0, 0] = draw.one_of([1, np.nan])
    return Case(text(b"tag"), batch, max_images=draw.between(1, 3))


def clips(draw: Draw) -> list[Array]:
    return [text(b"tag"), draw.tensor([2, 5, 2][: draw.between(2, 3)])]


def scalar_summary(tag: str) -> Array:
    value = tf.compat.v1.Summary.Value(tag=tag, simple_value=2)
    return text(tf.compat.v1.Summary(value=[value]).SerializeToString())


def joined_segments(draw: Draw, dtype: DType) -> Case:
    ids = draw.integers(0, 2 + draw.rarely(), [draw.between(1, 4)], dtype)
    return Case(
        draw.tensor([len(ids), *draw.shape(0, 1)], STRING),
        ids,
        3,
        separator=draw.one_of(["", ", "]),
    )


EXAMPLE_JSON = b'{"features": {"feature": {"x": {"int64List": {"value": [1, "2"]}}}}}'
METADATA = tf.compat.v1.SummaryMetadata(display_name="shown").SerializeToString()

CASES = {
    "UnicodeDecode": drawn(lambda draw, t: decoded(draw, t, Tsplits=t), INDICES),
    "UnicodeDecodeWithOffsets": drawn(decoded, [STRING]),
    "UnicodeTranscode": joined(
        drawn(
            lambda draw, t: decoded(draw, t, output_encoding=draw.one_of(ENCODINGS)),
            [STRING],
        ),
        listed(Case(text(b"a"), input_encoding="no such", output_encoding="UTF-8")),
    ),
    "UnicodeEncode": drawn(encoded, INDICES),
    "UnicodeScript": listed(Case([[65, 0x416], [0x6F22, 49]]), Case([-1, 0x110000])),
    "Fingerprint": joined(
        drawn(
            lambda draw, t: Case(
                draw.tensor([3, *draw.one_of([[], [2], [4, 5]])], t),
                text(b"farmhash64"),
            ),
            [np.float32, np.uint8, STRING],
            4,
        ),
        listed(Case([1], text(b"md5")), Case(1, text(b"farmhash64"))),
    ),
    "UnsortedSegmentJoin": drawn(joined_segments, INDICES, 20),
    "DecodeCSV": listed(
        csv(b"1,a,2.5", b',"b,""c""\n",-1e3', b" 3 ,,inf"),
        csv(b'1;"a;2', field_delim=";", use_quote_delim=False),
        csv(b"NA,NA,1", na_value="NA"),
        csv(b"x,1,b,y,2,z", select_cols=[1, 2, 4]),
        csv(b'"1","","2"'),
        csv(),
        csv(b"1,a,"),
        csv(b"1.5,a,2"),
        csv(b"1,a,2,3"),
        csv(b'1,a"b,2'),
        csv(b'1,"a"b,2'),
    ),
    "DecodeCompressed": listed(
        Case(
            text([gzip.compress(b"abc" * 99_999), gzip.compress(b"")]),
            compression_type="GZIP",
        ),
        Case(text(zlib.compress(b"abc")), compression_type="ZLIB"),
        Case(text(b"abc")),
        Case(text(b"abc"), compression_type="GZIP"),
        Case(text(b"abc"), compression_type="RAR"),
    ),
    "DecodeJSONExample": listed(
        Case(text([EXAMPLE_JSON])).compared_as(example_of),
        Case(text(b"{}")),
        Case(text(b"{")),
    ),
    "DecodePaddedRaw": drawn(
        lambda draw, t: Case(
            text([b"", b"abcde", b"0123456789"]),
            draw.one_of([8, 8, 16, 0]),
            out_type=t,
            little_endian=draw.flag(),
        ),
        [np.int16, np.uint8, np.float32, np.int64],
        4,
    ),
    "ParseTensor": joined(
        drawn(tensor_proto, [np.float32, np.int64, np.bool_], 4),
        listed(Case(text(b"\xff"), out_type=np.int32)),
    ),
    "SerializeTensor": drawn(
        lambda draw, t: Case(draw.tensor(draw.shape(0, 2), t)).compared_as(as_tensor),
        ALL,
        0,
    ),
    "EncodePng": drawn(png, [np.uint8, np.uint16], 6),
    "EncodeJpeg": drawn(jpeg, [np.uint8], 16),
    "EncodeJpegVariableQuality": drawn(
        lambda draw, t: Case(draw.integers(0, 255, [8, 9, 3], t), draw.between(0, 110)),
        [np.uint8],
        6,
    ),
    "EncodeWav": drawn(
        lambda draw, t: Case(draw.tensor([6, draw.between(1, 2)], t), 8000),
        [np.float32],
        2,
    ),
    "DecodeBmp": drawn(bmp, [np.uint8], 30),
    "DecodeGif": drawn(gif, [np.uint8], 20),
    "DecodeAndCropJpeg": drawn(
        lambda draw, _: Case(
            jpeg_file(draw), np.int32([draw.between(0, 9), 3, 12, draw.between(1, 9)])
        ),
        [np.uint8],
        6,
    ),
    "ExtractJpegShape": joined(
        drawn(lambda draw, t: Case(jpeg_file(draw), output_type=t), INDICES, 0),
        listed(Case(text(b"no picture"))),
    ),
    "ScalarSummary": joined(
        summaries(
            lambda draw, t: Case(text([b"a", b"b"]), draw.tensor([2], t)),
            np.float32,
            np.int64,
        ),
        listed(Case(text(b"a"), [1.0, 2.0])),
    ),
    "HistogramSummary": joined(
        summaries(
            lambda draw, t: Case(text(b"tag"), draw.tensor(draw.shape(), t)),
            np.float32,
            np.int32,
        ),
        listed(Case(text(b"tag"), [np.nan])),
    ),
    "ImageSummary": summaries(images, np.float32, np.uint8),
    "AudioSummary": summaries(
        lambda draw, _: Case(*clips(draw), sample_rate=8000.0), np.float32
    ),
    "AudioSummaryV2": summaries(
        lambda draw, _: Case(*clips(draw), 441.5, max_outputs=draw.between(1, 2)),
        np.float32,
    ),
    "TensorSummary": summaries(
        lambda draw, t: Case(draw.tensor([2], t)), np.float32, STRING
    ),
    "TensorSummaryV2": summaries(
        lambda draw, t: Case(text(b"tag"), draw.tensor([2], t), text(METADATA)),
        np.float32,
        STRING,
    ),
    "MergeSummary": listed(
        Case(scalar_summary("a"), scalar_summary("b")),
        Case(text([scalar_summary("a").item(), b""])),
        Case(scalar_summary("c")),
        Case(scalar_summary("a"), scalar_summary("a")),
        Case(text(b"\xff")),
    ),
}
