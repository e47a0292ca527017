load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//runtime:__subpackages__"])

# Depending on this registers every rule.
cc_library(
    name = "lowering",
    deps = [
        ":elementwise_rules",
        ":rule",
    ],
)

cc_library(
    name = "rule",
    srcs = ["rule.cc"],
    hdrs = ["rule.h"],
    deps = [
        "//runtime/devices/gpu:gpu_settings",
        "//runtime/devices/gpu/program:builder",
        "//runtime/ops:registry",
    ],
)

cc_library(
    name = "symbolic",
    srcs = ["symbolic.cc"],
    hdrs = ["symbolic.h"],
    deps = [
        ":rule",
        "//runtime/ops/portable:gpu_types",
    ],
)

cc_library(
    name = "elementwise_rules",
    srcs = ["elementwise_rules.cc"],
    deps = [
        ":symbolic",
        "//runtime/kernels/gpu:fused_steps",
    ],
    alwayslink = True,
)
