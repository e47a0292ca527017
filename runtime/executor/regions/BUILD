load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//runtime:__subpackages__"])

cc_library(
    name = "choose_regions",
    srcs = ["choose_regions.cc"],
    hdrs = ["choose_regions.h"],
    deps = [
        ":liveness",
        ":lower_graph",
        "//runtime/devices:device",
        "//runtime/passes/ir:op_names",
        "//runtime/passes/place:gpu_choice",
    ],
)

cc_library(
    name = "form_regions",
    srcs = ["form_regions.cc"],
    hdrs = ["form_regions.h"],
    deps = [
        ":choose_regions",
        "//runtime/executor/plan:region_node",
        "//runtime/passes/place:gpu_choice",
    ],
)

cc_library(
    name = "liveness",
    srcs = ["liveness.cc"],
    hdrs = ["liveness.h"],
    deps = [
        "//runtime/ops:op_traits",
        "//runtime/passes/ir:step_graph",
    ],
)

cc_library(
    name = "region_kernel",
    srcs = ["region_kernel.cc"],
    hdrs = ["region_kernel.h"],
    deps = [
        ":region_program",
        ":repeat_counter",
        "//runtime/devices/gpu:pool_allocator",
        "//runtime/executor/plan:region_node",
    ],
)

cc_library(
    name = "input_buffers",
    srcs = ["input_buffers.cc"],
    hdrs = ["input_buffers.h"],
    deps = [
        "//runtime/devices/gpu",
        "//runtime/ops:kernel",
        "//runtime/passes/ir:step_graph",
    ],
)

cc_library(
    name = "region_program",
    srcs = ["region_program.cc"],
    hdrs = ["region_program.h"],
    deps = [
        ":describe_work",
        ":input_buffers",
        ":lower_graph",
        "//runtime/devices/gpu",
        "//runtime/devices/gpu/commands:compiled_program",
        "//runtime/executor:gpu_step_log",
        "//runtime/kernels/gpu:gpu_node",
        "//runtime/kernels/random:source",
        "//runtime/ops:variable",
        "//runtime/passes/ir:op_names",
    ],
)

cc_library(
    name = "repeat_counter",
    srcs = ["repeat_counter.cc"],
    hdrs = ["repeat_counter.h"],
)

cc_library(
    name = "describe_work",
    srcs = ["describe_work.cc"],
    hdrs = ["describe_work.h"],
    deps = [
        "//runtime/devices/gpu/commands:compiled_program",
        "//runtime/devices/gpu/commands:group_facts",
        "//runtime/executor/tracing:compiled_work",
    ],
)

cc_library(
    name = "evaluate_compiled",
    srcs = ["evaluate_compiled.cc"],
    hdrs = ["evaluate_compiled.h"],
    deps = [
        ":region_program",
        "//runtime/kernels/gpu:twins",
        "//runtime/ops:evaluate",
        "//runtime/passes/place:gpu_choice",
    ],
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
