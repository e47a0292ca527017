"""Cases for runtime/kernels/image and runtime/kernels/signal."""

import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from tests.conformance.case import (
    COMPLEX,
    FLOATS,
    SIGNED,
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

PIXELS = [*FLOATS, *SIGNED, np.uint8, np.uint16]
CROPPED_PIXELS = [np.float32, np.float64, np.float16, *SIGNED, np.uint8, np.uint16]
GRIDS = [{}, {"align_corners": True}, {"half_pixel_centers": True}]


def ones(*shape: int) -> Array:
    return np.ones(shape, np.float32)


def images(draw: Draw, batch: int, dtype: DType) -> Array:
    sides = [draw.between(1, 12), draw.between(1, 12)]
    return draw.tensor([batch, *sides, draw.one_of([1, 2, 3, 9])], dtype)


def resize(draw: Draw, dtype: DType) -> Case:
    size = [draw.one_of([1, 2, 7, 150]), draw.between(1, 40)]
    batch = 0 if draw.rarely() else 2
    return Case(images(draw, batch, dtype), size, **draw.one_of(GRIDS))


RESIZES = joined(
    drawn(resize, PIXELS),
    listed(
        Case(np.float32([np.inf, 1]).reshape(1, 2, 1, 1), [2, 1]),
        *(Case(ones(1, 2, 2, 1), size) for size in [[0, 1], [1, -1], [1], 1]),
        *(Case(x, [2, 2]) for x in [ones(2, 2, 1), ones(1, 0, 2, 1), ones(1, 2, 2, 0)]),
        Case(ones(1, 2, 2, 1), [3, 3], align_corners=True, half_pixel_centers=True),
    ),
)


def crop(draw: Draw, dtype: DType) -> Case:
    count = draw.between(0, 6)
    # Tenths put some edges on the border, where rounding decides.
    boxes = draw.integers(-3, 13, [count, 4], np.float32) / 10
    return Case(
        images(draw, 2, dtype),
        boxes,
        draw.integers(0, 1, [count], np.int32),
        [draw.between(1, 9), draw.between(1, 9)],
        method=draw.one_of(["bilinear", "nearest"]),
        extrapolation_value=draw.one_of([0.0, -7.5]),
    )


BAD_CROPS = listed(
    *(Case(ones(1, 2, 2, 1), ones(1, 4), i, [2, 2]) for i in [[1], [-1], [0, 0]]),
    *(Case(ones(1, 2, 2, 1), b, [0], [2, 2]) for b in [ones(1, 3), ones(4)]),
    Case(ones(1, 2, 2, 1), ones(1, 4) * np.nan, [0], [2, 2]),
    Case(ones(1, 2, 2, 1), ones(1, 4), [0], [0, 2]),
    Case(ones(1, 0, 2, 1), ones(1, 4), [0], [2, 2]),
)


def suppressions(has_score_threshold: bool) -> Cases:
    def suppress(draw: Draw, dtype: DType) -> Case:
        count = draw.one_of([0, 1, 10, 200])
        # Coarse values give ties, empty boxes and overlaps right at the threshold.
        scores = draw.integers(-9, 9, [count], dtype)
        scores[:3] = [np.nan, np.inf, -np.inf][:count]
        thresholds = [draw.one_of([0, 0.25, 0.5, 1]), draw.between(-10, 5)]
        return Case(
            draw.integers(0, 6, [count, 4], dtype),
            scores,
            draw.one_of([0, 3, 1000, 1000]),
            *map(dtype, thresholds[: 1 + has_score_threshold]),
        )

    rest = [0.0] * has_score_threshold
    return joined(
        drawn(suppress, [np.float32, np.float16]),
        listed(
            Case(ones(2, 3), ones(2), 1, 0.5, *rest),
            Case(ones(2, 4), ones(3), 1, 0.5, *rest),
            Case(ones(2, 4), ones(2), -1, 0.5, *rest),
            Case(ones(2, 4), ones(2), [1], 0.5, *rest),
            *(Case(ones(2, 4), ones(2), 1, t, *rest) for t in [-0.5, 1.5, [0.5]]),
        ),
    )


def contents(file: bytes) -> Array:
    return np.array(file, STRING)


def jpeg(draw: Draw, sides: list[int], channels: int, **attrs: Any) -> bytes:
    pixels = draw.integers(0, 255, [*sides, channels], np.uint8)
    return bytes(tf.io.encode_jpeg(pixels, **attrs).numpy())


def jpegs(draw: Draw) -> Iterator[Case]:
    for _ in range(50):
        file = jpeg(
            draw,
            [draw.between(1, 70), draw.between(1, 70)],
            draw.one_of([1, 3, 3]),
            quality=draw.between(20, 95),
            progressive=draw.flag(),
            chroma_downsampling=draw.flag(),
        )
        yield Case(
            contents(file),
            channels=draw.one_of([0, 1, 3]),
            ratio=draw.one_of([1, 1, 1, 2, 4, 8]),
            fancy_upscaling=draw.flag(),
            dct_method=draw.one_of(["", "", "INTEGER_FAST", "INTEGER_ACCURATE"]),
        )
    file = jpeg(draw, [64, 64], 3)
    yield Case(contents(file + b"trailing bytes"))
    yield Case(contents(file.replace(b"\xff\xda", b"stray\xff\xda", 1)))
    for size in [0, 2, 3, 100, 3000, len(file) - 2]:
        yield Case(contents(file[:size]))
    for fraction in [0.2, 0.99]:
        yield Case(contents(file[:3000]), acceptable_fraction=fraction)
    yield Case(contents(file[:-2]), acceptable_fraction=0.5)
    yield Case(contents(jpeg(draw, [64, 64], 3, progressive=True)[:3000]))
    yield Case(np.array([file], STRING))
    yield Case(contents(file), channels=4)


def wav(samples: Array, extra: bytes = b"", **fields: int) -> bytes:
    """`extra` goes between the format and the data, and `fields` falsify."""
    channels = samples.shape[1]
    header = {
        "encoding": 1,
        "channels": channels,
        "rate": 8000,
        "bytes_per_second": 16000 * channels,
        "frame_bytes": 2 * channels,
        "bits": 16,
    } | fields
    body = b"WAVEfmt " + struct.pack("<IHHIIHH", 16, *header.values()) + extra
    body += b"data" + struct.pack("<I", samples.nbytes) + samples.tobytes()
    return b"RIFF" + struct.pack("<I", len(body)) + body


def wavs(draw: Draw) -> Iterator[Case]:
    for _ in range(30):
        shape = [draw.between(0, 20), draw.between(1, 3)]
        samples = draw.integers(-32768, 32767, shape, np.int16)
        extra = draw.one_of([b"", b"LIST\4\0\0\0INFO", b"note\1\0\0\0x"])
        yield Case(
            contents(wav(samples, extra)),
            desired_channels=draw.one_of([-1, -1, 0, 1, 4]),
            desired_samples=draw.one_of([-1, -1, 0, 10]),
        ).exactly()
    samples = np.ones([4, 2], np.int16)
    for field in ["encoding", "channels", "rate", "frame_bytes", "bits"]:
        yield Case(contents(wav(samples, b"", **{field: 0})))
    for size in [0, 11, 30, 36, 43, 50]:
        yield Case(contents(wav(samples)[:size]))
    yield Case(contents(wav(samples, b"data\0\0\0\0")))


def spectrogram(draw: Draw, dtype: DType) -> Case:
    return Case(
        draw.tensor([draw.one_of([0, 7, 64, 700]), draw.between(1, 3)], dtype),
        window_size=draw.one_of([2, 5, 64, 100]),
        stride=draw.one_of([1, 3, 160]),
        magnitude_squared=draw.flag(),
    )


def mfcc(draw: Draw, dtype: DType) -> Case:
    shape = [draw.between(1, 2), draw.between(0, 60), draw.one_of([2, 33, 100, 257])]
    bands = draw.one_of([1, 13, 40])
    return Case(
        draw.tensor(shape, dtype) ** 2,
        draw.one_of([8000, 16000, 16000, 44100]),
        lower_frequency_limit=draw.one_of([0.0, 20.0, 300.0]),
        upper_frequency_limit=draw.one_of([3000.0, 4000.0, 7600.0]),
        filterbank_channel_count=bands,
        dct_coefficient_count=draw.between(1, bands),
    )


BAD_MFCCS = listed(
    Case(ones(1, 2, 1), 8000),
    Case(ones(2, 33), 8000),
    *(Case(ones(1, 2, 33), rate) for rate in [0, [8000]]),
    *(Case(ones(1, 2, 33), 8000, lower_frequency_limit=f) for f in [-1.0, 4000.0]),
    Case(ones(1, 2, 33), 8000, dct_coefficient_count=41),
)

LENGTHS = [1, 2, 3, 4, 6, 15, 16, 49, 53, 106, 400, 509, 512]


def rfft(draw: Draw, dtype: DType) -> Case:
    length = draw.one_of(LENGTHS)
    shape = [*draw.shape(0, 2), length + draw.one_of([0, 0, 3])]
    # TensorFlow's own rounding grows with the size of the bins.
    signal = draw.tensor(shape, dtype) / dtype(np.sqrt(length))
    return Case(signal, [length], Tcomplex=np.result_type(dtype, np.complex64))


def irfft(draw: Draw, dtype: DType) -> Case:
    length = draw.one_of(LENGTHS)
    bins = draw.tensor([*draw.shape(0, 2), length // 2 + draw.between(1, 3)], dtype)
    return Case(bins, [length], Treal=bins.real.dtype)


def bad_transforms(dtype: DType) -> Cases:
    return listed(
        *(Case(np.ones(4, dtype), length) for length in [[9], [-1], [2, 2], 2]),
        Case(dtype(1), [1]),
    )


CASES: dict[str, Cases] = {
    "ResizeBilinear": RESIZES,
    "ResizeNearestNeighbor": RESIZES,
    "CropAndResize": joined(drawn(crop, CROPPED_PIXELS), BAD_CROPS),
    "NonMaxSuppressionV2": suppressions(has_score_threshold=False),
    "NonMaxSuppressionV3": suppressions(has_score_threshold=True),
    "DecodeJpeg": jpegs,
    "DecodeWav": wavs,
    "AudioSpectrogram": joined(
        drawn(spectrogram, [np.float32]),
        listed(Case(ones(9), window_size=4, stride=1)),
    ),
    "Mfcc": joined(drawn(mfcc, [np.float32]), BAD_MFCCS),
    "RFFT": joined(drawn(rfft, [np.float32, np.float64]), bad_transforms(np.float32)),
    "IRFFT": joined(drawn(irfft, COMPLEX), bad_transforms(np.complex64)),
}
