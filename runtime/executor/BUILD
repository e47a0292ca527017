package(default_visibility = ["//runtime/session:__pkg__"])

cc_library(
    name = "plan",
    srcs = ["plan.cc"],
    hdrs = ["plan.h"],
    deps = [
        "//runtime/graph:node_error",
        "//runtime/passes:step_graph",
    ],
)

cc_library(
    name = "trace",
    hdrs = ["trace.h"],
    deps = ["//runtime/ops:op"],
)

cc_library(
    name = "executor",
    srcs = [
        "branch_costs.cc",
        "executor.cc",
        "step.cc",
    ],
    hdrs = [
        "branch_costs.h",
        "executor.h",
        "step.h",
    ],
    deps = [
        ":plan",
        ":trace",
        "//runtime/core:denormal_mode",
    ],
)

cc_library(
    name = "trace_export",
    srcs = ["trace_export.cc"],
    hdrs = ["trace_export.h"],
    deps = [
        ":executor",
        "//proto/stepscope:plan",
        "//proto/tensorflow:cost_graph",
        "//proto/tensorflow:step_stats",
        "//runtime/devices:device",
        "//runtime/formats:tensor_proto",
    ],
)

cc_test(
    name = "executor_test",
    size = "small",
    srcs = ["executor_test.cc"],
    deps = [
        ":executor",
        "//runtime/graph:graph_testing",
        "//runtime/passes:prune",
        "@deps//:gtest_main",
    ],
)
