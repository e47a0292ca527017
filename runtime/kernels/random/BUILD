load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//runtime:__subpackages__"])

cc_library(
    name = "random",
    deps = [
        ":choice_ops",
        ":random_ops",
    ],
)

cc_library(
    name = "random_ops",
    srcs = ["random_ops.cc"],
    deps = [
        ":source",
        "//runtime/kernels/array:listed_shape",
        "//runtime/ops:op",
        "//runtime/ops/portable:distributions",
        "//runtime/ops/portable:philox",
    ],
    alwayslink = True,
)

cc_library(
    name = "choice_ops",
    srcs = ["choice_ops.cc"],
    deps = [
        ":source",
        "//runtime/kernels/array:operands",
        "//runtime/kernels/array:strided_copy",
        "//runtime/kernels/math:conversion",
        "//runtime/ops/portable:distributions",
    ],
    alwayslink = True,
)

cc_library(
    name = "source",
    srcs = ["source.cc"],
    hdrs = ["source.h"],
    deps = [
        "//runtime/ops:kernel_host",
        "//runtime/ops:resource_store",
        "//runtime/ops/portable:philox",
    ],
)

cc_test(
    name = "random_ops_test",
    size = "small",
    srcs = ["random_ops_test.cc"],
    deps = [
        ":random",
        "//runtime/ops:evaluate",
        "//runtime/ops:op_testing",
        "//runtime/ops/portable:philox",
    ],
)
