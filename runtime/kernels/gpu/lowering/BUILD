load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//runtime:__subpackages__"])

cc_library(
    name = "rule",
    hdrs = ["rule.h"],
    deps = [
        "//runtime/devices/gpu:gpu_settings",
        "//runtime/devices/gpu/program:builder",
        "//runtime/ops:registry",
    ],
)
