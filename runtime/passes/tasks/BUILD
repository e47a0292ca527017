load("//tools/rules:cc.bzl", "UNOPTIMISED", "cc_library")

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
        "//runtime/ops:traits_of",
        "//runtime/passes/build:inline_calls",
        "//runtime/passes/ir:op_names",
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
        "//runtime/ops:traits_of",
        "//runtime/passes:pass_options",
        "//runtime/passes/build:front_end",
        "//runtime/passes/place",
    ],
)

# These run in //runtime/passes:passes_test.
cc_library(
    name = "tests",
    testonly = True,
    srcs = ["split_tasks_test.cc"],
    copts = UNOPTIMISED,
    visibility = ["//runtime/passes:__pkg__"],
    deps = [
        ":split_tasks",
        "//runtime/passes:pass_testing",
    ],
    alwayslink = True,
)
