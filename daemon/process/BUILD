load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//daemon:__subpackages__"])

cc_library(
    name = "serve",
    srcs = ["serve.cc"],
    hdrs = ["serve.h"],
    deps = [
        ":build_id",
        ":flags",
        ":restart",
        ":server",
        ":state_dir",
        "//daemon:version",
        "//daemon/state:daemon_state",
        "//daemon/state:machine_description",
        "//daemon/transport:forward",
        "//daemon/transport:listener",
        "//daemon/transport:wire_message",
        "//runtime/core:status_macros",
        "//runtime/devices/cpu:instruction_set",
        "//runtime/devices/gpu:installed_gpus",
        "//runtime/devices/gpu/checks:kernel_cache",
        "//runtime/options:options_file",
        "//runtime/session:settings",
        "@deps//:absl",
    ],
)

cc_library(
    name = "restart",
    srcs = ["restart.cc"],
    hdrs = ["restart.h"],
    deps = [
        "//daemon/transport:file_descriptor",
        "@deps//:absl",
    ],
)

cc_library(
    name = "flags",
    srcs = ["flags.cc"],
    hdrs = ["flags.h"],
    deps = [
        "//daemon:version",
        "//daemon/cluster:cluster_spec",
        "//daemon/transport:tcp_address",
        "//runtime/core:machine",
        "//runtime/core:status_macros",
        "//runtime/ops:file_access",
        "@deps//:absl",
        "@deps//:cli11",
    ],
)

cc_library(
    name = "operator_log",
    srcs = ["operator_log.cc"],
    hdrs = ["operator_log.h"],
    deps = ["@deps//:absl"],
)

cc_library(
    name = "server",
    srcs = ["server.cc"],
    hdrs = ["server.h"],
    deps = [
        ":stop_hooks",
        "//daemon/eager:eager_service",
        "//daemon/inspector:inspector_service",
        "//daemon/master:master_service",
        "//daemon/state:daemon_state",
        "//daemon/transport:adopted_sockets",
        "//daemon/transport:file_descriptor",
        "//daemon/transport:tls",
        "//daemon/transport:windows",
        "//daemon/worker:worker_service",
        "//runtime/core:status_macros",
        "@deps//:absl",
        "@deps//:grpc",
        "@deps//:grpc_reflection",
    ],
)

cc_library(
    name = "stop_hooks",
    srcs = ["stop_hooks.cc"],
    hdrs = ["stop_hooks.h"],
    deps = [
        "//daemon/state:daemon_state",
        "//daemon/transport:grpc_status",
        "@deps//:absl",
        "@deps//:grpc",
    ],
)

cc_library(
    name = "state_dir",
    srcs = ["state_dir.cc"],
    hdrs = ["state_dir.h"],
    visibility = [
        "//daemon:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//daemon/transport:file_descriptor",
        "//runtime/core:status_macros",
        "@deps//:absl",
    ],
)

cc_library(
    name = "build_id",
    srcs = ["build_id.cc"],
    hdrs = ["build_id.h"],
    deps = ["@deps//:absl"],
)

cc_test(
    name = "state_dir_test",
    size = "small",
    srcs = ["state_dir_test.cc"],
    deps = [
        ":state_dir",
        "//tests/harness:temporary_directory",
        "@deps//:gtest_main",
    ],
)
