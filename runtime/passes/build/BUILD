load("//tools/rules:cc.bzl", "UNOPTIMISED", "cc_library")

package(default_visibility = [
    "//daemon/eager:__pkg__",
    "//runtime/executor:__subpackages__",
    "//runtime/passes:__subpackages__",
    "//runtime/session:__pkg__",
])

cc_library(
    name = "inline_calls",
    srcs = ["inline_calls.cc"],
    hdrs = ["inline_calls.h"],
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":differentiate",
        ":function_ports",
        ":needed_outputs",
        "//runtime/graph",
        "//runtime/graph:node_error",
        "//runtime/graph:step_signature",
        "//runtime/ops:op",
        "//runtime/ops:traits_of",
    ],
)

cc_library(
    name = "expand_stock_ops",
    srcs = ["expand_stock_ops.cc"],
    hdrs = ["expand_stock_ops.h"],
    deps = [
        "//runtime/core:status_macros",
        "//runtime/graph",
        "//runtime/graph:node_error",
        "//runtime/ops:traits_of",
        "//runtime/passes/ir:op_names",
    ],
)

cc_library(
    name = "prune",
    srcs = [
        "missing_ops.cc",
        "missing_ops.h",
        "prune.cc",
    ],
    hdrs = ["prune.h"],
    deps = [
        ":expand_stock_ops",
        "//runtime/graph:node_error",
        "//runtime/graph:step_signature",
        "//runtime/ops:op_traits",
        "//runtime/ops:traits_of",
        "//runtime/passes/ir:step_graph",
    ],
)

cc_library(
    name = "alias_variables",
    srcs = ["alias_variables.cc"],
    hdrs = ["alias_variables.h"],
    deps = [
        "//runtime/ops:op_traits",
        "//runtime/passes/ir:op_names",
        "//runtime/passes/ir:step_graph",
    ],
)

cc_library(
    name = "connect_tensors",
    srcs = ["connect_tensors.cc"],
    hdrs = ["connect_tensors.h"],
    deps = [
        "//runtime/graph",
        "//runtime/graph:step_signature",
        "//runtime/ops:op",
        "//runtime/ops:traits_of",
    ],
)

cc_library(
    name = "function_bodies",
    srcs = [
        "function_bodies.cc",
    ],
    hdrs = ["function_bodies.h"],
    deps = [
        ":needed_outputs",
        "//runtime/graph:node_error",
        "//runtime/graph:step_signature",
        "//runtime/ops:op_traits",
        "//runtime/passes/ir:step_graph",
    ],
)

cc_library(
    name = "needed_outputs",
    srcs = ["needed_outputs.cc"],
    hdrs = ["needed_outputs.h"],
    deps = [
        "//runtime/graph",
        "//runtime/ops:traits_of",
    ],
)

cc_library(
    name = "nest_frames",
    srcs = ["nest_frames.cc"],
    hdrs = ["nest_frames.h"],
    deps = [
        "//runtime/graph:node_error",
        "//runtime/ops:op_traits",
        "//runtime/passes/ir:step_graph",
    ],
)

cc_library(
    name = "insert_watches",
    srcs = ["insert_watches.cc"],
    hdrs = ["insert_watches.h"],
    deps = [
        "//runtime/graph:step_signature",
        "//runtime/passes/ir:step_graph",
    ],
)

cc_library(
    name = "partial_step",
    srcs = ["partial_step.cc"],
    hdrs = ["partial_step.h"],
    deps = ["//runtime/passes/ir:step_graph"],
)

cc_library(
    name = "front_end",
    srcs = ["front_end.cc"],
    hdrs = ["front_end.h"],
    deps = [
        ":alias_variables",
        ":connect_tensors",
        ":expand_stock_ops",
        ":prune",
        "//runtime/passes/place",
    ],
)

# These run in //runtime/passes:passes_test.
cc_library(
    name = "tests",
    testonly = True,
    srcs = ["build_test.cc"],
    copts = UNOPTIMISED,
    visibility = ["//runtime/passes:__pkg__"],
    deps = [
        "//runtime/ops:op_traits",
        "//runtime/passes:pass_testing",
    ],
    alwayslink = True,
)

cc_library(
    name = "function_ports",
    srcs = ["function_ports.cc"],
    hdrs = ["function_ports.h"],
    visibility = ["//runtime:__subpackages__"],
    deps = [
        "//runtime/graph",
        "//runtime/ops:op",
    ],
)

cc_library(
    name = "gradient_rules",
    srcs = ["gradient_rules.cc"],
    hdrs = ["gradient_rules.h"],
    deps = [
        "//runtime/graph",
    ],
)

cc_library(
    name = "differentiate",
    srcs = ["differentiate.cc"],
    hdrs = ["differentiate.h"],
    deps = [
        ":function_ports",
        ":gradient_rules",
        "//runtime/graph:dependency_order",
        "//runtime/graph:node_error",
        "//runtime/ops:op",
        "//runtime/ops:traits_of",
        "//runtime/passes/ir:op_names",
    ],
)

cc_library(
    name = "order_iterator_reads",
    srcs = ["order_iterator_reads.cc"],
    hdrs = ["order_iterator_reads.h"],
    deps = [
        "//runtime/ops:op_traits",
        "//runtime/passes/ir:step_graph",
    ],
)
