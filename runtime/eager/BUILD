load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//daemon/eager:__pkg__"])

cc_library(
    name = "handles",
    srcs = ["handles.cc"],
    hdrs = ["handles.h"],
    deps = [
        "//runtime/core:cancellation",
        "//runtime/core:status_macros",
        "//runtime/core:tensor",
    ],
)

cc_library(
    name = "call_graph",
    srcs = ["call_graph.cc"],
    hdrs = ["call_graph.h"],
    deps = [
        "//runtime/graph",
        "//runtime/graph:node_error",
        "//runtime/graph:step_signature",
        "//runtime/ops:op",
        "//runtime/ops:traits_of",
        "//runtime/passes/build:inline_calls",
    ],
)
