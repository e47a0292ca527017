load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = [
    "//runtime/executor:__subpackages__",
    "//runtime/passes:__subpackages__",
    "//runtime/session:__pkg__",
])

cc_library(
    name = "flatten_functions",
    srcs = ["flatten_functions.cc"],
    hdrs = ["flatten_functions.h"],
    deps = [
        "//runtime/ops:op",
        "//runtime/passes/build:inline_calls",
    ],
)

cc_library(
    name = "split_tasks",
    srcs = ["split_tasks.cc"],
    hdrs = ["split_tasks.h"],
    visibility = [
        "//daemon:__subpackages__",
        "//runtime:__subpackages__",
    ],
    deps = [
        ":flatten_functions",
        "//runtime/cluster:transfer_key",
        "//runtime/devices:device",
        "//runtime/graph:dependency_order",
        "//runtime/graph:node_error",
        "//runtime/passes:pass_options",
        "//runtime/passes/build:connect_tensors",
        "//runtime/passes/build:prune",
        "//runtime/passes/ir:peer_ops",
        "//runtime/passes/place",
    ],
)
