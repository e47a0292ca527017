load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "comparison",
    srcs = ["comparison.cc"],
    hdrs = ["comparison.h"],
    deps = [
        ":difference",
        ":node_changes",
        ":option_changes",
        "//proto/stepscope:run",
        "//runtime/core:status_macros",
        "//runtime/profile/analysis:activity",
        "//runtime/profile/analysis:memory_use",
        "//runtime/profile/analysis:op_table",
        "//runtime/profile/report:labels",
        "//runtime/profile/report:units",
        "@deps//:absl",
    ],
)

cc_library(
    name = "difference",
    srcs = ["difference.cc"],
    hdrs = ["difference.h"],
    deps = [
        "//runtime/profile/analysis:step_times",
        "//runtime/profile/report:units",
        "@deps//:absl",
    ],
)

cc_library(
    name = "node_changes",
    srcs = ["node_changes.cc"],
    hdrs = ["node_changes.h"],
    deps = [
        "//runtime/profile/analysis:op_table",
        "//runtime/profile/report:labels",
        "@deps//:absl",
    ],
)

cc_library(
    name = "option_changes",
    srcs = ["option_changes.cc"],
    hdrs = ["option_changes.h"],
    deps = [
        "//proto/stepscope:options",
        "//runtime/core:status_macros",
        "//runtime/options:option_paths",
        "@deps//:absl",
    ],
)

cc_library(
    name = "rounds",
    srcs = ["rounds.cc"],
    hdrs = ["rounds.h"],
    deps = [
        ":difference",
        "//proto/stepscope:run",
        "//runtime/core:status_macros",
        "@deps//:absl",
    ],
)

cc_test(
    name = "compare_test",
    size = "small",
    srcs = [
        "comparison_test.cc",
        "difference_test.cc",
    ],
    deps = [
        ":comparison",
        ":difference",
        ":rounds",
        "//proto/stepscope:run",
        "@deps//:gtest_main",
    ],
)

cc_library(
    name = "batch_sweep",
    srcs = ["batch_sweep.cc"],
    hdrs = ["batch_sweep.h"],
    deps = [
        "//proto/stepscope:run",
        "//runtime/profile/analysis:memory_use",
        "//runtime/profile/analysis:step_times",
    ],
)
