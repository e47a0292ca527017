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
    hdrs = ["client_session.h"],
    deps = [
        "//daemon:daemon_state",
        "//proto/stepscope:run",
        "//proto/tensorflow:master",
        "//runtime/formats:graph_def",
        "//runtime/formats:tensor_proto",
        "//runtime/ops:op",
        "//runtime/session",
        "//runtime/session:settings",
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
