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
    Maker,
    drawn,
    halves_in_float32,
    in_float64,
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


FILTERS = [
    "lanczos1",
    "lanczos3",
    "lanczos5",
    "gaussian",
    "box",
    "triangle",
    "keyscubic",
    "mitchellcubic",
]


def resample(draw: Draw, dtype: DType) -> Case:
    """Its values are small, since a filter's rounding grows with the largest."""
    x = images(draw, 2, np.float32).clip(-1, 1)
    size = [draw.between(1, 20), draw.between(1, 20)]
    return Case(
        (x if dtype in FLOATS else abs(x)).astype(dtype), size, **draw.one_of(GRIDS)
    )


def area(draw: Draw, dtype: DType) -> Case:
    x, size = resample(draw, dtype).inputs
    return Case(x, size, align_corners=min(x.shape[1:3]) > 1 and draw.flag())


def scale_and_translate(draw: Draw, dtype: DType) -> Case:
    x, size = resample(draw, dtype).inputs
    scale = np.float32(size / x.shape[1:3]) * draw.one_of([1, 1, 0.75])
    return Case(
        x,
        size,
        scale,
        draw.summands([2]) / 4 * draw.flag(),
        kernel_type=draw.one_of(FILTERS),
        antialias=draw.flag(),
    )


def with_float32_weights(cases: Cases) -> Cases:
    """For an op that blends in float32 whatever its dtype, as TensorFlow's does."""

    def narrowed(outputs: list[Array]) -> list[Array]:
        return [y.astype(np.float32) if y.dtype == np.float64 else y for y in outputs]

    return lambda draw: [case.compared_as(narrowed) for case in cases(draw)]


def resize_gradient(
    make: Maker, dtypes: list[DType], takes_size: bool = False
) -> Cases:
    def turned(draw: Draw, dtype: DType) -> Case:
        case = make(draw, dtype)
        x, size, *rest = case.inputs
        dy = draw.summands([2, *size, x.shape[3]]) / 16
        if takes_size:
            return Case(dy.astype(dtype), x.shape[1:3], **case.attrs)
        return Case(dy, x, *rest, **case.attrs)

    return drawn(turned, dtypes)


def warp(has_fill: bool) -> Cases:
    def make(draw: Draw, dtype: DType) -> Case:
        # Eighths keep each position exact.
        transforms = (
            draw.integers(-12, 12, [draw.between(1, 2 + draw.rarely()), 8], np.float32)
            / 8
        )
        transforms[:, 6:] = draw.one_of([0, 0, 0.125])
        return Case(
            images(draw, 2, dtype),
            transforms,
            [draw.between(1, 15), draw.between(1, 15)],
            *[2.0] * has_fill,
            interpolation=draw.one_of(["NEAREST", "BILINEAR"]),
            fill_mode=draw.one_of(["CONSTANT", "REFLECT", "WRAP", "NEAREST"]),
        )

    return with_float32_weights(drawn(make, [*FLOATS, np.uint8, np.int32], 80))


