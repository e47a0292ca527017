package(default_visibility = ["//visibility:private"])

cc_library(
    name = "nn",
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":batch_norm_ops",
        ":conv_ops",
        ":matmul_ops",
        ":pool_ops",
    ],
)

cc_library(
    name = "shape_cache",
    hdrs = ["shape_cache.h"],
    visibility = ["//runtime/kernels:__subpackages__"],
    deps = ["//runtime/core:status_macros"],
)

# Kernels here run Cast, AddV2, the activations and Transpose by name.
cc_library(
    name = "precision",
    hdrs = ["precision.h"],
    deps = [
        "//runtime/kernels/array",
        "//runtime/kernels/math",
        "//runtime/ops:evaluate",
    ],
)

cc_library(
    name = "window",
    srcs = ["window.cc"],
    hdrs = ["window.h"],
    deps = ["//runtime/graph:attrs"],
)

cc_library(
    name = "gemm",
    srcs = ["gemm.cc"],
    hdrs = ["gemm.h"],
    deps = [
        "//runtime/core:dtype",
        "@deps//:eigen",
    ],
)

cc_library(
    name = "contraction",
    srcs = ["contraction.cc"],
    hdrs = ["contraction.h"],
    deps = [
        ":precision",
        ":shape_cache",
        "//runtime/devices/cpu:onednn",
    ],
)

cc_library(
    name = "conv_ops",
    srcs = ["conv_ops.cc"],
    deps = [
        ":contraction",
        ":gemm",
        ":window",
    ],
    alwayslink = True,
)

cc_library(
    name = "lstm_ops",
    srcs = ["lstm_ops.cc"],
    copts = ["-O3"],
    deps = [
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
    ],
    alwayslink = True,
)

cc_library(
    name = "pool_ops",
    srcs = ["pool_ops.cc"],
    deps = [
        ":precision",
        ":shape_cache",
        ":window",
        "//runtime/devices/cpu:onednn",
    ],
    alwayslink = True,
)

cc_library(
    name = "batch_norm_ops",
    srcs = ["batch_norm_ops.cc"],
    copts = ["-O3"],
    deps = [":precision"],
    alwayslink = True,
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
