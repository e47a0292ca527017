load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:private"])

cc_library(
    name = "nn",
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":batch_norm_gradient_ops",
        ":batch_norm_ops",
        ":conv_gradient_ops",
        ":conv_ops",
        ":ctc_decoder_op",
        ":ctc_ops",
        ":derived_conv_ops",
        ":dilation_op",
        ":fractional_pool_ops",
        ":global_norm_op",
        ":gru_op",
        ":l2_loss_op",
        ":lrn_ops",
        ":lstm_ops",
        ":matmul_ops",
        ":patches_op",
        ":pool_argmax_ops",
        ":pool_gradient_ops",
        ":pool_ops",
        ":recurrent_gradient_ops",
        ":window_gradient_ops",
    ],
)

cc_library(
    name = "shape_cache",
    hdrs = ["shape_cache.h"],
    visibility = ["//runtime/kernels:__subpackages__"],
    deps = ["//runtime/core:status_macros"],
)

# Kernels here run AddV2 and Transpose by name.
cc_library(
    name = "precision",
    hdrs = ["precision.h"],
    deps = [
        "//runtime/kernels/array",
        "//runtime/kernels/math",
        "//runtime/kernels/math:conversion",
        "//runtime/ops:compute_type",
        "//runtime/ops:evaluate",
    ],
)

cc_library(
    name = "window",
    srcs = ["window.cc"],
    hdrs = ["window.h"],
    visibility = ["//runtime:__subpackages__"],
    deps = ["//runtime/graph:attrs"],
)

cc_library(
    name = "gemm",
    srcs = ["gemm.cc"],
    hdrs = ["gemm.h"],
    deps = [
        "//runtime/core:dtype",
        "//runtime/devices/cpu:blas",
        "//runtime/kernels/math:element",
    ],
)

cc_library(
    name = "cpu_epilogue",
    srcs = ["cpu_epilogue.cc"],
    hdrs = ["cpu_epilogue.h"],
    deps = [
        ":precision",
        "//runtime/kernels/math:element_function",
        "//runtime/kernels/tiled:convolution_job",
        "//runtime/ops:contraction",
    ],
)

cc_library(
    name = "contraction",
    srcs = ["contraction.cc"],
    hdrs = ["contraction.h"],
    deps = [
        ":cpu_epilogue",
        ":precision",
        ":shape_cache",
        "//runtime/devices/cpu:instruction_set",
        "//runtime/devices/cpu:onednn",
        "//runtime/kernels/tiled:tiled_convolution",
        "//runtime/ops:contraction",
    ],
)

