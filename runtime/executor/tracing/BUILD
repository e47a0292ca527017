load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = [
    "//runtime/executor:__subpackages__",
    "//runtime/session:__pkg__",
])

cc_library(
    name = "trace_buffers",
    hdrs = ["trace_buffers.h"],
    deps = [
        ":compiled_work",
        ":thread_trace",
        "//runtime/devices/gpu:gpu_trace",
        "//runtime/ops:stage_log",
    ],
)

cc_library(
    name = "listing",
    srcs = ["listing.cc"],
    hdrs = ["listing.h"],
    deps = [
        "//runtime/executor",
        "//runtime/executor/plan:region_node",
    ],
)

cc_library(
    name = "partition_graphs",
    srcs = ["partition_graphs.cc"],
    hdrs = ["partition_graphs.h"],
    deps = [
        ":listing",
        "//proto/tensorflow:config",
        "//runtime/devices:device",
        "//runtime/formats:attr_export",
        "//runtime/passes/ir:op_names",
    ],
)

cc_library(
    name = "peak_rates",
    srcs = ["peak_rates.cc"],
    hdrs = ["peak_rates.h"],
    visibility = [
        "//runtime/executor:__subpackages__",
        "//runtime/runner:__pkg__",
    ],
    deps = [
        ":trace_buffers",
        "//runtime/core:machine",
        "//runtime/ops:evaluate",
    ],
)

cc_library(
    name = "thread_trace",
    srcs = ["thread_trace.cc"],
    hdrs = ["thread_trace.h"],
    deps = [
        "//runtime/core:intra_op_pool",
        "//runtime/executor/plan",
        "//runtime/executor/plan:region_node",
        "//runtime/ops:op",
    ],
)

cc_library(
    name = "spare_buffers",
    hdrs = ["spare_buffers.h"],
    deps = [
        ":thread_trace",
    ],
)

cc_library(
    name = "call_memory",
    srcs = ["call_memory.cc"],
    hdrs = ["call_memory.h"],
    deps = [
        ":thread_trace",
    ],
)

cc_library(
    name = "trace_writer",
    srcs = ["trace_writer.cc"],
    hdrs = ["trace_writer.h"],
    deps = [
        ":call_memory",
        ":compiled_nodes",
        ":listing",
        ":peak_rates",
        ":stage_spans",
        "//runtime/devices:device",
        "//runtime/formats:tensor_proto",
        "//runtime/passes/ir:op_names",
        "//runtime/trace:trace_builder",
    ],
)

cc_library(
    name = "plan_report",
    srcs = ["plan_report.cc"],
    hdrs = ["plan_report.h"],
    deps = [
        ":compiled_nodes",
        ":epilogue_role",
        ":listing",
        "//proto/stepscope:plan",
        "//runtime/devices:device",
    ],
)

cc_library(
    name = "epilogue_role",
    hdrs = ["epilogue_role.h"],
    visibility = ["//daemon/history:__pkg__"],
    deps = [
        "//proto/stepscope:plan",
        "//runtime/ops:traits_of",
        "//runtime/passes/ir:op_names",
    ],
)

cc_library(
    name = "compiled_work",
    hdrs = ["compiled_work.h"],
    deps = ["//runtime/ops:op"],
)

cc_library(
    name = "compiled_nodes",
    srcs = ["compiled_nodes.cc"],
    hdrs = ["compiled_nodes.h"],
    deps = [
        ":compiled_work",
        ":listing",
    ],
)

cc_library(
    name = "stage_spans",
    srcs = ["stage_spans.cc"],
    hdrs = ["stage_spans.h"],
    deps = [
        ":trace_buffers",
        "//runtime/trace:trace_builder",
    ],
)
