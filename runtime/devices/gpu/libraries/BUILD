load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//runtime:__subpackages__"])

cc_library(
    name = "split_operand",
    srcs = ["split_operand.cc"],
    hdrs = ["split_operand.h"],
    deps = [
        "//runtime/devices/gpu/program",
        "//runtime/devices/gpu/program:builder",
    ],
)
