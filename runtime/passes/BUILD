load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = [
    "//runtime/executor:__subpackages__",
    "//runtime/passes:__subpackages__",
    "//runtime/session:__pkg__",
])

cc_library(
    name = "pass_options",
    hdrs = ["pass_options.h"],
)

cc_library(
    name = "pipeline",
    srcs = ["pipeline.cc"],
    hdrs = ["pipeline.h"],
    deps = [
        ":variable_use",
        "//runtime/core:denormal_mode",
        "//runtime/passes/build:front_end",
        "//runtime/passes/build:function_bodies",
        "//runtime/passes/build:inline_calls",
        "//runtime/passes/build:insert_watches",
        "//runtime/passes/build:nest_frames",
        "//runtime/passes/build:order_iterator_reads",
        "//runtime/passes/fuse:expose_elementwise",
        "//runtime/passes/fuse:flatten_matmuls",
        "//runtime/passes/fuse:fuse_attention",
        "//runtime/passes/fuse:fuse_contractions",
        "//runtime/passes/fuse:fuse_elementwise",
        "//runtime/passes/fuse:fuse_layer_norms",
        "//runtime/passes/fuse:fuse_small_ops",
        "//runtime/passes/ir:infer_shapes",
        "//runtime/passes/loops:count_iterations",
        "//runtime/passes/loops:raise_loops",
        "//runtime/passes/place",
        "//runtime/passes/precision:choose_methods",
        "//runtime/passes/precision:mix_precision",
        "//runtime/passes/simplify:delay_updates",
        "//runtime/passes/simplify:fold_constants",
        "//runtime/passes/simplify:fold_variables",
        "//runtime/passes/simplify:merge_duplicates",
        "//runtime/passes/simplify:move_channels_last",
        "//runtime/passes/simplify:remove_dead_branches",
        "//runtime/passes/simplify:remove_identities",
        "//runtime/passes/simplify:simplify_arithmetic",
        "//runtime/passes/simplify:strip_checks",
    ],
)

# One binary for several folders, because each binary links every kernel.
cc_test(
    name = "passes_test",
    size = "small",
    deps = [
        "//runtime/passes/build:tests",
        "//runtime/passes/ir:tests",
        "//runtime/passes/place:tests",
        "//runtime/passes/simplify:tests",
        "//runtime/passes/tasks:tests",
    ],
)

cc_library(
    name = "pass_testing",
    testonly = True,
    hdrs = ["pass_testing.h"],
    deps = [
        ":pipeline",
        "//runtime/graph:graph_testing",
        "//runtime/kernels",
        "//runtime/ops:op_testing",
        "//runtime/passes/build:prune",
    ],
)

cc_library(
    name = "variable_use",
    hdrs = ["variable_use.h"],
    visibility = ["//runtime:__subpackages__"],
)
