load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//daemon:__subpackages__"])

cc_library(
    name = "inspector_service",
    srcs = ["inspector_service.cc"],
    hdrs = ["inspector_service.h"],
    deps = [
        "//daemon/experiments:rerun",
        "//daemon/experiments:tuning",
        "//daemon/runner",
        "//daemon/runner:feed_value",
        "//daemon/runner:gpu_checks",
        "//daemon/state:daemon_state",
        "//daemon/transport:grpc_status",
        "//daemon/transport:wire_message",
        "//proto/stepscope:inspector",
        "//runtime/core:status_macros",
        "//runtime/devices/gpu:installed_gpus",
        "//runtime/ops:gpu_registry",
        "//runtime/ops:op",
        "//runtime/session:settings",
        "@deps//:absl",
    ],
)