cc_library(
    name = "conv_ops",
    srcs = ["conv_ops.cc"],
    deps = [
        ":contraction",
        ":convolution",
        ":convolution_loops",
        ":gemm",
        ":window",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "lstm_ops",
    srcs = ["lstm_ops.cc"],
    deps = [
        ":gate_matmul",
        ":matmul_ops",
        ":precision",
        "//runtime/kernels/array:operands",
        "//runtime/kernels/math:float_loops",
    ],
    alwayslink = True,
)

cc_library(
    name = "matmul_ops",
    srcs = ["matmul_ops.cc"],
    deps = [
        ":contraction",
        ":gemm",
        "//runtime/kernels/tiled:thin_matmul",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "pool_ops",
    srcs = ["pool_ops.cc"],
    deps = [
        ":pooling",
        ":pooling_loops",
        ":pooling_primitives",
        ":precision",
        ":shape_cache",
        ":window",
        "//runtime/devices/cpu:onednn",
        "//runtime/kernels/tiled:channel_windows",
        "//runtime/ops:contraction_method",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "batch_norm_ops",
    srcs = ["batch_norm_ops.cc"],
    deps = [
        ":channel_layout",
        ":precision",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "batch_norm_gradient_ops",
    srcs = ["batch_norm_gradient_ops.cc"],
    deps = [
        ":channel_layout",
        ":gradient_shapes",
        ":precision",
    ],
    alwayslink = True,
)

cc_library(
    name = "channel_layout",
    hdrs = ["channel_layout.h"],
    deps = ["//runtime/ops:kernel"],
)

cc_library(
    name = "conv_gradient_ops",
    srcs = ["conv_gradient_ops.cc"],
    deps = [
        ":contraction",
        ":convolution",
        ":convolution_loops",
        ":gradient_shapes",
        "//runtime/kernels/tiled:depthwise_gradient",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "convolution",
    srcs = ["convolution.cc"],
    hdrs = ["convolution.h"],
    visibility = ["//runtime:__subpackages__"],
    deps = [":image_layout"],
)

cc_library(
    name = "convolution_loops",
    srcs = ["convolution_loops.cc"],
    hdrs = ["convolution_loops.h"],
    deps = [
        ":gemm",
        ":tap_runs",
        "//runtime/ops:evaluate",
    ],
)

cc_library(
    name = "ctc_decoder_op",
    srcs = ["ctc_decoder_op.cc"],
    deps = ["//runtime/ops:op"],
    alwayslink = True,
)

cc_library(
    name = "dilation_op",
    srcs = ["dilation_op.cc"],
    deps = [
        ":precision",
        ":tap_runs",
    ],
    alwayslink = True,
)

cc_library(
    name = "gate_matmul",
    srcs = ["gate_matmul.cc"],
    hdrs = ["gate_matmul.h"],
    deps = [
        "//runtime/ops:evaluate",
        "//runtime/ops:host_values",
    ],
)

cc_library(
    name = "global_norm_op",
    srcs = ["global_norm_op.cc"],
    deps = [
        ":channel_layout",
        ":precision",
    ],
    alwayslink = True,
)

cc_library(
    name = "gradient_shapes",
    hdrs = ["gradient_shapes.h"],
    visibility = ["//runtime:__subpackages__"],
    deps = ["//runtime/kernels/array:operands"],
)

cc_library(
    name = "gru_op",
    srcs = ["gru_op.cc"],
    deps = [
        ":gate_matmul",
        "//runtime/kernels/array:operands",
        "//runtime/kernels/math:float_loops",
    ],
    alwayslink = True,
)

cc_library(
    name = "image_layout",
    hdrs = ["image_layout.h"],
    deps = [
        ":window",
        "//runtime/devices/cpu:onednn",
    ],
)

cc_library(
    name = "l2_loss_op",
    srcs = ["l2_loss_op.cc"],
    deps = [":precision"],
    alwayslink = True,
)

cc_library(
    name = "lrn_ops",
    srcs = ["lrn_ops.cc"],
    deps = [
        ":gradient_shapes",
        ":precision",
    ],
    alwayslink = True,
)

cc_library(
    name = "patches_op",
    srcs = ["patches_op.cc"],
    deps = [
        ":tap_runs",
        "//runtime/kernels/array:operands",
        "//runtime/kernels/array:strided_copy",
    ],
    alwayslink = True,
)

cc_library(
    name = "pool_argmax_ops",
    srcs = ["pool_argmax_ops.cc"],
    deps = [
        ":gradient_shapes",
        ":pooling",
        ":pooling_loops",
        ":precision",
    ],
    alwayslink = True,
)

cc_library(
    name = "pool_gradient_ops",
    srcs = ["pool_gradient_ops.cc"],
    deps = [
        ":gradient_shapes",
        ":pooling",
        ":pooling_loops",
        ":pooling_primitives",
        ":precision",
    ],
    alwayslink = True,
)

cc_library(
    name = "pooling",
    srcs = ["pooling.cc"],
    hdrs = ["pooling.h"],
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":window",
        "//runtime/kernels/array:operands",
    ],
)

cc_library(
    name = "pooling_loops",
    srcs = ["pooling_loops.cc"],
    hdrs = ["pooling_loops.h"],
    deps = [":tap_runs"],
)

cc_library(
    name = "pooling_primitives",
    srcs = ["pooling_primitives.cc"],
    hdrs = ["pooling_primitives.h"],
    deps = [
        ":image_layout",
        ":shape_cache",
        "//runtime/ops:kernel",
    ],
)

cc_library(
    name = "tap_runs",
    srcs = ["tap_runs.cc"],
    hdrs = ["tap_runs.h"],
    visibility = ["//runtime/kernels:__subpackages__"],
    deps = [
        ":window",
        "//runtime/core:intra_op_pool",
    ],
)

cc_test(
    name = "nn_test",
    size = "small",
    srcs = [
        "batch_norm_ops_test.cc",
        "conv_ops_test.cc",
        "lstm_ops_test.cc",
        "matmul_ops_test.cc",
        "pool_ops_test.cc",
    ],
    deps = [
        ":lstm_ops",
        ":nn",
        "//runtime/ops:op_testing",
    ],
)

cc_library(
    name = "ctc_ops",
    srcs = ["ctc_ops.cc"],
    deps = [
        "//runtime/kernels/sparse:sparse_tensor",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "recurrent_gradient_ops",
    srcs = ["recurrent_gradient_ops.cc"],
    deps = [
        "//runtime/ops:composition",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "window_gradient_ops",
    srcs = ["window_gradient_ops.cc"],
    deps = [
        ":tap_runs",
        "//runtime/ops:composition",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "derived_conv_ops",
    srcs = ["derived_conv_ops.cc"],
    deps = [
        "//runtime/ops:composition",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "fractional_pool_ops",
    srcs = ["fractional_pool_ops.cc"],
    deps = [
        "//runtime/kernels/random:draws",
        "//runtime/kernels/random:source",
        "//runtime/ops:composition",
        "//runtime/ops:op",
        "@deps//:absl",
    ],
    alwayslink = True,
)
