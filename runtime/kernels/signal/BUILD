load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:private"])

cc_library(
    name = "signal",
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":complex_fft_ops",
        ":decode_wav_op",
        ":encode_wav_op",
        ":fft_ops",
        ":mfcc_op",
        ":spectrogram_op",
    ],
)

cc_library(
    name = "real_fft",
    srcs = ["real_fft.cc"],
    hdrs = ["real_fft.h"],
    # Spares each complex multiplication a check for NaN.
    copts = ["-fcx-limited-range"],
    deps = [
        "//runtime/ops:kernel",
        "@deps//:eigen",
    ],
)

cc_library(
    name = "decode_wav_op",
    srcs = ["decode_wav_op.cc"],
    deps = ["//runtime/kernels/array:operands"],
    alwayslink = True,
)

cc_library(
    name = "fft_ops",
    srcs = ["fft_ops.cc"],
    deps = [
        ":real_fft",
        "//runtime/kernels/array:operands",
    ],
    alwayslink = True,
)

cc_library(
    name = "mfcc_op",
    srcs = ["mfcc_op.cc"],
    deps = [
        "//runtime/kernels/array:operands",
        "//runtime/kernels/nn:shape_cache",
    ],
    alwayslink = True,
)

cc_library(
    name = "spectrogram_op",
    srcs = ["spectrogram_op.cc"],
    deps = [
        ":real_fft",
        "//runtime/kernels/array:operands",
        "//runtime/kernels/nn:shape_cache",
    ],
    alwayslink = True,
)

cc_library(
    name = "complex_fft_ops",
    srcs = ["complex_fft_ops.cc"],
    deps = [
        ":real_fft",
        "//runtime/kernels/array:operands",
        "//runtime/kernels/array:strided_copy",
        "//runtime/kernels/math:axis_view",
        "//runtime/kernels/math:conversion",
        "//runtime/ops:evaluate",
    ],
    alwayslink = True,
)

cc_test(
    name = "signal_test",
    size = "small",
    srcs = ["signal_test.cc"],
    deps = [
        ":signal",
        "//runtime/ops:evaluate",
        "//runtime/ops:op_testing",
    ],
)

cc_library(
    name = "wav_encoder",
    srcs = ["wav_encoder.cc"],
    hdrs = ["wav_encoder.h"],
    visibility = ["//runtime:__subpackages__"],
    deps = [
        "//runtime/core:tensor",
    ],
)

cc_library(
    name = "encode_wav_op",
    srcs = ["encode_wav_op.cc"],
    deps = [
        ":wav_encoder",
        "//runtime/ops:host_values",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)
