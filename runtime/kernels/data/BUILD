load("//tools/rules:cc.bzl", "cc_library")

cc_library(
    name = "data",
    srcs = [
        "dataset.cc",
        "dataset.h",
        "function_ops.cc",
        "iterator_ops.cc",
        "sequence_ops.cc",
        "source_ops.cc",
    ],
    visibility = ["//runtime:__subpackages__"],
    deps = [
        "//runtime/kernels/list:elements",
        "//runtime/kernels/list:variant",
        "//runtime/ops:evaluate",
        "//runtime/ops:kernel_host",
        "//runtime/ops:loop_body",
        "//runtime/ops:op",
        "//runtime/ops:resource_store",
        "//runtime/ops/portable:philox",
    ],
    alwayslink = True,
)
