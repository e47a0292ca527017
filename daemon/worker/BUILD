load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//daemon:__subpackages__"])

cc_library(
    name = "worker_session",
    srcs = ["worker_session.cc"],
    hdrs = ["worker_session.h"],
    deps = [
        "//daemon/cluster:peers",
        "//daemon/master:handle_table",
        "//daemon/master:recent_requests",
        "//daemon/state:daemon_state",
        "//daemon/transport:node_tag",
        "//runtime/formats:graph_def",
        "//runtime/passes/tasks:split_tasks",
        "//runtime/session",
        "//runtime/session:debug_options",
    ],
)

cc_library(
    name = "worker_service",
    srcs = [
        "collectives_service.cc",
        "worker_service.cc",
    ],
    hdrs = ["worker_service.h"],
    deps = [
        ":worker_session",
        "//daemon/cluster:task_traces",
        "//proto/stepscope:collectives",
        "//proto/tensorflow:worker_service",
    ],
)
