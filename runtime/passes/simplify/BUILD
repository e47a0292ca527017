load("//tools/rules:cc.bzl", "UNOPTIMISED", "cc_library")

package(default_visibility = [
    "//runtime/executor:__subpackages__",
    "//runtime/passes:__subpackages__",
    "//runtime/session:__pkg__",
])

cc_library(
    name = "fold_constants",
    srcs = ["fold_constants.cc"],
    hdrs = ["fold_constants.h"],
    deps = [
        "//runtime/ops:evaluate",
        "//runtime/passes:pass_options",
        "//runtime/passes/ir:infer_shapes",
        "//runtime/passes/ir:known_shapes",
        "//runtime/passes/ir:op_names",
    ],
)

cc_library(
    name = "fold_variables",
    srcs = ["fold_variables.cc"],
    hdrs = ["fold_variables.h"],
    deps = [
        ":variable_handles",
        "//runtime/ops:evaluate",
        "//runtime/ops:op_traits",
        "//runtime/ops:variable",
        "//runtime/passes:variable_use",
        "//runtime/passes/ir:op_names",
        "//runtime/passes/ir:step_graph",
    ],
)

cc_library(
    name = "merge_duplicates",
    srcs = ["merge_duplicates.cc"],
    hdrs = ["merge_duplicates.h"],
    deps = ["//runtime/passes/ir:step_graph"],
)

cc_library(
    name = "move_channels_last",
    srcs = ["move_channels_last.cc"],
    hdrs = ["move_channels_last.h"],
    deps = [
        "//runtime/ops:op_traits",
        "//runtime/passes/ir:op_names",
        "//runtime/passes/ir:step_graph",
    ],
)

cc_library(
    name = "remove_dead_branches",
    srcs = ["remove_dead_branches.cc"],
    hdrs = ["remove_dead_branches.h"],
    deps = [
        "//runtime/ops:op_traits",
        "//runtime/passes/ir:step_graph",
    ],
)

cc_library(
    name = "remove_identities",
    srcs = ["remove_identities.cc"],
    hdrs = ["remove_identities.h"],
    deps = [
        "//runtime/ops:op_traits",
        "//runtime/passes:pass_options",
        "//runtime/passes/ir:op_names",
        "//runtime/passes/ir:step_graph",
    ],
)

cc_library(
    name = "simplify_arithmetic",
    srcs = ["simplify_arithmetic.cc"],
    hdrs = ["simplify_arithmetic.h"],
    deps = [
        "//runtime/ops:op_traits",
        "//runtime/passes/ir:op_names",
        "//runtime/passes/ir:step_graph",
    ],
)

cc_library(
    name = "strip_checks",
    srcs = ["strip_checks.cc"],
    hdrs = ["strip_checks.h"],
    deps = [
        "//runtime/ops:op_traits",
        "//runtime/passes/ir:step_graph",
    ],
)

cc_library(
    name = "share_constants",
    srcs = ["share_constants.cc"],
    hdrs = ["share_constants.h"],
    deps = [
        "//runtime/ops:shared_weights",
        "//runtime/passes/ir:step_graph",
    ],
)

# These run in //runtime/passes:passes_test.
cc_library(
    name = "tests",
    testonly = True,
    srcs = ["simplify_test.cc"],
    copts = UNOPTIMISED,
    visibility = ["//runtime/passes:__pkg__"],
    deps = [
        ":share_constants",
        "//runtime/ops:op_testing",
        "//runtime/ops:stateful_testing",
        "//runtime/passes:pass_testing",
    ],
    alwayslink = True,
)

cc_library(
    name = "variable_handles",
    srcs = ["variable_handles.cc"],
    hdrs = ["variable_handles.h"],
    deps = [
        "//runtime/ops:op_traits",
        "//runtime/passes/ir:op_names",
        "//runtime/passes/ir:step_graph",
    ],
)

cc_library(
    name = "delay_updates",
    srcs = ["delay_updates.cc"],
    hdrs = ["delay_updates.h"],
    deps = [
        "//runtime/devices:device",
        "//runtime/ops:op_traits",
        "//runtime/passes/ir:step_graph",
    ],
)
