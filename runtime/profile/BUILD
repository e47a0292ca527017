load("//tools/rules:cc.bzl", "cc_test")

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
        "//runtime/profile/analysis:roofline",
        "//runtime/profile/analysis:step_times",
        "//runtime/profile/report:labels",
        "//runtime/profile/report:units",
        "//runtime/trace/import:step_stats_testing",
        "@deps//:gtest_main",
    ],
)
