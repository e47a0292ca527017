load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//daemon:__subpackages__"])

cc_library(
    name = "daemon_state",
    srcs = ["daemon_state.cc"],
    hdrs = ["daemon_state.h"],
    deps = [
        ":call_watcher",
        ":default_options",
        ":lifetime",
        "//daemon/cluster:member_watch",
        "//daemon/cluster:task",
        "//daemon/eager:recorder",
        "//daemon/history:run_store",
        "//daemon/master:session_table",
        "//proto/stepscope:inspector",
        "//runtime/core:allocator",
        "//runtime/core:status_macros",
        "//runtime/devices:device",
        "//runtime/ops:file_access",
        "//runtime/ops:resource_store",
        "//runtime/runner:model_cache",
        "//runtime/session:settings",
        "@deps//:absl",
    ],
)

cc_library(
    name = "default_options",
    srcs = ["default_options.cc"],
    hdrs = ["default_options.h"],
    deps = [
        "//runtime/core:status_macros",
        "//runtime/options:option_paths",
        "@deps//:absl",
    ],
)

cc_library(
    name = "machine_description",
    srcs = ["machine_description.cc"],
    hdrs = ["machine_description.h"],
    deps = [
        "//proto/stepscope:run",
        "//runtime/core:machine",
        "@deps//:absl",
    ],
)

cc_library(
    name = "call_watcher",
    srcs = ["call_watcher.cc"],
    hdrs = ["call_watcher.h"],
    deps = [
        "//runtime/core:cancellation",
        "//runtime/runner/contention:working_thread",
        "@deps//:absl",
    ],
)

cc_library(
    name = "lifetime",
    srcs = ["lifetime.cc"],
    hdrs = ["lifetime.h"],
    deps = [
        "//daemon/transport:file_descriptor",
        "//runtime/core:cancellation",
    ],
)
