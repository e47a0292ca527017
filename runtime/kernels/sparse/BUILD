load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:private"])

cc_library(
    name = "sparse",
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":ragged_op",
        ":segment_ops",
        ":sparse_math_ops",
        ":sparse_tensor_ops",
    ],
)

cc_library(
    name = "ragged_op",
    srcs = ["ragged_op.cc"],
    deps = [
        "//runtime/kernels/array:operands",
        "//runtime/kernels/array:strided_copy",
    ],
    alwayslink = True,
)

cc_library(
    name = "segment_ops",
    srcs = ["segment_ops.cc"],
    deps = [
        "//runtime/kernels/array:operands",
        "//runtime/kernels/array:row_shape",
        "//runtime/kernels/array:strided_copy",
        "//runtime/kernels/math:conversion",
        "//runtime/kernels/math:element",
        "//runtime/kernels/math:halves",
        "//runtime/kernels/math:row_folds",
    ],
    alwayslink = True,
)

cc_library(
    name = "sparse_tensor_ops",
    srcs = ["sparse_tensor_ops.cc"],
    deps = [
        "//runtime/kernels/array:operands",
        "//runtime/kernels/array:strided_copy",
        "//runtime/kernels/math:element",
    ],
    alwayslink = True,
)

cc_library(
    name = "sparse_math_ops",
    srcs = ["sparse_math_ops.cc"],
    deps = [
        "//runtime/kernels/array:scatter",
        "//runtime/kernels/array:strided_copy",
        "//runtime/kernels/math:conjugate",
        "//runtime/kernels/math:halves",
        "//runtime/ops:evaluate",
    ],
    alwayslink = True,
)

cc_test(
    name = "sparse_test",
    size = "small",
    srcs = ["sparse_test.cc"],
    deps = [
        ":sparse",
        "//runtime/kernels/array:array_testing",
    ],
)
