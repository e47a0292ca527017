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
        "//runtime/profile:activity",
        "//runtime/profile:critical_path",
        "//runtime/profile:labels",
        "//runtime/profile:memory_use",
        "//runtime/profile:op_table",
        "//runtime/profile:option_changes",
        "//runtime/profile:step_times",
        "//runtime/profile:thread_setup",
        "//runtime/profile:units",
        "//runtime/profile:what_if",
        "@deps//:absl",
    ],
)
