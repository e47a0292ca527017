load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = [
    "//runtime/executor:__subpackages__",
    "//runtime/passes:__subpackages__",
    "//runtime/session:__pkg__",
])

cc_library(
    name = "choose_methods",
    srcs = ["choose_methods.cc"],
    hdrs = ["choose_methods.h"],
    deps = [
        "//runtime/devices:device",
        "//runtime/ops:contraction",
        "//runtime/ops:op_traits",
        "//runtime/passes:pass_options",
        "//runtime/passes/ir:step_graph",
    ],
)
