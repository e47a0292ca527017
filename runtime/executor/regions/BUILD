load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//runtime:__subpackages__"])

cc_library(
    name = "region_kernel",
    hdrs = ["region_kernel.h"],
    deps = ["//runtime/ops:op"],
)

cc_library(
    name = "lowered_graph",
    hdrs = ["lowered_graph.h"],
    deps = [
        "//runtime/devices/gpu/program",
        "//runtime/passes/ir:step_graph",
    ],
)

cc_library(
    name = "lower_graph",
    srcs = ["lower_graph.cc"],
    hdrs = ["lower_graph.h"],
    deps = [
        ":lowered_graph",
        "//runtime/core:denormal_mode",
        "//runtime/devices/gpu:gpu_settings",
        "//runtime/executor",
        "//runtime/executor/regions/lower:graph_walker",
        "//runtime/executor/regions/lower:program_edits",
        "//runtime/kernels/list:tensor_list",
    ],
)
