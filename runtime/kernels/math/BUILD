load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//runtime:__subpackages__"])

cc_library(
    name = "math",
    deps = [
        ":activation_ops",
        ":add_ops",
        ":arg_ops",
        ":arithmetic_ops",
        ":bias_gradient_op",
        ":bitwise_ops",
        ":cast_op",
        ":clip_op",
        ":compare_ops",
        ":complex_ops",
        ":cross_entropy_ops",
        ":cross_op",
        ":fake_quant_ops",
        ":fused_elementwise_op",
        ":integral_ops",
        ":layer_norm_op",
        ":lin_space_op",
        ":precision_ops",
        ":quantised_type_ops",
        ":quantize_ops",
        ":range_op",
        ":reduction_ops",
        ":scan_ops",
        ":select_ops",
        ":small_program_op",
        ":softmax_ops",
        ":special_ops",
        ":transcendental_ops",
        ":unary_ops",
    ],
)

# What the families share.

cc_library(
    name = "loops",
    hdrs = ["loops.h"],
)

cc_library(
    name = "element",
    hdrs = ["element.h"],
    deps = [
        "//runtime/core:dtype",
        "//runtime/ops/portable:element_arithmetic",
    ],
)

cc_library(
    name = "axis_view",
    hdrs = ["axis_view.h"],
    deps = [
        "//runtime/core:intra_op_pool",
        "//runtime/core:shape",
    ],
)

cc_library(
    name = "float_loops",
    srcs = [
        "float_loops.cc",
        "float_row_loops.cc",
    ],
    hdrs = [
        "float_loops.h",
        "simd_targets.h",
    ],
    textual_hdrs = ["float_functions-inl.h"],
    deps = [
        ":loops",
        "@deps//:highway",
    ],
)

cc_library(
    name = "conversion",
    srcs = ["conversion.cc"],
    hdrs = ["conversion.h"],
    deps = [
        ":element",
        ":float_loops",
        ":loops",
        "//runtime/ops:kernel",
    ],
)

cc_library(
    name = "halves",
    srcs = ["halves.cc"],
    hdrs = ["halves.h"],
    deps = [
        ":conversion",
        "//runtime/ops:kernel",
    ],
)

cc_library(
    name = "element_function",
    srcs = ["element_function.cc"],
    hdrs = ["element_function.h"],
    deps = [
        ":float_loops",
        ":loops",
        "//runtime/core:allocator",
        "//runtime/ops:scalar_expression",
    ],
)

cc_library(
    name = "broadcast",
    srcs = ["broadcast.cc"],
    hdrs = ["broadcast.h"],
    deps = [
        ":element_function",
        "//runtime/core:intra_op_pool",
        "//runtime/core:tensor",
    ],
)

cc_library(
    name = "elementwise",
    srcs = ["elementwise.cc"],
    hdrs = ["elementwise.h"],
    deps = [
        ":broadcast",
        ":element",
        ":element_function",
        ":halves",
        ":loops",
        "//runtime/ops:op_traits",
    ],
)

cc_library(
    name = "expression_op",
    hdrs = ["expression_op.h"],
    textual_hdrs = ["float_program-inl.h"],
    deps = [
        ":elementwise",
        ":float_loops",
        "//runtime/ops:formula",
        "//runtime/ops/portable:scalar_arithmetic",
    ],
)

cc_library(
    name = "reduce",
    srcs = ["reduce.cc"],
    hdrs = ["reduce.h"],
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":axis_view",
        ":loops",
        "//runtime/ops:kernel",
    ],
)

# The families of ops.

cc_library(
    name = "activation_ops",
    srcs = ["activation_ops.cc"],
    deps = [":expression_op"],
    alwayslink = True,
)

