load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "advice",
    srcs = [
        "advice.cc",
        "device_advice.cc",
        "evidence.cc",
        "evidence.h",
        "memory_advice.cc",
        "plan_advice.cc",
        "thread_advice.cc",
    ],
    hdrs = ["advice.h"],
    deps = [
        "//proto/stepscope:run",
        "//runtime/profile/analysis:activity",
        "//runtime/profile/analysis:critical_path",
        "//runtime/profile/analysis:memory_use",
        "//runtime/profile/analysis:op_table",
        "//runtime/profile/analysis:roofline",
        "//runtime/profile/analysis:step_times",
        "//runtime/profile/analysis:thread_setup",
        "//runtime/profile/analysis:what_if",
        "//runtime/profile/compare:option_changes",
        "//runtime/profile/report:labels",
        "//runtime/profile/report:units",
        "@deps//:absl",
    ],
)
