load("//tools/rules:cc.bzl", "UNOPTIMISED", "cc_library")

package(default_visibility = ["//visibility:private"])

cc_library(
    name = "state",
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":accumulator_ops",
        ":fused_update_op",
        ":queue_ops",
        ":scatter_ops",
        ":staging_ops",
        ":training_ops",
        ":variable_ops",
    ],
)

cc_library(
    name = "training_ops",
    srcs = ["training_ops.cc"],
    deps = [
        ":variable_op",
        ":variable_rows",
        "//runtime/kernels/math:conversion",
        "//runtime/ops:op_traits",
        "//runtime/ops/portable:update_rules",
    ],
    alwayslink = True,
)

# It runs GatherV2 and GatherNd by name.
cc_library(
    name = "variable_ops",
    srcs = ["variable_ops.cc"],
    deps = [
        ":variable_op",
        "//runtime/kernels/array",
        "//runtime/kernels/list:variant",
        "//runtime/kernels/math:conversion",
        "//runtime/kernels/math:row_folds",
        "//runtime/ops:host_values",
        "//runtime/ops:kernel_host",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "queue",
    srcs = ["queue.cc"],
    hdrs = ["queue.h"],
    deps = [
        "//runtime/core:cancellation",
        "//runtime/core:tensor",
        "//runtime/kernels/list:elements",
        "//runtime/kernels/random:source",
        "//runtime/ops:deadlock_detector",
        "//runtime/ops/portable:philox",
    ],
)

cc_library(
    name = "queue_ops",
    srcs = ["queue_ops.cc"],
    deps = [
        ":queue",
        "//runtime/kernels/list:elements",
        "//runtime/kernels/list:stack_rows",
        "//runtime/kernels/list:variant",
        "//runtime/ops:kernel_host",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "scatter_ops",
    srcs = ["scatter_ops.cc"],
    deps = [
        ":variable_op",
        ":variable_rows",
        "//runtime/kernels/array:scatter",
        "//runtime/kernels/array:subscript",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "variable_op",
    hdrs = ["variable_op.h"],
    visibility = ["//runtime:__subpackages__"],
    deps = [
        "//runtime/ops:op",
        "//runtime/ops:variable",
    ],
)

cc_library(
    name = "variable_rows",
    hdrs = ["variable_rows.h"],
    deps = ["//runtime/kernels/array:operands"],
)

# These run in //runtime/kernels:kernels_test.
cc_library(
    name = "tests",
    testonly = True,
    srcs = ["state_test.cc"],
    copts = UNOPTIMISED,
    visibility = ["//runtime/kernels:__pkg__"],
    deps = [
        ":queue",
        "//runtime/ops:op_testing",
        "//runtime/ops:stateful_testing",
    ],
    alwayslink = True,
)

cc_library(
    name = "staging_ops",
    srcs = ["staging_ops.cc"],
    deps = [
        ":queue",
        "//runtime/kernels/list:variant",
        "//runtime/ops:host_values",
        "//runtime/ops:kernel_host",
        "//runtime/ops:op",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "accumulator_ops",
    srcs = ["accumulator_ops.cc"],
    deps = [
        ":queue",
        "//runtime/ops:composition",
        "//runtime/ops:kernel_host",
        "//runtime/ops:op",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "fused_update_op",
    srcs = ["fused_update_op.cc"],
    deps = [
        ":variable_op",
        "//runtime/kernels/math:fused_loop",
        "//runtime/ops:fused_members",
        "//runtime/ops:op",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)
