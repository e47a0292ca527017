load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:public"])

cc_test(
    name = "profile_test",
    size = "small",
    srcs = [
        "profile_test.cc",
    ],
    deps = [
        "//proto/stepscope:run",
        "//runtime/profile/analysis:op_table",
        "//runtime/profile/analysis:step_times",
        "//runtime/profile/report:labels",
        "//runtime/profile/report:units",
        "@deps//:gtest_main",
    ],
)

cc_library(
    name = "stats_fields",
    hdrs = ["stats_fields.h"],
    deps = [
        "//proto/tensorflow:step_stats",
    ],
)

cc_library(
    name = "packed_run",
    srcs = ["packed_run.cc"],
    hdrs = ["packed_run.h"],
    deps = [
        "//proto/stepscope:packed_run",
        "//proto/stepscope:run",
        "@deps//:absl",
    ],
)
