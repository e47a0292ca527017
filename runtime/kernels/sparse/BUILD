load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:private"])

cc_library(
    name = "sparse",
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":count_ops",
        ":cross_ops",
        ":ragged_op",
        ":ragged_ops",
        ":ragged_variant_ops",
        ":segment_ops",
        ":set_ops",
        ":sparse_arithmetic_ops",
        ":sparse_layout_ops",
        ":sparse_math_ops",
        ":sparse_storage_ops",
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

cc_library(
    name = "sparse_tensor",
    srcs = ["sparse_tensor.cc"],
    hdrs = ["sparse_tensor.h"],
    visibility = ["//runtime/kernels:__subpackages__"],
    deps = [
        "//runtime/kernels/array:strided_copy",
        "//runtime/kernels/list:elements",
        "//runtime/ops:composition",
    ],
)

cc_library(
    name = "set_ops",
    srcs = ["set_ops.cc"],
    deps = [
        ":sparse_tensor",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "sparse_arithmetic_ops",
    srcs = ["sparse_arithmetic_ops.cc"],
    deps = [
        ":sparse_tensor",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "sparse_layout_ops",
    srcs = ["sparse_layout_ops.cc"],
    deps = [
        ":sparse_tensor",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "sparse_storage_ops",
    srcs = ["sparse_storage_ops.cc"],
    deps = [
        ":sparse_tensor",
        "//runtime/formats:tensor_proto",
        "//runtime/kernels/list:variant",
        "//runtime/ops:kernel_host",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "rows",
    srcs = ["rows.cc"],
    hdrs = ["rows.h"],
    deps = [
        ":sparse_tensor",
    ],
)

cc_library(
    name = "count_ops",
    srcs = ["count_ops.cc"],
    deps = [
        ":rows",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "cross_ops",
    srcs = ["cross_ops.cc"],
    deps = [
        ":rows",
        "//runtime/kernels/string:bucket_hashes",
        "//runtime/kernels/string:fingerprint",
        "//runtime/kernels/string:text_budget",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "ragged_tensor",
    srcs = ["ragged_tensor.cc"],
    hdrs = ["ragged_tensor.h"],
    deps = [
        ":sparse_tensor",
    ],
)

cc_library(
    name = "ragged_ops",
    srcs = ["ragged_ops.cc"],
    deps = [
        ":ragged_tensor",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "ragged_variant_ops",
    srcs = ["ragged_variant_ops.cc"],
    deps = [
        ":ragged_tensor",
        "//runtime/kernels/list:variant",
        "//runtime/ops:evaluate",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)
