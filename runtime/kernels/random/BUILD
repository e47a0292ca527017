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
    name = "philox",
    hdrs = ["philox.h"],
    visibility = ["//runtime:__subpackages__"],
)

cc_library(
    name = "distributions",
    hdrs = ["distributions.h"],
    deps = [
        ":philox",
        "//runtime/core:dtype",
        "//runtime/core:portable",
    ],
)

cc_library(
    name = "random_ops",
    srcs = ["random_ops.cc"],
    deps = [
        ":distributions",
        ":philox",
        ":source",
        "//runtime/kernels/array:listed_shape",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "choice_ops",
    srcs = ["choice_ops.cc"],
    deps = [
        ":distributions",
        ":source",
        "//runtime/kernels/array:operands",
        "//runtime/kernels/array:strided_copy",
        "//runtime/kernels/math:conversion",
    ],
    alwayslink = True,
)

cc_library(
    name = "source",
    srcs = ["source.cc"],
    hdrs = ["source.h"],
    deps = [
        ":philox",
        "//runtime/ops:iterator_state",
        "//runtime/ops:kernel_host",
    ],
)

cc_test(
    name = "random_ops_test",
    size = "small",
    srcs = ["random_ops_test.cc"],
    deps = [
        ":philox",
        ":random",
        "//runtime/ops:evaluate",
        "//runtime/ops:op_testing",
    ],
)
