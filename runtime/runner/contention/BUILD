load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = [
    "//daemon:__subpackages__",
    "//runtime/runner:__pkg__",
])

cc_library(
    name = "working_thread",
    srcs = ["working_thread.cc"],
    hdrs = ["working_thread.h"],
    deps = ["@deps//:absl"],
)

cc_library(
    name = "core_meter",
    srcs = ["core_meter.cc"],
    hdrs = ["core_meter.h"],
    deps = [
        ":working_thread",
        "@deps//:absl",
    ],
)

cc_library(
    name = "contention",
    srcs = ["contention.cc"],
    hdrs = ["contention.h"],
    deps = [
        ":core_meter",
        "//proto/stepscope:run",
        "//runtime/core:machine",
    ],
)

cc_test(
    name = "contention_test",
    size = "small",
    srcs = ["contention_test.cc"],
    deps = [
        ":contention",
        "@deps//:gtest_main",
    ],
)
