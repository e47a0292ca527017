load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = [
    "//runtime/executor:__subpackages__",
    "//runtime/session:__pkg__",
])

cc_library(
    name = "executor",
    srcs = [
        "branch_costs.cc",
        "executor.cc",
        "live_tensors.cc",
        "live_tensors.h",
        "step.cc",
    ],
    hdrs = [
        "branch_costs.h",
        "executor.h",
        "step.h",
    ],
    deps = [
        ":gpu_step_log",
        ":step_scope",
        "//runtime/core:denormal_mode",
        "//runtime/executor/ops",
        "//runtime/executor/plan",
        "//runtime/executor/plan:region_node",
        "//runtime/ops:deadlock_detector",
        "//runtime/ops:kernel_host",
        "//runtime/ops:loop_body",
        "//runtime/ops:op_traits",
        "//runtime/ops:traits_of",
    ],
)

cc_library(
    name = "step_scope",
    srcs = ["exchange.cc"],
    hdrs = [
        "exchange.h",
        "loop_threads.h",
        "step_scope.h",
    ],
    deps = [
        "//runtime/cluster:rendezvous",
        "//runtime/executor/tracing:trace_buffers",
        "//runtime/ops:op",
    ],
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
    name = "gpu_step_log",
    srcs = ["gpu_step_log.cc"],
    hdrs = ["gpu_step_log.h"],
    deps = [
        "//runtime/executor/tracing:compiled_work",
        "//runtime/ops:op",
    ],
)
