load("//tools/rules:cc.bzl", "UNOPTIMISED", "cc_library")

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
        "//runtime/ops:op_traits",
        "//runtime/ops:resource_store",
        "//runtime/ops/portable:philox",
    ],
    alwayslink = True,
)

# These run in //runtime/kernels:kernels_test.
cc_library(
    name = "tests",
    testonly = True,
    srcs = ["dataset_test.cc"],
    copts = UNOPTIMISED,
    visibility = ["//runtime/kernels:__pkg__"],
    deps = [
        ":data",
        "//runtime/ops:op_testing",
        "//runtime/ops:stateful_testing",
    ],
    alwayslink = True,
)
