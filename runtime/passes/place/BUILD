load("//tools/rules:cc.bzl", "UNOPTIMISED", "cc_library", "cc_test")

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
    name = "tensor_guess",
    srcs = ["tensor_guess.cc"],
    hdrs = ["tensor_guess.h"],
    deps = [
        "//runtime/ops:evaluate",
        "//runtime/ops:op_traits",
        "//runtime/ops:variable",
        "//runtime/passes/ir:infer_shapes",
        "//runtime/passes/ir:known_shapes",
        "//runtime/passes/ir:op_names",
        "//runtime/passes/ir:step_graph",
    ],
)

cc_library(
    name = "device_rates",
    srcs = ["device_rates.cc"],
    hdrs = ["device_rates.h"],
    deps = [
        ":tensor_guess",
        "//runtime/ops:op_traits",
    ],
)

cc_library(
    name = "free_regions",
    srcs = ["free_regions.cc"],
    hdrs = ["free_regions.h"],
    deps = ["//runtime/passes/ir:step_graph"],
)

cc_library(
    name = "region_times",
    srcs = ["region_times.cc"],
    hdrs = ["region_times.h"],
    deps = [
        ":device_rates",
        ":free_regions",
        ":region_verdicts",
        "//runtime/devices:device",
        "//runtime/ops:gpu_registry",
        "//runtime/ops:op_traits",
        "//runtime/ops:variable",
        "//runtime/passes/ir:op_names",
    ],
)

cc_library(
    name = "region_verdicts",
    srcs = ["region_verdicts.cc"],
    hdrs = ["region_verdicts.h"],
    visibility = ["//runtime:__subpackages__"],
    deps = [
        "//runtime/profile/report:units",
        "@deps//:absl",
    ],
)

cc_library(
    name = "place_regions",
    srcs = ["place_regions.cc"],
    hdrs = ["place_regions.h"],
    deps = [
        ":region_times",
        ":region_verdicts",
        "//runtime/devices/gpu",
    ],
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

cc_library(
    name = "region_testing",
    testonly = True,
    hdrs = ["region_testing.h"],
    deps = [
        ":place_regions",
        "//runtime/passes:pass_testing",
    ],
)

cc_test(
    name = "networks_test",
    srcs = ["networks_test.cc"],
    tags = [
        "manual",
        "reference_data",
    ],
    deps = [
        ":region_testing",
        "//runtime/formats:file",
        "//runtime/formats:graph_def",
    ],
)

# These run in //runtime/passes:passes_test.
cc_library(
    name = "tests",
    testonly = True,
    srcs = [
        "place_regions_test.cc",
        "place_test.cc",
    ],
    copts = UNOPTIMISED,
    visibility = ["//runtime/passes:__pkg__"],
    deps = [
        ":partition",
        ":place_by_costs",
        ":region_testing",
        "//runtime/passes:pass_testing",
    ],
    alwayslink = True,
)
