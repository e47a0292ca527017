load("//tools/rules:cc.bzl", "cc_library")

cc_library(
    name = "summary",
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":summary_ops",
        ":writer_ops",
    ],
)

cc_library(
    name = "summarise",
    srcs = ["summarise.cc"],
    hdrs = ["summarise.h"],
    deps = [
        "//runtime/formats:summary",
        "//runtime/kernels/image:image_encoder",
        "//runtime/kernels/math:conversion",
        "//runtime/kernels/signal:wav_encoder",
        "//runtime/ops:host_values",
    ],
)

cc_library(
    name = "summary_ops",
    srcs = ["summary_ops.cc"],
    deps = [
        ":summarise",
        "//runtime/ops:op",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "writer_ops",
    srcs = ["writer_ops.cc"],
    deps = [
        ":summarise",
        "//runtime/formats/checkpoint:confined_file",
        "//runtime/formats/records:tf_record",
        "//runtime/ops:kernel_host",
        "//runtime/ops:op",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)
