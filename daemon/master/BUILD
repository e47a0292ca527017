package(default_visibility = ["//daemon:__pkg__"])

cc_library(
    name = "master_service",
    srcs = ["master_service.cc"],
    hdrs = ["master_service.h"],
    deps = [
        ":client_session",
        "//daemon:daemon_state",
        "//daemon/transport:grpc_status",
        "//proto/tensorflow:master_service",
        "//runtime/graph:node_error",
    ],
)

cc_library(
    name = "client_session",
    srcs = ["client_session.cc"],
    hdrs = [
        "client_session.h",
        "handle_table.h",
        "recent_requests.h",
    ],
    deps = [
        ":client_history",
        ":tensor_messages",
        "//daemon:daemon_state",
        "//runtime/formats:graph_def",
        "//runtime/session",
        "//runtime/session:debug_options",
        "//runtime/session:partial_run",
    ],
)

cc_library(
    name = "client_history",
    srcs = ["client_history.cc"],
    hdrs = ["client_history.h"],
    deps = [
        "//daemon:daemon_state",
        "//proto/stepscope:run",
        "//runtime/formats:tensor_proto",
        "//runtime/graph:step_signature",
        "//runtime/ops:op",
        "//runtime/profile:watch_notes",
        "//runtime/session:settings",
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
