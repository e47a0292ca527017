load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = [
    "//runtime/executor:__subpackages__",
    "//runtime/session:__pkg__",
])

cc_library(
    name = "plan",
    srcs = ["plan.cc"],
    hdrs = ["plan.h"],
    deps = [
        ":lowering",
        "//runtime/graph:node_error",
        "//runtime/ops:op_traits",
        "//runtime/passes/ir:step_graph",
    ],
)

cc_library(
    name = "lowering",
    srcs = ["lowering.cc"],
    hdrs = ["lowering.h"],
    deps = [
        ":denormal_flow",
        ":region_node",
        "//runtime/devices:device",
        "//runtime/kernels/gpu:gpu_node",
        "//runtime/kernels/gpu:transfers",
        "//runtime/kernels/gpu:twins",
        "//runtime/passes/ir:op_names",
        "//runtime/passes/place:gpu_choice",
    ],
)

cc_library(
    name = "denormal_flow",
    srcs = ["denormal_flow.cc"],
    hdrs = ["denormal_flow.h"],
    deps = [
        "//runtime/devices:device",
        "//runtime/devices/work:device_array",
        "//runtime/passes/place:gpu_choice",
    ],
)

cc_library(
    name = "region_node",
    hdrs = ["region_node.h"],
    deps = ["//runtime/passes/ir:step_graph"],
)
