load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "activity",
    srcs = ["activity.cc"],
    hdrs = ["activity.h"],
    deps = [
        "//proto/stepscope:run",
        "//runtime/trace:device_label",
        "//runtime/trace:mapped_ahead",
        "//runtime/trace:spans",
        "@deps//:absl",
    ],
)

cc_library(
    name = "critical_path",
    srcs = ["critical_path.cc"],
    hdrs = ["critical_path.h"],
    deps = [
        ":activity",
    ],
)

cc_library(
    name = "memory_use",
    srcs = ["memory_use.cc"],
    hdrs = ["memory_use.h"],
    deps = [
        ":activity",
        "@deps//:absl",
    ],
)

cc_library(
    name = "op_table",
    srcs = ["op_table.cc"],
    hdrs = ["op_table.h"],
    deps = [
        ":activity",
        ":step_times",
        "//proto/stepscope:run",
        "//runtime/profile/report:labels",
    ],
)

cc_library(
    name = "roofline",
    srcs = ["roofline.cc"],
    hdrs = ["roofline.h"],
    deps = [":op_table"],
)

cc_library(
    name = "step_times",
    srcs = ["step_times.cc"],
    hdrs = ["step_times.h"],
    deps = ["@deps//:absl"],
)

cc_library(
    name = "thread_setup",
    srcs = ["thread_setup.cc"],
    hdrs = ["thread_setup.h"],
    deps = ["//proto/stepscope:run"],
)

cc_library(
    name = "what_if",
    srcs = ["what_if.cc"],
    hdrs = ["what_if.h"],
    deps = [
        ":activity",
        ":step_times",
        ":thread_setup",
        "//proto/stepscope:run",
        "//runtime/core:status_macros",
        "@deps//:absl",
    ],
)

cc_test(
    name = "analysis_test",
    size = "small",
    srcs = [
        "analysis_test.cc",
        "breakdown_test.cc",
        "what_if_test.cc",
    ],
    deps = [
        ":activity",
        ":breakdown",
        ":critical_path",
        ":memory_use",
        ":op_table",
        ":what_if",
        "//proto/stepscope:run",
        "//runtime/profile/report:run_export",
        "//runtime/trace:trace_builder",
        "//runtime/trace/import:step_stats_testing",
        "@deps//:gtest_main",
    ],
)

cc_library(
    name = "breakdown",
    srcs = ["breakdown.cc"],
    hdrs = ["breakdown.h"],
    deps = [
        ":activity",
        ":roofline",
        ":step_times",
        "//proto/stepscope:run",
        "//runtime/profile/report:units",
        "//runtime/trace:device_label",
        "//runtime/trace:waiting_ops",
        "@deps//:absl",
    ],
)

cc_library(
    name = "gaps",
    srcs = ["gaps.cc"],
    hdrs = ["gaps.h"],
    deps = [
        ":breakdown",
        "@deps//:absl",
    ],
)

cc_library(
    name = "input_stages",
    srcs = ["input_stages.cc"],
    hdrs = ["input_stages.h"],
    deps = [
        ":activity",
    ],
)
