load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//runtime/kernels:__subpackages__"])

cc_library(
    name = "tile_loops",
    srcs = [
        "input_loops.cc",
        "matmul_loops.cc",
        "window_loops.cc",
        "winograd_loops.cc",
    ],
    hdrs = ["tile_loops.h"],
    textual_hdrs = ["tile_vectors-inl.h"],
    deps = [
        "//runtime/kernels/math:float_loops",
        "@deps//:absl",
        "@deps//:highway",
    ],
)

cc_library(
    name = "panels",
    srcs = ["panels.cc"],
    hdrs = [
        "panels.h",
        "task_lists.h",
    ],
    deps = [
        ":tile_loops",
        "//runtime/kernels/array:strided_copy",
        "//runtime/ops:kernel",
    ],
)

cc_library(
    name = "convolution_job",
    hdrs = ["convolution_job.h"],
    deps = [
        ":tile_loops",
        "//runtime/kernels/math:element_function",
        "//runtime/kernels/math:loops",
        "//runtime/kernels/nn:window",
        "//runtime/ops:kernel",
    ],
)

cc_library(
    name = "direct_convolution",
    srcs = ["direct_convolution.cc"],
    hdrs = ["direct_convolution.h"],
    deps = [
        ":convolution_job",
        ":panels",
        "//runtime/ops:contraction",
    ],
)

cc_library(
    name = "winograd",
    srcs = [
        "winograd.cc",
        "winograd_guard.cc",
    ],
    hdrs = [
        "squares.h",
        "winograd.h",
        "winograd_guard.h",
    ],
    deps = [
        ":convolution_job",
        ":panels",
    ],
)

cc_library(
    name = "channel_windows",
    srcs = ["channel_windows.cc"],
    hdrs = ["channel_windows.h"],
    deps = [
        ":convolution_job",
        ":panels",
    ],
)

cc_library(
    name = "tiled_convolution",
    srcs = ["tiled_convolution.cc"],
    hdrs = ["tiled_convolution.h"],
    deps = [
        ":channel_windows",
        ":direct_convolution",
        ":winograd",
        "//runtime/ops:shared_weights",
    ],
)

cc_library(
    name = "attention_op",
    srcs = ["attention_op.cc"],
    deps = [
        ":convolution_job",
        ":panels",
        "//runtime/kernels/math:float_loops",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_test(
    name = "tiled_convolution_test",
    srcs = ["tiled_convolution_test.cc"],
    deps = [
        ":tiled_convolution",
        "//runtime/kernels/math",
        "//runtime/ops:op_testing",
        "@deps//:highway",
    ],
)

cc_library(
    name = "tiled_benchmark",
    testonly = True,
    srcs = ["tiled_benchmark.cc"],
    visibility = ["//runtime/kernels:__pkg__"],
    deps = [
        "//runtime/ops:contraction_method",
        "//runtime/ops:op_benchmark",
    ],
    alwayslink = True,
)

cc_library(
    name = "thin_matmul",
    srcs = ["thin_matmul.cc"],
    hdrs = ["thin_matmul.h"],
    deps = [
        ":convolution_job",
        ":panels",
        "//runtime/ops:kernel",
    ],
)

cc_library(
    name = "depthwise_gradient",
    srcs = ["depthwise_gradient.cc"],
    hdrs = ["depthwise_gradient.h"],
    deps = [
        ":convolution_job",
        ":panels",
        "//runtime/kernels/nn:tap_runs",
        "//runtime/kernels/nn:window",
        "//runtime/ops:kernel",
    ],
)
