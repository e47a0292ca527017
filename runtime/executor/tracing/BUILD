load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = [
    "//runtime/executor:__subpackages__",
    "//runtime/session:__pkg__",
])

cc_library(
    name = "trace",
    hdrs = ["trace.h"],
    deps = [
        "//runtime/devices/gpu:gpu_trace",
        "//runtime/ops:op",
    ],
)

cc_library(
    name = "trace_export",
    srcs = ["trace_export.cc"],
    hdrs = ["trace_export.h"],
    deps = [
        ":gpu_lanes",
        ":listing",
        ":node_times",
        ":peak_rates",
        "//proto/stepscope:plan",
        "//proto/tensorflow:cost_graph",
        "//proto/tensorflow:step_stats",
        "//runtime/devices:device",
        "//runtime/formats:tensor_proto",
    ],
)

cc_library(
    name = "gpu_lanes",
    srcs = ["gpu_lanes.cc"],
    hdrs = ["gpu_lanes.h"],
    deps = [
        ":listing",
        ":node_times",
    ],
)

cc_library(
    name = "node_times",
    hdrs = ["node_times.h"],
    deps = ["//proto/tensorflow:step_stats"],
)

cc_library(
    name = "listing",
    srcs = ["listing.cc"],
    hdrs = ["listing.h"],
    deps = ["//runtime/executor"],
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
        ":trace",
        "//runtime/core:machine",
        "//runtime/ops:evaluate",
    ],
)
