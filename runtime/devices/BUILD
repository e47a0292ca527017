load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = [
    "//daemon:__subpackages__",
    "//runtime:__subpackages__",
])

cc_library(
    name = "device",
    srcs = ["device.cc"],
    hdrs = ["device.h"],
    deps = [
        "//runtime/core:allocator",
        "//runtime/core:machine",
    ],
)

cc_library(
    name = "accelerator",
    hdrs = [
        "accelerator.h",
        "copy_kind.h",
    ],
    deps = ["//runtime/devices/work:library_calls"],
)

cc_library(
    name = "graph_nodes",
    hdrs = ["graph_nodes.h"],
    deps = [":accelerator"],
)

cc_library(
    name = "kernel_limits",
    hdrs = ["kernel_limits.h"],
    deps = [
        "//runtime/core:status_macros",
        "//runtime/devices/work:kernel_source",
    ],
)

cc_library(
    name = "lasting_fault",
    hdrs = ["lasting_fault.h"],
    deps = ["@deps//:absl"],
)

cc_library(
    name = "library_limits",
    hdrs = ["library_limits.h"],
    deps = [
        ":accelerator",
        "//runtime/devices/work:library_plans",
    ],
)

cc_library(
    name = "measure_peaks",
    srcs = ["measure_peaks.cc"],
    hdrs = ["measure_peaks.h"],
    implementation_deps = [
        "//runtime/core:status_macros",
        "//runtime/devices/work",
    ],
    deps = [":accelerator"],
)

cc_test(
    name = "measure_peaks_test",
    size = "small",
    srcs = ["measure_peaks_test.cc"],
    deps = [
        ":measure_peaks",
        "//runtime/devices/simulated",
        "@deps//:gtest_main",
    ],
)
