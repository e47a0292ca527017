load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//daemon:__subpackages__"])

cc_library(
    name = "inspector_service",
    srcs = ["inspector_service.cc"],
    hdrs = ["inspector_service.h"],
    deps = [
        ":gpu_checks",
        ":run_messages",
        "//daemon/experiments:rerun",
        "//daemon/experiments:tuning",
        "//daemon/state:daemon_state",
        "//daemon/transport:grpc_status",
        "//daemon/transport:wire_message",
        "//proto/stepscope:inspector",
        "//runtime/core:status_macros",
        "//runtime/devices/gpu:installed_gpus",
        "//runtime/ops:gpu_registry",
        "//runtime/ops:op",
        "//runtime/runner",
        "//runtime/runner:graph_outline",
        "//runtime/runner:node_description",
        "//runtime/session:settings",
        "//runtime/session:stored_settings",
        "//runtime/trace/export:run_metadata_export",
        "@deps//:absl",
    ],
)

cc_library(
    name = "server_engine",
    srcs = ["server_engine.cc"],
    hdrs = ["server_engine.h"],
    deps = [
        "//daemon/transport:channel_arguments",
        "//daemon/transport:grpc_status",
        "//proto/tensorflow:master_service",
        "//runtime/core:status_macros",
        "//runtime/formats:tensor_proto",
        "//runtime/options:option_paths",
        "//runtime/runner:engine",
        "@deps//:absl",
        "@deps//:grpc",
    ],
)

cc_library(
    name = "gpu_checks",
    srcs = ["gpu_checks.cc"],
    hdrs = ["gpu_checks.h"],
    deps = [
        "//proto/stepscope:inspector",
        "//runtime/runner",
        "//runtime/session:gpu_report",
        "//runtime/session:settings",
        "//runtime/session/doctor",
    ],
)

cc_library(
    name = "run_messages",
    srcs = ["run_messages.cc"],
    hdrs = ["run_messages.h"],
    deps = [
        ":server_engine",
        "//daemon/transport:large_tensors",
        "//proto/stepscope:inspector",
        "//runtime/core:status_macros",
        "//runtime/formats:tensor_proto",
        "//runtime/runner",
    ],
)
