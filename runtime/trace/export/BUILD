load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "run_export",
    srcs = ["run_export.cc"],
    hdrs = ["run_export.h"],
    deps = [
        "//proto/stepscope:run",
        "//runtime/core:status_macros",
        "//runtime/profile/analysis:activity",
        "//runtime/profile/analysis:op_table",
        "@deps//:absl",
        "@deps//:json",
    ],
)
