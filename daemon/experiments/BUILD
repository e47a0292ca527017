load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//daemon:__subpackages__"])

cc_library(
    name = "timed_session",
    srcs = ["timed_session.cc"],
    hdrs = ["timed_session.h"],
    deps = [
        "//daemon/contention",
        "//daemon/contention:core_meter",
        "//daemon/runner",
        "//runtime/core:allocator",
        "//runtime/core:status_macros",
        "//runtime/core:thread_pool",
        "//runtime/profile/analysis:activity",
        "//runtime/profile/analysis:memory_use",
        "//runtime/profile/analysis:step_times",
        "//runtime/profile/tuning:tuner",
        "@deps//:absl",
    ],
)

cc_library(
    name = "rerun",
    srcs = ["rerun.cc"],
    hdrs = ["rerun.h"],
    deps = [
        ":timed_session",
        "//runtime/core:status_macros",
        "//runtime/profile/compare:comparison",
        "//runtime/profile/compare:rounds",
    ],
)

cc_library(
    name = "tuning",
    srcs = ["tuning.cc"],
    hdrs = ["tuning.h"],
    deps = [
        ":timed_session",
        "//daemon/runner:rebatch",
        "//runtime/core:status_macros",
        "//runtime/kernels/gpu:twins",
        "//runtime/profile/tuning:tuner",
    ],
)
