load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:private"])

cc_library(
    name = "image",
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":box_ops",
        ":colour_ops",
        ":combined_suppression_op",
        ":crop_gradient_ops",
        ":decode_ops",
        ":encode_ops",
        ":glimpse_ops",
        ":projective_ops",
        ":resample_ops",
        ":resize_ops",
        ":suppression_ops",
    ],
)

cc_library(
    name = "sampling",
    srcs = ["sampling.cc"],
    hdrs = ["sampling.h"],
    deps = [
        "//runtime/kernels/math:conversion",
        "//runtime/kernels/math:float_loops",
        "//runtime/ops:kernel",
        "@deps//:highway",
    ],
)

cc_library(
    name = "jpeg_decoder",
    srcs = ["jpeg_decoder.cc"],
    hdrs = ["jpeg_decoder.h"],
    deps = [
        "//runtime/core:status_macros",
        "//runtime/core:tensor",
        "@deps//:jpeg",
    ],
)

cc_library(
    name = "resize_ops",
    srcs = ["resize_ops.cc"],
    deps = [
        ":resize_grid",
        ":sampling",
        "//runtime/kernels/array:operands",
        "//runtime/kernels/math:conversion",
    ],
    alwayslink = True,
)

cc_library(
    name = "suppression_ops",
    srcs = ["suppression_ops.cc"],
    deps = [
        "//runtime/kernels/array:operands",
        "//runtime/kernels/math:conversion",
    ],
    alwayslink = True,
)

cc_library(
    name = "axis_weights",
    srcs = ["axis_weights.cc"],
    hdrs = ["axis_weights.h"],
    deps = [
        ":resize_grid",
        "//runtime/kernels/list:charged_vector",
        "//runtime/kernels/math:axis_view",
    ],
)

cc_library(
    name = "colour_ops",
    srcs = ["colour_ops.cc"],
    deps = [
        "//runtime/kernels/array:operands",
        "//runtime/kernels/math:halves",
        "//runtime/ops:composition",
        "//runtime/ops:evaluate",
    ],
    alwayslink = True,
)

cc_library(
    name = "decode_ops",
    srcs = ["decode_ops.cc"],
    deps = [
        ":bmp_decoder",
        ":gif_decoder",
        ":jpeg_decoder",
        ":png_decoder",
        "//runtime/kernels/array:operands",
        "//runtime/ops:composition",
    ],
    alwayslink = True,
)

cc_library(
    name = "png_decoder",
    srcs = ["png_decoder.cc"],
    hdrs = ["png_decoder.h"],
    deps = [
        "//runtime/core:tensor",
        "@deps//:png",
    ],
)

cc_library(
    name = "projective_ops",
    srcs = ["projective_ops.cc"],
    deps = [":resize_grid"],
    alwayslink = True,
)

cc_library(
    name = "resample_ops",
    srcs = ["resample_ops.cc"],
    deps = [":axis_weights"],
    alwayslink = True,
)

cc_library(
    name = "resize_grid",
    hdrs = ["resize_grid.h"],
    visibility = ["//runtime/kernels/gpu:__pkg__"],
    deps = [
        ":sampling",
        "//runtime/kernels/array:operands",
    ],
)

cc_test(
    name = "image_test",
    size = "small",
    srcs = ["image_test.cc"],
    deps = [
        ":image",
        ":jpeg_decoder",
        "//runtime/core:allocator",
        "//runtime/ops:op_testing",
        "@deps//:jpeg",
    ],
)

cc_library(
    name = "image_encoder",
    srcs = ["image_encoder.cc"],
    hdrs = ["image_encoder.h"],
    visibility = ["//runtime:__subpackages__"],
    deps = [
        "//runtime/core:tensor",
        "@deps//:jpeg",
        "@deps//:png",
    ],
)

cc_library(
    name = "encode_ops",
    srcs = ["encode_ops.cc"],
    deps = [
        ":image_encoder",
        "//runtime/ops:host_values",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "gif_decoder",
    srcs = ["gif_decoder.cc"],
    hdrs = ["gif_decoder.h"],
    deps = [
        "//runtime/core:tensor",
        "@deps//:gif",
    ],
)

cc_library(
    name = "bmp_decoder",
    srcs = ["bmp_decoder.cc"],
    hdrs = ["bmp_decoder.h"],
    deps = [
        "//runtime/core:tensor",
    ],
)

cc_library(
    name = "combined_suppression_op",
    srcs = ["combined_suppression_op.cc"],
    deps = [
        "//runtime/ops:composition",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "crop_gradient_ops",
    srcs = ["crop_gradient_ops.cc"],
    deps = [
        "//runtime/ops:composition",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "box_ops",
    srcs = ["box_ops.cc"],
    deps = [
        "//runtime/ops:composition",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "glimpse_ops",
    srcs = ["glimpse_ops.cc"],
    deps = [
        "//runtime/ops:composition",
        "//runtime/ops:op",
        "@deps//:absl",
    ],
    alwayslink = True,
)
