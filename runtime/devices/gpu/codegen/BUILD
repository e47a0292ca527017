load("//tools/rules:cc.bzl", "UNOPTIMISED", "cc_library", "cc_test")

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

cc_library(
    name = "kernel_testing",
    testonly = True,
    srcs = [
        "kernel_testing.cc",
        "test_program.cc",
    ],
    hdrs = [
        "kernel_testing.h",
        "test_program.h",
    ],
    copts = UNOPTIMISED,
    deps = [
        ":generate",
        "//runtime/devices/cuda:nvrtc_compiler",
        "//runtime/devices/gpu/commands:program_runner",
        "//runtime/devices/gpu/fusion:schedule_program",
        "//runtime/devices/gpu/libraries:flush_denormals",
        "//runtime/devices/gpu/program:builder",
    ],
)

cc_test(
    name = "codegen_test",
    srcs = [
        "arithmetic_test.cc",
        "index_test.cc",
        "map_kernel_test.cc",
        "network_kernels_test.cc",
        "reduction_test.cc",
        "scan_kernel_test.cc",
        "wide_index_test.cc",
        "window_test.cc",
    ],
    deps = [
        ":kernel_testing",
        ":scan_shape",
        "//runtime/devices/simulated:host_module",
    ],
)

cc_test(
    name = "random_programs_test",
    srcs = [
        "random_program.cc",
        "random_program.h",
        "random_programs_test.cc",
    ],
    deps = [":kernel_testing"],
)
