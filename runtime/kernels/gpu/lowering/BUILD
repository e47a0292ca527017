load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//runtime:__subpackages__"])

# Depending on this registers every rule.
cc_library(
    name = "lowering",
    deps = [
        ":batch_norm_rules",
        ":complex_rules",
        ":elementwise_rules",
        ":fold_rules",
        ":index_rules",
        ":matmul_rules",
        ":random_rules",
        ":resize_rules",
        ":row_rules",
        ":rule",
        ":variable_rules",
        ":window_rules",
    ],
)

cc_library(
    name = "rule",
    srcs = ["rule.cc"],
    hdrs = ["rule.h"],
    deps = [
        "//runtime/devices/gpu:gpu_settings",
        "//runtime/devices/gpu/program:builder",
        "//runtime/ops:op",
    ],
)

cc_library(
    name = "symbolic",
    srcs = ["symbolic.cc"],
    hdrs = ["symbolic.h"],
    deps = [
        ":rule",
        "//runtime/kernels/state:variable_op",
        "//runtime/ops/portable:gpu_types",
    ],
)

cc_library(
    name = "elementwise_rules",
    srcs = ["elementwise_rules.cc"],
    deps = [
        ":symbolic",
        "//runtime/kernels/gpu:fused_steps",
    ],
    alwayslink = True,
)

cc_library(
    name = "fold_rules",
    srcs = ["fold_rules.cc"],
    deps = [
        ":symbolic",
        "//runtime/kernels/gpu:axis_jobs",
        "//runtime/kernels/math:reduce",
    ],
    alwayslink = True,
)

cc_library(
    name = "row_rules",
    srcs = ["row_rules.cc"],
    deps = [
        ":symbolic",
    ],
    alwayslink = True,
)

cc_library(
    name = "batch_norm_rules",
    srcs = ["batch_norm_rules.cc"],
    deps = [
        ":symbolic",
    ],
    alwayslink = True,
)

cc_library(
    name = "epilogue",
    srcs = ["epilogue.cc"],
    hdrs = ["epilogue.h"],
    deps = [
        ":symbolic",
        "//runtime/kernels/gpu:fused_steps",
    ],
)

cc_library(
    name = "matmul_rules",
    srcs = ["matmul_rules.cc"],
    deps = [
        ":epilogue",
        "//runtime/ops:contraction",
        "//runtime/ops:einsum_equation",
    ],
    alwayslink = True,
)

cc_library(
    name = "window_rules",
    srcs = ["window_rules.cc"],
    deps = [
        ":epilogue",
        "//runtime/kernels/nn:convolution",
        "//runtime/kernels/nn:gradient_shapes",
        "//runtime/kernels/nn:pooling",
    ],
    alwayslink = True,
)

cc_library(
    name = "index_rules",
    srcs = ["index_rules.cc"],
    deps = [
        ":symbolic",
        "//runtime/kernels/gpu:scatter_jobs",
    ],
    alwayslink = True,
)

cc_library(
    name = "variable_rules",
    srcs = ["variable_rules.cc"],
    deps = [
        ":symbolic",
        "//runtime/ops/portable:update_rules",
    ],
    alwayslink = True,
)

cc_library(
    name = "random_rules",
    srcs = ["random_rules.cc"],
    deps = [
        ":symbolic",
        "//runtime/kernels/random:source",
        "//runtime/ops/portable:distributions",
    ],
    alwayslink = True,
)

cc_library(
    name = "resize_rules",
    srcs = ["resize_rules.cc"],
    deps = [
        ":symbolic",
        "//runtime/kernels/gpu:resize_tables",
    ],
    alwayslink = True,
)

cc_library(
    name = "complex_rules",
    srcs = ["complex_rules.cc"],
    deps = [
        ":symbolic",
        "//runtime/kernels/gpu:complex_jobs",
    ],
    alwayslink = True,
)
