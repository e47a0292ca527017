load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//daemon:__subpackages__"])

cc_library(
    name = "timed_candidate",
    srcs = ["timed_candidate.cc"],
    hdrs = ["timed_candidate.h"],
    deps = [
        "//runtime/core:allocator",
        "//runtime/core:status_macros",
        "//runtime/core:thread_pool",
        "//runtime/profile/analysis:activity",
        "//runtime/profile/analysis:memory_use",
        "//runtime/profile/analysis:step_times",
        "//runtime/profile/tuning:tuner",
        "//runtime/runner",
        "//runtime/runner/contention",
        "//runtime/runner/contention:core_meter",
        "@deps//:absl",
    ],
)

cc_library(
    name = "rerun",
    srcs = ["rerun.cc"],
    hdrs = ["rerun.h"],
    deps = [
        ":timed_candidate",
        "//daemon/inspector:server_engine",
        "//proto/stepscope:inspector",
        "//runtime/core:status_macros",
        "//runtime/formats:tensor_proto",
        "//runtime/profile/compare:comparison",
        "//runtime/profile/compare:rounds",
        "//runtime/runner:compare_outputs",
    ],
)

cc_library(
    name = "tuning",
    srcs = ["tuning.cc"],
    hdrs = ["tuning.h"],
    deps = [
        ":timed_candidate",
        "//runtime/core:status_macros",
        "//runtime/profile/tuning:tuner",
        "//runtime/runner:compare_outputs",
        "//runtime/runner:rebatch",
    ],
)
