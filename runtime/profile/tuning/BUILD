load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "tuner",
    srcs = [
        "search_space.cc",
        "search_space.h",
        "tuner.cc",
    ],
    hdrs = ["tuner.h"],
    deps = [
        "//proto/stepscope:run",
        "//proto/stepscope:tuning",
        "//runtime/core:status_macros",
        "//runtime/profile/advice",
        "//runtime/profile/analysis:activity",
        "//runtime/profile/analysis:step_times",
        "//runtime/profile/compare:option_changes",
        "//runtime/profile/compare:rounds",
        "//runtime/profile/report:units",
        "@deps//:absl",
    ],
)

cc_library(
    name = "tune_report",
    srcs = ["tune_report.cc"],
    hdrs = ["tune_report.h"],
    deps = [
        "//proto/stepscope:tuning",
        "//runtime/options:options_file",
        "//runtime/profile/compare:difference",
        "//runtime/profile/report:units",
        "@deps//:absl",
    ],
)

cc_test(
    name = "tuner_test",
    size = "small",
    srcs = ["tuner_test.cc"],
    deps = [
        ":tune_report",
        ":tuner",
        "//runtime/options:option_paths",
        "@deps//:gtest_main",
    ],
)
