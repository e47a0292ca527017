load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//runtime:__subpackages__"])

cc_library(
    name = "random",
    deps = [
        ":binomial_ops",
        ":bounded_normal_ops",
        ":candidate_ops",
        ":choice_ops",
        ":crop_ops",
        ":generator_ops",
        ":random_ops",
        ":rejection_ops",
        ":sobol_op",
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

cc_library(
    name = "index_shuffle",
    srcs = ["index_shuffle.cc"],
    hdrs = ["index_shuffle.h"],
    deps = [
        "@deps//:absl",
    ],
)

cc_library(
    name = "draws",
    hdrs = ["draws.h"],
    visibility = ["//runtime/kernels:__subpackages__"],
    deps = [
        "//runtime/ops/portable:distributions",
    ],
)

cc_library(
    name = "rejection_ops",
    srcs = ["rejection_ops.cc"],
    deps = [
        ":draws",
        ":source",
        "//runtime/kernels/array:listed_shape",
        "//runtime/ops:composition",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "generator_ops",
    srcs = ["generator_ops.cc"],
    deps = [
        ":generator_state",
        ":index_shuffle",
        ":source",
        "//runtime/kernels/array:listed_shape",
        "//runtime/ops:composition",
        "//runtime/ops:op",
        "//runtime/ops:op_traits",
        "//runtime/ops:variable",
        "//runtime/ops/portable:distributions",
    ],
    alwayslink = True,
)

cc_library(
    name = "candidate_ops",
    srcs = ["candidate_ops.cc"],
    deps = [
        ":draws",
        ":source",
        "//runtime/formats/records:record_reader",
        "//runtime/ops:host_values",
        "//runtime/ops:kernel_host",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "crop_ops",
    srcs = ["crop_ops.cc"],
    deps = [
        ":draws",
        ":source",
        "//runtime/ops:composition",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "bounded_normal_ops",
    srcs = ["bounded_normal_ops.cc"],
    deps = [
        ":source",
        "//runtime/kernels/array:listed_shape",
        "//runtime/ops:composition",
        "//runtime/ops:op",
        "//runtime/ops/portable:distributions",
    ],
    alwayslink = True,
)

cc_library(
    name = "generator_state",
    srcs = ["generator_state.cc"],
    hdrs = ["generator_state.h"],
    deps = [
        ":source",
        "//runtime/ops:variable",
        "//runtime/ops/portable:distributions",
    ],
)

cc_library(
    name = "binomial_ops",
    srcs = ["binomial_ops.cc"],
    deps = [
        ":draws",
        ":generator_state",
        ":source",
        "//runtime/kernels/array:listed_shape",
        "//runtime/ops:composition",
        "//runtime/ops:op",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "sobol_op",
    srcs = ["sobol_op.cc"],
    deps = [
        "//runtime/ops:host_values",
        "//runtime/ops:op",
        "@deps//:boost",
    ],
    alwayslink = True,
)