cc_library(
    name = "add_ops",
    srcs = ["add_ops.cc"],
    deps = [
        ":expression_op",
        "//runtime/kernels/list:variant",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "arg_ops",
    srcs = ["arg_ops.cc"],
    deps = [
        ":axis_view",
        ":conversion",
        ":element",
        ":halves",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "arithmetic_ops",
    srcs = ["arithmetic_ops.cc"],
    deps = [":expression_op"],
    alwayslink = True,
)

cc_library(
    name = "cast_op",
    srcs = ["cast_op.cc"],
    deps = [
        ":conversion",
        ":halves",
        "//runtime/ops:op",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "clip_op",
    srcs = ["clip_op.cc"],
    deps = [":expression_op"],
    alwayslink = True,
)

cc_library(
    name = "compare_ops",
    srcs = ["compare_ops.cc"],
    deps = [":expression_op"],
    alwayslink = True,
)

cc_library(
    name = "complex_ops",
    srcs = ["complex_ops.cc"],
    deps = [":elementwise"],
    alwayslink = True,
)

cc_library(
    name = "range_op",
    srcs = ["range_op.cc"],
    deps = [
        ":element",
        ":halves",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "reduction_ops",
    srcs = ["reduction_ops.cc"],
    deps = [
        ":conversion",
        ":element",
        ":float_loops",
        ":folds",
        ":halves",
        ":reduce",
        "//runtime/ops:op",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "select_ops",
    srcs = ["select_ops.cc"],
    deps = [
        ":broadcast",
        ":loops",
        "//runtime/ops:formula",
        "//runtime/ops:op",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "softmax_ops",
    srcs = ["softmax_ops.cc"],
    deps = [
        ":float_loops",
        ":halves",
        ":softmax_of_doubles",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "transcendental_ops",
    srcs = ["transcendental_ops.cc"],
    deps = [":expression_op"],
    alwayslink = True,
)

cc_library(
    name = "unary_ops",
    srcs = ["unary_ops.cc"],
    deps = [":expression_op"],
    alwayslink = True,
)

cc_library(
    name = "bias_gradient_op",
    srcs = ["bias_gradient_op.cc"],
    deps = [
        ":folds",
        ":halves",
        ":reduce",
        "//runtime/kernels/array:operands",
    ],
    alwayslink = True,
)

cc_library(
    name = "bitwise_ops",
    srcs = ["bitwise_ops.cc"],
    deps = [":elementwise"],
    alwayslink = True,
)

cc_library(
    name = "channel_runs",
    hdrs = ["channel_runs.h"],
    deps = [":axis_view"],
)

cc_library(
    name = "conjugate",
    hdrs = ["conjugate.h"],
)

cc_library(
    name = "cross_entropy_ops",
    srcs = ["cross_entropy_ops.cc"],
    deps = [
        ":conversion",
        ":softmax_of_doubles",
        "//runtime/kernels/array:operands",
    ],
    alwayslink = True,
)

cc_library(
    name = "cross_op",
    srcs = ["cross_op.cc"],
    deps = [
        ":halves",
        "//runtime/kernels/array:operands",
    ],
    alwayslink = True,
)

cc_library(
    name = "fake_quant_ops",
    srcs = ["fake_quant_ops.cc"],
    deps = [
        ":channel_runs",
        ":halves",
        ":loops",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "folds",
    hdrs = ["folds.h"],
    deps = [
        ":element",
        ":float_loops",
    ],
)

cc_library(
    name = "lin_space_op",
    srcs = ["lin_space_op.cc"],
    deps = [
        ":halves",
        "//runtime/kernels/array:operands",
    ],
    alwayslink = True,
)

cc_library(
    name = "precision_ops",
    srcs = ["precision_ops.cc"],
    deps = [
        ":elementwise",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "quantize_ops",
    srcs = ["quantize_ops.cc"],
    deps = [
        ":channel_runs",
        ":element",
        ":folds",
        ":halves",
        ":reduce",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "row_folds",
    srcs = ["row_folds.cc"],
    hdrs = ["row_folds.h"],
    deps = [
        ":element",
        "//runtime/core:tensor",
    ],
)

cc_library(
    name = "scan_ops",
    srcs = ["scan_ops.cc"],
    deps = [
        ":axis_view",
        ":folds",
        ":halves",
        ":loops",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "softmax_of_doubles",
    hdrs = ["softmax_of_doubles.h"],
)

cc_library(
    name = "special_ops",
    srcs = ["special_ops.cc"],
    deps = [
        ":elementwise",
        ":in_doubles",
    ],
    alwayslink = True,
)

cc_test(
    name = "math_test",
    size = "small",
    srcs = [
        "axis_ops_test.cc",
        "broadcast_test.cc",
        "elementwise_ops_test.cc",
        "expression_test.cc",
        "float_loops_test.cc",
        "test_tensors.h",
    ],
    deps = [
        ":complex_ops",
        ":element_function",
        ":float_loops",
        ":math",
        "//runtime/core:dtype",
        "//runtime/ops:formula",
        "//runtime/ops:op_testing",
        "@deps//:highway",
    ],
)

cc_library(
    name = "fused_elementwise_op",
    srcs = ["fused_elementwise_op.cc"],
    deps = [
        ":fused_loop",
        "//runtime/ops:fused_members",
    ],
    alwayslink = True,
)

cc_library(
    name = "layer_norm_op",
    srcs = ["layer_norm_op.cc"],
    deps = [
        ":float_loops",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "small_program_op",
    srcs = ["small_program_op.cc"],
    deps = [
        ":element_function",
        "//runtime/ops:fused_members",
    ],
    alwayslink = True,
)

cc_library(
    name = "math_benchmark",
    testonly = True,
    srcs = ["math_benchmark.cc"],
    visibility = ["//runtime/kernels:__pkg__"],
    deps = ["//runtime/ops:op_benchmark"],
    alwayslink = True,
)

cc_library(
    name = "quantised_type_ops",
    srcs = ["quantised_type_ops.cc"],
    deps = [
        "//runtime/ops:composition",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "integral_ops",
    srcs = ["integral_ops.cc"],
    deps = [
        ":elementwise",
        ":in_doubles",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "in_doubles",
    hdrs = ["in_doubles.h"],
    deps = [
        ":elementwise",
    ],
)

cc_library(
    name = "fused_loop",
    srcs = [
        "broadcast_reader.h",
        "fused_loop.cc",
    ],
    hdrs = ["fused_loop.h"],
    visibility = ["//runtime/kernels:__subpackages__"],
    deps = [
        ":element_function",
        "//runtime/graph:node_error",
        "//runtime/ops:fused_members",
    ],
)
