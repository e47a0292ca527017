load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = [
    "//runtime/executor:__subpackages__",
    "//runtime/session:__pkg__",
])

cc_library(
    name = "executor",
    srcs = [
        "branch_costs.cc",
        "collective_ops.cc",
        "exchange.cc",
        "executor.cc",
        "live_tensors.cc",
        "live_tensors.h",
        "loop_threads.h",
        "scope_ops.cc",
        "step.cc",
        "transfer_ops.cc",
    ],
    hdrs = [
        "branch_costs.h",
        "exchange.h",
        "executor.h",
        "step.h",
    ],
    deps = [
        "//runtime/cluster:rendezvous",
        "//runtime/core:denormal_mode",
        "//runtime/executor/plan",
        "//runtime/executor/tracing:trace_buffers",
        "//runtime/ops:deadlock_detector",
        "//runtime/ops:evaluate",
        "//runtime/ops:kernel_host",
        "//runtime/ops:loop_body",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_test(
    name = "executor_test",
    size = "small",
    srcs = ["executor_test.cc"],
    deps = [
        ":executor",
        "//runtime/graph:graph_testing",
        "//runtime/passes/build:prune",
        "@deps//:gtest_main",
    ],
)

cc_library(
    name = "replay",
    srcs = ["replay.cc"],
    hdrs = ["replay.h"],
    deps = [
        "//runtime/devices/gpu",
        "//runtime/executor/tracing:listing",
        "//runtime/passes/ir:op_names",
    ],
)
