load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//daemon:__subpackages__"])

cc_library(
    name = "master_service",
    srcs = ["master_service.cc"],
    hdrs = ["master_service.h"],
    deps = [
        ":master_session",
        "//daemon/state:daemon_state",
        "//daemon/transport:byte_buffer",
        "//daemon/transport:grpc_status",
        "//daemon/transport:node_tag",
        "//proto/tensorflow:master_service",
        "//runtime/devices/gpu:pinned_feeds",
    ],
)

cc_library(
    name = "master_session",
    srcs = ["master_session.cc"],
    hdrs = [
        "master_session.h",
    ],
    deps = [
        ":client_history",
        ":cluster_workers",
        ":handle_table",
        ":recent_requests",
        ":tensor_messages",
        "//daemon/state:daemon_state",
        "//runtime/formats:graph_def",
        "//runtime/session",
        "//runtime/session:debug_options",
        "//runtime/session:settings",
    ],
)

cc_library(
    name = "client_history",
    srcs = ["client_history.cc"],
    hdrs = ["client_history.h"],
    deps = [
        "//daemon/state:daemon_state",
        "//proto/stepscope:run",
        "//runtime/formats:tensor_proto",
        "//runtime/graph:step_signature",
        "//runtime/ops:op",
        "//runtime/profile/report:watch_notes",
        "//runtime/session:settings",
        "//runtime/session:stored_settings",
    ],
)

cc_library(
    name = "tensor_messages",
    srcs = ["tensor_messages.cc"],
    hdrs = ["tensor_messages.h"],
    deps = [
        ":step_request",
        "//proto/tensorflow:master",
        "//runtime/formats:tensor_proto",
        "//runtime/graph:step_signature",
    ],
)

cc_library(
    name = "session_table",
    srcs = ["session_table.cc"],
    hdrs = ["session_table.h"],
    deps = ["@deps//:absl"],
)

cc_test(
    name = "session_table_test",
    srcs = ["session_table_test.cc"],
    deps = [
        ":session_table",
        "@deps//:gtest_main",
    ],
)

cc_library(
    name = "step_request",
    srcs = ["step_request.cc"],
    hdrs = ["step_request.h"],
    deps = [
        "//daemon/transport:large_tensors",
        "//proto/tensorflow:master",
        "//runtime/formats:tensor_proto",
    ],
)

cc_test(
    name = "step_request_test",
    srcs = ["step_request_test.cc"],
    deps = [
        ":step_request",
        "@deps//:gtest_main",
    ],
)

cc_library(
    name = "cluster_workers",
    srcs = ["cluster_workers.cc"],
    hdrs = ["cluster_workers.h"],
    deps = [
        "//daemon/cluster:master",
        "//proto/stepscope:options",
        "//proto/tensorflow:master",
        "//runtime/session:plan_cache",
        "//runtime/session:settings",
    ],
)

cc_library(
    name = "handle_table",
    hdrs = ["handle_table.h"],
    visibility = ["//daemon:__subpackages__"],
    deps = ["//runtime/core:status_macros"],
)

cc_library(
    name = "recent_requests",
    hdrs = ["recent_requests.h"],
    visibility = ["//daemon:__subpackages__"],
    deps = ["@deps//:absl"],
)
