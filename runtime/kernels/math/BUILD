package(default_visibility = ["//runtime:__subpackages__"])

COPTS = [
    # Plain loops are vectorised too, conditions included.
    "-ftree-vectorize",
    "-fno-trapping-math",
    # Only an explicit MulAdd is fused; some error terms depend on that.
    "-ffp-contract=off",
]

cc_library(
    name = "math",
    deps = [
        ":activation_ops",
        ":add_ops",
        ":arg_ops",
        ":arithmetic_ops",
        ":cast_op",
        ":clip_op",
        ":compare_ops",
        ":cumsum_op",
        ":division_ops",
        ":fused_elementwise_op",
        ":range_op",
        ":reduction_ops",
        ":select_ops",
        ":softmax_ops",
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
    deps = ["//runtime/core:dtype"],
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
        "float_binary_loops.cc",
        "float_row_loops.cc",
        "float_unary_loops.cc",
    ],
    hdrs = [
        "float_loops.h",
        "simd_targets.h",
    ],
    copts = COPTS,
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
    copts = COPTS,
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
    copts = COPTS,
    deps = [
        ":conversion",
        "//runtime/ops:kernel",
    ],
)

cc_library(
    name = "broadcast",
    srcs = ["broadcast.cc"],
    hdrs = ["broadcast.h"],
    copts = COPTS,
    deps = [
        ":loops",
        "//runtime/core:intra_op_pool",
        "//runtime/core:tensor",
    ],
)

cc_library(
    name = "elementwise",
    srcs = ["elementwise.cc"],
    hdrs = ["elementwise.h"],
    copts = COPTS,
    deps = [
        ":broadcast",
        ":element",
        ":float_loops",
        ":halves",
        "//runtime/ops:op",
    ],
)

cc_library(
    name = "reduce",
    srcs = ["reduce.cc"],
    hdrs = ["reduce.h"],
    copts = COPTS,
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
    copts = COPTS,
    deps = [":elementwise"],
    alwayslink = True,
)

cc_library(
    name = "add_ops",
    srcs = ["add_ops.cc"],
    copts = COPTS,
    deps = [":elementwise"],
    alwayslink = True,
)

cc_library(
    name = "arg_ops",
    srcs = ["arg_ops.cc"],
    copts = COPTS,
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
    copts = COPTS,
    deps = [":elementwise"],
    alwayslink = True,
)

cc_library(
    name = "cast_op",
    srcs = ["cast_op.cc"],
    copts = COPTS,
    deps = [
        ":conversion",
        ":halves",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "clip_op",
    srcs = ["clip_op.cc"],
    copts = COPTS,
    deps = [":elementwise"],
    alwayslink = True,
)

cc_library(
    name = "compare_ops",
    srcs = ["compare_ops.cc"],
    copts = COPTS,
    deps = [":elementwise"],
    alwayslink = True,
)

cc_library(
    name = "complex_ops",
    srcs = ["complex_ops.cc"],
    copts = COPTS,
    deps = [":elementwise"],
    alwayslink = True,
)

cc_library(
    name = "cumsum_op",
    srcs = ["cumsum_op.cc"],
    copts = COPTS,
    deps = [
        ":axis_view",
        ":element",
        ":halves",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "division_ops",
    srcs = ["division_ops.cc"],
    copts = COPTS,
    deps = [":elementwise"],
    alwayslink = True,
)

cc_library(
    name = "range_op",
    srcs = ["range_op.cc"],
    copts = COPTS,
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
    copts = COPTS,
    deps = [
        ":conversion",
        ":element",
        ":float_loops",
        ":halves",
        ":reduce",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "select_ops",
    srcs = ["select_ops.cc"],
    copts = COPTS,
    deps = [
        ":broadcast",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "softmax_ops",
    srcs = ["softmax_ops.cc"],
    copts = COPTS,
    deps = [
        ":float_loops",
        ":halves",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "transcendental_ops",
    srcs = ["transcendental_ops.cc"],
    copts = COPTS,
    deps = [":elementwise"],
    alwayslink = True,
)

cc_library(
    name = "unary_ops",
    srcs = ["unary_ops.cc"],
    copts = COPTS,
    deps = [":elementwise"],
    alwayslink = True,
)

cc_test(
    name = "math_test",
    size = "small",
    srcs = [
        "axis_ops_test.cc",
        "broadcast_test.cc",
        "elementwise_ops_test.cc",
        "float_loops_test.cc",
        "test_tensors.h",
    ],
    deps = [
        ":complex_ops",
        ":float_loops",
        ":math",
        "//runtime/core:dtype",
        "//runtime/ops:op_testing",
        "@deps//:highway",
    ],
)

cc_library(
    name = "fused_elementwise_op",
    srcs = ["fused_elementwise_op.cc"],
    deps = [":float_loops", "//runtime/graph:node_error", "//runtime/ops:op"],
    alwayslink = True,
)
