load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:private"])

cc_library(
    name = "array",
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":block_ops",
        ":broadcast_shape_ops",
        ":buffer_ops",
        ":derived_ops",
        ":gather_ops",
        ":index_ops",
        ":join_ops",
        ":mirror_gradient_op",
        ":pad_ops",
        ":partition_op",
        ":reorder_ops",
        ":repeat_ops",
        ":scatter_ops",
        ":sequence_ops",
        ":shape_ops",
        ":slice_ops",
        ":split_ops",
        ":stitch_op",
    ],
)

cc_library(
    name = "operands",
    srcs = ["operands.cc"],
    hdrs = ["operands.h"],
    visibility = ["//runtime/kernels:__subpackages__"],
    deps = ["//runtime/ops:op"],
)

cc_library(
    name = "row_shape",
    hdrs = ["row_shape.h"],
    visibility = ["//runtime/kernels:__subpackages__"],
    deps = ["//runtime/core:shape"],
)

cc_library(
    name = "strided_copy",
    srcs = [
        "region.cc",
        "strided_copy.cc",
        "tile_copy.cc",
    ],
    hdrs = [
        "device_copier.h",
        "region.h",
        "strided_copy.h",
        "tile_copy.h",
    ],
    visibility = [
        "//runtime/executor/regions/lower:__pkg__",
        "//runtime/kernels:__subpackages__",
    ],
    deps = ["//runtime/ops:kernel"],
)

cc_library(
    name = "block_ops",
    srcs = ["block_ops.cc"],
    deps = [
        ":operands",
        ":strided_copy",
    ],
    alwayslink = True,
)

cc_library(
    name = "broadcast_shape_ops",
    srcs = ["broadcast_shape_ops.cc"],
    deps = [
        ":operands",
    ],
    alwayslink = True,
)

cc_library(
    name = "gather_ops",
    srcs = ["gather_ops.cc"],
    deps = [
        ":bad_indices",
        ":operands",
        ":strided_copy",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "join_ops",
    srcs = ["join_ops.cc"],
    deps = [
        ":operands",
        ":strided_copy",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "pad_ops",
    srcs = ["pad_ops.cc"],
    deps = [
        ":operands",
        ":strided_copy",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "reorder_ops",
    srcs = ["reorder_ops.cc"],
    deps = [
        ":operands",
        ":strided_copy",
        "//runtime/ops:evaluate",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "repeat_ops",
    srcs = ["repeat_ops.cc"],
    deps = [
        ":operands",
        ":strided_copy",
        "//runtime/kernels/list:variant",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "shape_ops",
    srcs = ["shape_ops.cc"],
    deps = [
        ":operands",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "slice_ops",
    srcs = ["slice_ops.cc"],
    deps = [
        ":operands",
        ":strided_copy",
        ":subscript",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "split_ops",
    srcs = ["split_ops.cc"],
    deps = [
        ":operands",
        ":strided_copy",
    ],
    alwayslink = True,
)

cc_library(
    name = "stitch_op",
    srcs = ["stitch_op.cc"],
    deps = [
        ":operands",
        ":row_shape",
        ":strided_copy",
    ],
    alwayslink = True,
)

cc_library(
    name = "array_testing",
    testonly = True,
    hdrs = ["array_testing.h"],
    visibility = ["//runtime/kernels:__subpackages__"],
    deps = ["//runtime/ops:op_testing"],
)

cc_library(
    name = "bad_indices",
    hdrs = ["bad_indices.h"],
    deps = ["//runtime/graph:attrs"],
)

cc_library(
    name = "buffer_ops",
    srcs = ["buffer_ops.cc"],
    deps = [
        ":listed_shape",
        ":strided_copy",
    ],
    alwayslink = True,
)

cc_library(
    name = "index_ops",
    srcs = ["index_ops.cc"],
    deps = [":operands"],
    alwayslink = True,
)

cc_library(
    name = "listed_shape",
    hdrs = ["listed_shape.h"],
    visibility = ["//runtime/kernels:__subpackages__"],
    deps = [":operands"],
)

cc_library(
    name = "mirror_gradient_op",
    srcs = ["mirror_gradient_op.cc"],
    deps = [
        ":operands",
        "//runtime/kernels/math:axis_view",
        "//runtime/kernels/math:halves",
    ],
    alwayslink = True,
)

cc_library(
    name = "partition_op",
    srcs = ["partition_op.cc"],
    deps = [
        ":operands",
        ":row_shape",
        ":strided_copy",
    ],
    alwayslink = True,
)

cc_library(
    name = "scatter",
    srcs = ["scatter.cc"],
    hdrs = ["scatter.h"],
    visibility = ["//runtime/kernels:__subpackages__"],
    deps = [
        ":bad_indices",
        ":operands",
        "//runtime/kernels/math:row_folds",
    ],
)

cc_library(
    name = "scatter_ops",
    srcs = ["scatter_ops.cc"],
    deps = [
        ":listed_shape",
        ":scatter",
        ":subscript",
    ],
    alwayslink = True,
)

cc_library(
    name = "sequence_ops",
    srcs = ["sequence_ops.cc"],
    deps = [
        ":operands",
        ":strided_copy",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "subscript",
    srcs = ["subscript.cc"],
    hdrs = ["subscript.h"],
    visibility = ["//runtime/kernels:__subpackages__"],
    deps = [
        ":operands",
        ":strided_copy",
    ],
)

cc_test(
    name = "array_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":array",
        ":array_testing",
        ":strided_copy",
        "//runtime/ops:op_testing",
    ],
)

cc_library(
    name = "strided_copy_benchmark",
    testonly = True,
    srcs = ["strided_copy_benchmark.cc"],
    visibility = ["//runtime/kernels:__pkg__"],
    deps = ["//runtime/ops:op_benchmark"],
    alwayslink = True,
)

cc_library(
    name = "derived_ops",
    srcs = ["derived_ops.cc"],
    deps = [
        ":strided_copy",
        "//runtime/ops:composition",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)
