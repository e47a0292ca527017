load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//runtime:__subpackages__"])

cc_library(
    name = "schedule_program",
    srcs = ["schedule_program.cc"],
    hdrs = ["schedule_program.h"],
    deps = ["//runtime/devices/gpu/program:schedule"],
)
