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

cc_library(
    name = "narrow_nodes",
    srcs = ["narrow_nodes.cc"],
    hdrs = ["narrow_nodes.h"],
    deps = [
        "//runtime/devices:device",
        "//runtime/ops:contraction",
        "//runtime/ops:op_traits",
        "//runtime/passes/ir:step_graph",
        "//runtime/passes/place:gpu_choice",
    ],
)

cc_library(
    name = "mix_precision",
    srcs = ["mix_precision.cc"],
    hdrs = ["mix_precision.h"],
    deps = [
        ":narrow_nodes",
        "//runtime/ops:evaluate",
        "//runtime/passes:pass_options",
    ],
)
