package(default_visibility = ["//visibility:private"])

COPTS = [
    "-ftree-vectorize",
    # Rounding decides which pixel is read and which box is kept.
    "-ffp-contract=off",
]

cc_library(
    name = "image",
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":decode_jpeg_op",
        ":resize_ops",
        ":suppression_ops",
    ],
)

cc_library(
    name = "sampling",
    srcs = ["sampling.cc"],
    hdrs = ["sampling.h"],
    copts = COPTS,
    deps = [
        "//runtime/kernels/math:conversion",
        "//runtime/ops:kernel",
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
    name = "decode_jpeg_op",
    srcs = ["decode_jpeg_op.cc"],
    deps = [
        ":jpeg_decoder",
        "//runtime/kernels/array:operands",
    ],
    alwayslink = True,
)

cc_library(
    name = "resize_ops",
    srcs = ["resize_ops.cc"],
    copts = COPTS,
    deps = [
        ":sampling",
        "//runtime/kernels/array:operands",
        "//runtime/kernels/math:conversion",
    ],
    alwayslink = True,
)

cc_library(
    name = "suppression_ops",
    srcs = ["suppression_ops.cc"],
    copts = COPTS,
    deps = [
        "//runtime/kernels/array:operands",
        "//runtime/kernels/math:conversion",
    ],
    alwayslink = True,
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
