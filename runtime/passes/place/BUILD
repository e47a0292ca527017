load("//tools/rules:cc.bzl", "UNOPTIMISED", "cc_library")

package(default_visibility = [
    "//runtime/executor:__subpackages__",
    "//runtime/passes:__subpackages__",
    "//runtime/session:__pkg__",
])

cc_library(
    name = "place",
    srcs = ["place.cc"],
    hdrs = ["place.h"],
    deps = [
        ":gpu_choice",
        ":pins",
        "//runtime/devices:device",
        "//runtime/devices/gpu",
        "//runtime/devices/work:device_array",
        "//runtime/graph:device_name",
        "//runtime/graph:node_error",
        "//runtime/ops:traits_of",
        "//runtime/passes:pass_options",
        "//runtime/passes/ir:op_names",
        "//runtime/passes/ir:step_graph",
    ],
)

cc_library(
    name = "place_by_costs",
    srcs = ["place_by_costs.cc"],
    hdrs = ["place_by_costs.h"],
    deps = ["//runtime/passes/ir:step_graph"],
)

cc_library(
    name = "pins",
    srcs = ["pins.cc"],
    hdrs = ["pins.h"],
    deps = [
        "//runtime/graph",
        "//runtime/graph:device_name",
        "//runtime/ops:traits_of",
        "//runtime/passes:pass_options",
    ],
)

cc_library(
    name = "partition",
    srcs = ["partition.cc"],
    hdrs = ["partition.h"],
    deps = [
        "//runtime/devices:device",
        "//runtime/passes/ir:step_graph",
    ],
)

cc_library(
    name = "gpu_choice",
    hdrs = ["gpu_choice.h"],
    deps = [
        "//runtime/ops:gpu_registry",
        "//runtime/passes/ir:step_graph",
    ],
)

# These run in //runtime/passes:passes_test.
cc_library(
    name = "tests",
    testonly = True,
    srcs = ["place_test.cc"],
    copts = UNOPTIMISED,
    visibility = ["//runtime/passes:__pkg__"],
    deps = [
        ":partition",
        ":place_by_costs",
        "//runtime/passes:pass_testing",
    ],
    alwayslink = True,
)