def colours(*amounts: float) -> Cases:
    def make(draw: Draw, dtype: DType) -> Case:
        x = draw.integers(0, 8, [2, 3, 9, 3 + draw.rarely()]) / 8
        return Case(x.astype(dtype), *([draw.one_of(amounts)] if amounts else []))

    return halves_in_float32(
        drawn(make, FLOATS[:1] + FLOATS[2:] if amounts else FLOATS, 10)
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


def later_suppressions(version: int) -> Cases:
    def convert(draw: Draw) -> Iterator[Case]:
        for case in suppressions(has_score_threshold=version > 1)(draw):
            boxes, scores, count, *thresholds = case.inputs
            if boxes.dtype != np.float32 or thresholds[0].ndim:
                continue
            if version == 1:
                yield Case(boxes, scores, count, iou_threshold=float(thresholds[0]))
                continue
            sigma = [draw.one_of([0.0, 0.5])] * (version == 5)
            finite = np.nan_to_num(abs(scores), posinf=1)
            yield Case(
                boxes,
                finite,
                count,
                *thresholds,
                *sigma,
                pad_to_max_output_size=draw.flag(),
            )

    return convert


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


def pngs(*dtypes: DType) -> Cases:
    def cases(draw: Draw) -> Iterator[Case]:
        for _ in range(60):
            depth = draw.one_of([np.uint8, np.uint16])
            pixels = draw.integers(
                0,
                np.iinfo(depth).max,
                [draw.between(1, 9), 5, draw.between(1, 4)],
                depth,
            )
            file = draw.one_of(
                [bytes(tf.io.encode_png(pixels).numpy())] * 4 + [jpeg(draw, [9, 9], 3)]
            )
            yield Case(
                contents(file),
                channels=draw.one_of([0, 1, 3, 4]),
                dtype=draw.one_of(
                    dtypes if file[1:4] == b"PNG" or len(dtypes) > 2 else dtypes[:1]
                ),
            )
        file = bytes(
            tf.io.encode_png(draw.integers(0, 255, [9, 9, 3], np.uint8)).numpy()
        )
        yield from (Case(contents(file[:size])) for size in [0, 4, 30, 100])

    return cases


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


def fft(draw: Draw, dtype: DType) -> Case:
    shape = [draw.one_of([1, 2, 5, 8]) for _ in range(draw.between(2, 3))]
    return Case(draw.tensor([*shape, draw.one_of([1, 4, 15, 53])], dtype))


def plane_transform(draw: Draw, dtype: DType, depth: tuple[int, ...] = ()) -> Case:
    length = [*depth, draw.one_of([1, 4, 7]), draw.one_of([1, 6, 15])]
    signal = draw.tensor([2, *(size + draw.between(0, 1) for size in length)], dtype)
    other = (
        {"Treal": signal.real.dtype}
        if dtype in COMPLEX
        else {"Tcomplex": np.result_type(dtype, np.complex64)}
    )
    return Case(signal / dtype(np.sqrt(np.prod(length))), length, **other)


def volume_transform(draw: Draw, dtype: DType) -> Case:
    return plane_transform(draw, dtype, (draw.one_of([1, 2, 3]),))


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
    "DecodePng": pngs(np.uint8, np.uint16),
    "DecodeImage": pngs(np.uint8, np.uint16, np.float32),
    **{
        f"NonMaxSuppression{suffix}": later_suppressions(v)
        for suffix, v in [("", 1), ("V4", 4), ("V5", 5)]
    },
    "ResizeBicubic": drawn(resample, PIXELS),
    "ResizeArea": drawn(area, PIXELS),
    "ScaleAndTranslate": drawn(scale_and_translate, PIXELS, 80),
    "ResizeNearestNeighborGrad": resize_gradient(resample, FLOATS[:2], takes_size=True),
    "ResizeBilinearGrad": with_float32_weights(resize_gradient(resample, FLOATS)),
    "ResizeBicubicGrad": resize_gradient(resample, FLOATS[:1]),
    "ScaleAndTranslateGrad": resize_gradient(scale_and_translate, FLOATS[:1]),
    "ImageProjectiveTransformV2": warp(has_fill=False),
    "ImageProjectiveTransformV3": warp(has_fill=True),
    "RGBToHSV": colours(),
    "HSVToRGB": colours(),
    "AdjustHue": colours(-0.9, 0.1, 0.5),
    "AdjustSaturation": colours(0.0, 0.5, 3.0),
    "AdjustContrastv2": colours(-1.0, 0.5, 3.0),
    **{
        f"{direction}FFT{axes}": in_float64(drawn(fft, COMPLEX, 10))
        for direction in ["", "I"]
        for axes in ["", "2D", "3D"]
    },
    "RFFT2D": drawn(plane_transform, FLOATS[:2], 10),
    "IRFFT2D": drawn(plane_transform, COMPLEX, 10),
    "RFFT3D": drawn(volume_transform, FLOATS[:2], 10),
    "IRFFT3D": drawn(volume_transform, COMPLEX, 10),
    "DecodeWav": wavs,
    "AudioSpectrogram": joined(
        drawn(spectrogram, [np.float32]),
        listed(Case(ones(9), window_size=4, stride=1)),
    ),
    "Mfcc": joined(drawn(mfcc, [np.float32]), BAD_MFCCS),
    "RFFT": joined(drawn(rfft, [np.float32, np.float64]), bad_transforms(np.float32)),
    "IRFFT": joined(drawn(irfft, COMPLEX), bad_transforms(np.complex64)),
}
