load("//tools/rules:cc.bzl", "cc_binary", "cc_library")
load("//tools/rules:relocatable.bzl", "RELOCATABLE")

package(default_visibility = ["//daemon:__subpackages__"])

cc_binary(
    name = "stepscoped",
    srcs = ["main.cc"],
    data = ["//runtime/devices/cuda"],
    # Clients tell builds apart by this hash.
    linkopts = ["-Wl,--build-id=sha1"] + RELOCATABLE,
    visibility = ["//visibility:public"],
    deps = [
        "//daemon/process:flags",
        "//daemon/process:operator_log",
        "//daemon/process:serve",
        "//runtime/kernels",
        "@deps//:absl",
    ],
)

cc_library(
    name = "version",
    hdrs = ["version.h"],
    visibility = ["//visibility:public"],
)
