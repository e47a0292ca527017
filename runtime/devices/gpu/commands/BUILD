load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//runtime:__subpackages__"])

cc_library(
    name = "compiled_program",
    hdrs = ["compiled_program.h"],
    deps = [
        "//runtime/core:cancellation",
        "//runtime/devices/gpu/program",
    ],
)
