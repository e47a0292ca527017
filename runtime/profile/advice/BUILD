load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "advice",
    srcs = [
        "advice.cc",
        "bound.cc",
        "device_advice.cc",
        "evidence.cc",
        "evidence.h",
        "fusion_advice.cc",
        "gap_advice.cc",
        "input_advice.cc",
        "kernel_advice.cc",
        "memory_advice.cc",
        "plan_advice.cc",
        "thread_advice.cc",
    ],
    hdrs = ["advice.h"],
    deps = [
        "//proto/stepscope:run",
        "//runtime/profile/analysis:activity",
        "//runtime/profile/analysis:breakdown",
        "//runtime/profile/analysis:critical_path",
        "//runtime/profile/analysis:gaps",
        "//runtime/profile/analysis:input_stages",
        "//runtime/profile/analysis:memory_use",
        "//runtime/profile/analysis:op_table",
        "//runtime/profile/analysis:roofline",
        "//runtime/profile/analysis:step_times",
        "//runtime/profile/analysis:thread_setup",
        "//runtime/profile/analysis:what_if",
        "//runtime/profile/compare:option_changes",
        "//runtime/profile/report:labels",
        "//runtime/profile/report:units",
        "//runtime/trace:waiting_ops",
        "@deps//:absl",
        "@deps//:protobuf",
        "@deps//:re2",
    ],
)

cc_test(
    name = "advice_test",
    size = "small",
    srcs = ["advice_test.cc"],
    deps = [
        ":advice",
        "//runtime/trace/import:profile_testing",
        "//runtime/trace/import:step_stats_testing",
        "@deps//:gtest_main",
    ],
)
