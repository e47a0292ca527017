load("//tools/rules:cc.bzl", "cc_library")

cc_library(
    name = "index",
    srcs = ["index.cc"],
    hdrs = ["index.h"],
)

cc_library(
    name = "code_writer",
    srcs = ["code_writer.cc"],
    hdrs = ["code_writer.h"],
    deps = [":index"],
)

cc_library(
    name = "arithmetic",
    srcs = [
        "arithmetic.cc",
        "prelude.cc",
    ],
    hdrs = [
        "arithmetic.h",
        "prelude.h",
    ],
    deps = ["//runtime/devices/gpu/program"],
)

cc_library(
    name = "value_printer",
    srcs = [
        "layout_values.cc",
        "layout_values.h",
        "value_printer.cc",
        "window_taps.cc",
        "window_values.cc",
    ],
    hdrs = [
        "value_printer.h",
        "window_taps.h",
        "window_values.h",
    ],
    deps = [
        ":arithmetic",
        ":code_writer",
    ],
)

cc_library(
    name = "kernel_body",
    srcs = ["kernel_body.cc"],
    hdrs = ["kernel_body.h"],
    deps = ["//runtime/devices/gpu/program:schedule"],
)

cc_library(
    name = "map_kernel",
    srcs = [
        "map_kernel.cc",
        "map_tile.cc",
        "map_tile.h",
    ],
    hdrs = ["map_kernel.h"],
    deps = [
        ":kernel_body",
        ":value_printer",
        "//runtime/core:status_macros",
    ],
)

cc_library(
    name = "reduction_kernels",
    srcs = [
        "column_kernels.cc",
        "column_walk.cc",
        "column_walk.h",
        "reduction.cc",
        "row_kernel.cc",
    ],
    hdrs = [
        "column_kernels.h",
        "reduction.h",
        "row_kernel.h",
    ],
    deps = [
        ":kernel_body",
        ":value_printer",
        "//runtime/core:status_macros",
    ],
)

cc_library(
    name = "scan_shape",
    srcs = ["scan_shape.cc"],
    hdrs = ["scan_shape.h"],
    visibility = ["//runtime:__subpackages__"],
    deps = [":kernel_body"],
)

cc_library(
    name = "scan_kernel",
    srcs = [
        "scan_kernel.cc",
        "scan_matmul.cc",
        "scan_matmul.h",
    ],
    hdrs = ["scan_kernel.h"],
    deps = [
        ":scan_shape",
        ":value_printer",
        "//runtime/core:status_macros",
    ],
)

cc_library(
    name = "generate",
    srcs = [
        "generate.cc",
        "in_place.cc",
    ],
    hdrs = ["generate.h"],
    visibility = [
        "//runtime:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        ":map_kernel",
        ":reduction_kernels",
        ":scan_kernel",
        "//runtime/devices/gpu/program:schedule",
        "//runtime/devices/work:kernel_source",
    ],
)
