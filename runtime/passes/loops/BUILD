load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//runtime/passes:__subpackages__"])

cc_library(
    name = "raise_loops",
    srcs = ["raise_loops.cc"],
    hdrs = ["raise_loops.h"],
    deps = [
        "//runtime/ops:op_traits",
        "//runtime/passes/ir:op_names",
        "//runtime/passes/ir:step_graph",
    ],
)

cc_library(
    name = "count_iterations",
    srcs = ["count_iterations.cc"],
    hdrs = ["count_iterations.h"],
    deps = [
        "//runtime/devices:device",
        "//runtime/ops:op_traits",
        "//runtime/passes/ir:op_names",
        "//runtime/passes/ir:step_graph",
    ],
)
