load("//tools/rules:cc.bzl", "cc_library", "cc_test")

cc_library(
    name = "client",
    srcs = ["client.cc"],
    hdrs = ["client.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":auto_start",
        ":client_options",
        ":connection",
        "//daemon/state:machine_description",
        "//daemon/transport:grpc_status",
        "//proto/stepscope:inspector",
        "//runtime/core:cancellation",
        "//runtime/trace/import:run_metadata_import",
    ],
)

cc_library(
    name = "file_feed",
    srcs = ["file_feed.cc"],
    hdrs = ["file_feed.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//proto/stepscope:inspector",
        "//runtime/core:status_macros",
        "//runtime/formats:tensor_file",
        "//runtime/formats:tensor_proto",
        "@deps//:protobuf",
    ],
)

cc_library(
    name = "input_files",
    srcs = ["input_files.cc"],
    hdrs = ["input_files.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//daemon/process:state_dir",
        "//proto/stepscope:run",
        "//runtime/core:status_macros",
        "//runtime/formats:model_paths",
    ],
)

cc_library(
    name = "client_options",
    hdrs = ["client_options.h"],
    visibility = ["//visibility:public"],
)

cc_library(
    name = "auto_start",
    srcs = ["auto_start.cc"],
    hdrs = ["auto_start.h"],
    deps = [
        ":connection",
        ":daemon_program",
        "//daemon/process:build_id",
    ],
)

cc_library(
    name = "connection",
    srcs = ["connection.cc"],
    hdrs = ["connection.h"],
    deps = [
        ":client_options",
        "//daemon/process:state_dir",
        "//daemon/transport:channel_arguments",
        "//daemon/transport:grpc_status",
        "//daemon/transport:tls",
        "//daemon/transport:unix_socket",
        "//proto/stepscope:inspector",
    ],
)

cc_library(
    name = "daemon_program",
    srcs = ["daemon_program.cc"],
    hdrs = ["daemon_program.h"],
    visibility = ["//tests/harness:__pkg__"],
    deps = ["//runtime/core:status_macros"],
)

cc_test(
    name = "client_test",
    srcs = ["client_test.cc"],
    deps = [
        ":client",
        ":daemon_program",
        "//daemon/process:build_id",
        "//daemon/process:state_dir",
        "//daemon/transport:listener",
        "//tests/harness:test_daemon",
        "@deps//:gtest_main",
    ],
)
