load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//runtime:__subpackages__"])

cc_library(
    name = "region_kernel",
    hdrs = ["region_kernel.h"],
    deps = ["//runtime/ops:op"],
)

cc_library(
    name = "lower_graph",
    hdrs = ["lower_graph.h"],
    deps = [
        "//runtime/devices/gpu:gpu_settings",
        "//runtime/devices/gpu/program",
        "//runtime/executor",
    ],
)
