load("//tools/rules:cc.bzl", "cc_library", "cc_test")
load("//tools/rules:relocatable.bzl", "RELOCATABLE")

package(default_visibility = ["//daemon/inspector:__pkg__"])

cc_library(
    name = "case_builder",
    srcs = ["case_builder.cc"],
    hdrs = ["case_builder.h"],
    deps = [
        "//runtime/core:tensor",
        "//runtime/graph",
    ],
)

cc_library(
    name = "graph_cases",
    srcs = ["graph_cases.cc"],
    hdrs = ["graph_cases.h"],
    deps = [
        ":case_builder",
        "//runtime/kernels/gpu:twins",
    ],
)

cc_library(
    name = "doctor",
    srcs = ["doctor.cc"],
    hdrs = ["doctor.h"],
    deps = [
        ":graph_cases",
        "//runtime/executor/regions:evaluate_compiled",
        "//runtime/kernels/gpu:checkup",
        "//runtime/options:option_paths",
        "//runtime/session",
        "//runtime/session:gpu_report",
        "//runtime/trace:spans",
    ],
)

cc_test(
    name = "doctor_test",
    size = "medium",
    srcs = ["doctor_test.cc"],
    linkopts = RELOCATABLE,
    deps = [
        ":doctor",
        "//runtime/devices/simulated:test_gpus",
        "//runtime/kernels",
        "@deps//:gtest_main",
    ],
)
