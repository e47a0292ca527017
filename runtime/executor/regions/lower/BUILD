load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//runtime/executor/regions:__subpackages__"])

cc_library(
    name = "program_edits",
    srcs = ["program_edits.cc"],
    hdrs = ["program_edits.h"],
    deps = ["//runtime/devices/gpu/program:builder"],
)

cc_library(
    name = "symbolic_tensors",
    srcs = ["symbolic_tensors.cc"],
    hdrs = ["symbolic_tensors.h"],
    deps = [
        ":program_edits",
        "//runtime/core:status_macros",
        "//runtime/kernels/list:tensor_array",
        "//runtime/ops/portable:gpu_types",
    ],
)

cc_library(
    name = "copy_recorder",
    srcs = ["copy_recorder.cc"],
    hdrs = ["copy_recorder.h"],
    deps = [
        ":symbolic_tensors",
        "//runtime/kernels/array:strided_copy",
    ],
)

cc_library(
    name = "step_state",
    srcs = ["step_state.cc"],
    hdrs = ["step_state.h"],
    deps = [
        ":symbolic_tensors",
        "//runtime/executor/regions:lowered_graph",
        "//runtime/ops:variable",
    ],
)

cc_library(
    name = "apply_rule",
    srcs = ["apply_rule.cc"],
    hdrs = ["apply_rule.h"],
    deps = [
        ":step_state",
        "//runtime/kernels/gpu/lowering:rule",
    ],
)

cc_library(
    name = "node_form",
    srcs = ["node_form.cc"],
    hdrs = ["node_form.h"],
    deps = [
        "//runtime/kernels/gpu/lowering",
        "//runtime/ops:op_traits",
        "//runtime/passes/place:gpu_choice",
    ],
)

cc_library(
    name = "form_scan",
    srcs = ["form_scan.cc"],
    hdrs = ["form_scan.h"],
    deps = [
        ":program_edits",
        "//runtime/devices/gpu/codegen:scan_shape",
    ],
)

cc_library(
    name = "fixed_loop",
    srcs = ["fixed_loop.cc"],
    hdrs = ["fixed_loop.h"],
    deps = [
        ":form_scan",
        ":symbolic_tensors",
    ],
)

cc_library(
    name = "frame_loop",
    srcs = ["frame_loop.cc"],
    hdrs = ["frame_loop.h"],
    deps = [
        "//runtime/ops:op_traits",
        "//runtime/passes/ir:step_graph",
    ],
)

# Control flow walks its bodies, so these call each other.
cc_library(
    name = "graph_walker",
    srcs = [
        "control_flow.cc",
        "control_flow.h",
        "gpu_control_flow.cc",
        "gpu_control_flow.h",
        "graph_walker.cc",
    ],
    hdrs = ["graph_walker.h"],
    deps = [
        ":apply_rule",
        ":copy_recorder",
        ":fixed_loop",
        ":frame_loop",
        ":node_form",
        "//runtime/executor",
        "//runtime/graph:node_error",
        "//runtime/ops:evaluate",
        "//runtime/ops:loop_body",
    ],
)
