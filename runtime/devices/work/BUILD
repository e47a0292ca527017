load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//runtime:__subpackages__"])

cc_library(
    name = "library_calls",
    hdrs = ["library_calls.h"],
    deps = ["//runtime/core:dtype"],
)

cc_library(
    name = "device_array",
    hdrs = ["device_array.h"],
    deps = [
        "//runtime/core:dtype",
        "//runtime/core:portable",
        "//runtime/ops/portable:gpu_types",
    ],
)

cc_library(
    name = "kernel_source",
    hdrs = ["kernel_source.h"],
)

cc_library(
    name = "library_plans",
    hdrs = ["library_plans.h"],
    deps = [":library_calls"],
)

# The plug-in takes only headers from here.
cc_library(
    name = "work",
    hdrs = [
        "check_jobs.h",
        "fft_input_job.h",
        "fold_jobs.h",
        "layout_jobs.h",
        "loop_jobs.h",
        "map_jobs.h",
        "row_jobs.h",
        "scalar_ops.h",
        "training_jobs.h",
        "window_jobs.h",
        "work.h",
    ],
    deps = [
        ":device_array",
        ":library_calls",
        "//runtime/ops/portable:distributions",
        "//runtime/ops/portable:scalar_arithmetic",
        "//runtime/ops/portable:update_rules",
    ],
)
