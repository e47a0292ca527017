load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:private"])

cc_library(
    name = "search",
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":bin_ops",
        ":bound_ops",
        ":top_k_ops",
        ":unique_ops",
        ":where_op",
    ],
)

cc_library(
    name = "bound_ops",
    srcs = ["bound_ops.cc"],
    deps = [
        "//runtime/kernels/math:conversion",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "where_op",
    srcs = ["where_op.cc"],
    deps = [
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "bin_ops",
    srcs = ["bin_ops.cc"],
    deps = [
        "//runtime/kernels/array:operands",
        "//runtime/kernels/math:conversion",
    ],
    alwayslink = True,
)

cc_library(
    name = "top_k_ops",
    srcs = ["top_k_ops.cc"],
    deps = [
        "//runtime/kernels/array:operands",
        "//runtime/kernels/array:strided_copy",
        "//runtime/kernels/math:conversion",
        "//runtime/ops:composition",
        "@deps//:highway_sort",
    ],
    alwayslink = True,
)

cc_library(
    name = "unique_ops",
    srcs = ["unique_ops.cc"],
    deps = [
        "//runtime/kernels/array:operands",
        "//runtime/kernels/array:strided_copy",
        "//runtime/kernels/math:axis_view",
        "//runtime/kernels/math:conversion",
    ],
    alwayslink = True,
)

cc_test(
    name = "search_test",
    size = "small",
    srcs = ["search_test.cc"],
    deps = [
        ":search",
        "//runtime/kernels/array:array_testing",
    ],
)
