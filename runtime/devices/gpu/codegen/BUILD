load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//runtime:__subpackages__"])

cc_library(
    name = "generate",
    srcs = ["generate.cc"],
    hdrs = ["generate.h"],
    deps = [
        "//runtime/devices/gpu/program:schedule",
        "//runtime/devices/work:kernel_source",
    ],
)
