load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = [
    "//runtime/executor:__subpackages__",
    "//runtime/passes:__subpackages__",
    "//runtime/session:__pkg__",
])

cc_library(
    name = "fuse_attention",
    srcs = ["fuse_attention.cc"],
    hdrs = ["fuse_attention.h"],
    deps = [
        "//runtime/devices:device",
        "//runtime/ops:op_traits",
        "//runtime/passes/ir:matmul_labels",
        "//runtime/passes/ir:op_names",
    ],
)

cc_library(
    name = "fuse_contractions",
    srcs = [
        "fuse_contractions.cc",
        "read_channel_steps.cc",
        "read_channel_steps.h",
    ],
    hdrs = ["fuse_contractions.h"],
    deps = [
        "//runtime/ops:contraction",
        "//runtime/ops:op_traits",
        "//runtime/passes:pass_options",
        "//runtime/passes/ir:op_names",
        "//runtime/passes/ir:step_graph",
    ],
)

cc_library(
    name = "fuse_elementwise",
    srcs = ["fuse_elementwise.cc"],
    hdrs = ["fuse_elementwise.h"],
    deps = [
        "//runtime/devices:device",
        "//runtime/ops:fused_members",
        "//runtime/ops:op_traits",
        "//runtime/passes/ir:node_groups",
        "//runtime/passes/ir:op_names",
        "//runtime/passes/ir:step_graph",
    ],
)

cc_library(
    name = "fuse_layer_norms",
    srcs = ["fuse_layer_norms.cc"],
    hdrs = ["fuse_layer_norms.h"],
    deps = [
        "//runtime/ops:op_traits",
        "//runtime/passes/ir:op_names",
        "//runtime/passes/ir:step_graph",
    ],
)

cc_library(
    name = "fuse_small_ops",
    srcs = ["fuse_small_ops.cc"],
    hdrs = ["fuse_small_ops.h"],
    deps = [
        ":fuse_elementwise",
        "//runtime/devices:device",
        "//runtime/ops:evaluate",
        "//runtime/ops:op_traits",
        "//runtime/passes/ir:node_groups",
    ],
)

cc_library(
    name = "flatten_matmuls",
    srcs = ["flatten_matmuls.cc"],
    hdrs = ["flatten_matmuls.h"],
    deps = [
        "//runtime/devices:device",
        "//runtime/ops:evaluate",
        "//runtime/passes/ir:matmul_labels",
    ],
)

cc_test(
    name = "fuse_test",
    size = "small",
    srcs = [
        "fuse_contractions_test.cc",
        "fuse_layer_norms_test.cc",
    ],
    deps = ["//runtime/passes:pass_testing"],
)

cc_library(
    name = "expose_elementwise",
    srcs = ["expose_elementwise.cc"],
    hdrs = ["expose_elementwise.h"],
    deps = [
        "//runtime/devices:device",
        "//runtime/ops:op_traits",
        "//runtime/ops:scalar_expression",
        "//runtime/passes/ir:op_names",
        "//runtime/passes/ir:step_graph",
    ],
)
