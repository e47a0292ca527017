load("@cuda//:toolkit.bzl", "NEEDS_CUDA")
load("//tools/rules:cc.bzl", "cc_library", "cc_test")
load("//tools/rules:relocatable.bzl", "RELOCATABLE")

package(default_visibility = ["//visibility:private"])

# Depending on this registers every GPU kernel.
cc_library(
    name = "gpu",
    visibility = [
        "//daemon:__subpackages__",
        "//runtime:__subpackages__",
    ],
    deps = [
        ":batch_norm_kernels",
        ":complex_kernels",
        ":convolution_kernels",
        ":elementwise_kernels",
        ":fold_kernels",
        ":index_kernels",
        ":matmul_kernels",
        ":pooling_kernels",
        ":random_kernels",
        ":resize_kernels",
        ":row_kernels",
        ":shared_kernels",
        ":variable_kernels",
    ],
)

cc_library(
    name = "batch_norm_kernels",
    srcs = ["batch_norm_kernels.cc"],
    deps = [
        ":bordered_images",
        ":gpu_call",
    ],
    alwayslink = True,
)

cc_library(
    name = "convolution_kernels",
    srcs = ["convolution_kernels.cc"],
    deps = [
        ":bordered_images",
        ":gpu_contraction",
        "//runtime/kernels/nn:convolution",
        "//runtime/kernels/nn:gradient_shapes",
    ],
    alwayslink = True,
)

cc_library(
    name = "elementwise_kernels",
    srcs = ["elementwise_kernels.cc"],
    deps = [
        ":fused_steps",
        ":gpu_call",
        "//runtime/ops:compute_type",
        "//runtime/ops:fused_members",
    ],
    alwayslink = True,
)

cc_library(
    name = "fold_kernels",
    srcs = ["fold_kernels.cc"],
    deps = [
        ":axis_jobs",
        ":gpu_call",
        "//runtime/ops:compute_type",
    ],
    alwayslink = True,
)

cc_library(
    name = "index_kernels",
    srcs = ["index_kernels.cc"],
    hdrs = ["index_kernels.h"],
    deps = [
        ":gpu_call",
        ":scatter_jobs",
    ],
    alwayslink = True,
)

cc_library(
    name = "pooling_kernels",
    srcs = ["pooling_kernels.cc"],
    deps = [
        ":bordered_images",
        ":index_kernels",
        "//runtime/kernels/nn:gradient_shapes",
        "//runtime/kernels/nn:pooling",
    ],
    alwayslink = True,
)

cc_library(
    name = "matmul_kernels",
    srcs = ["matmul_kernels.cc"],
    deps = [
        ":bordered_images",
        ":gpu_contraction",
        "//runtime/kernels/linalg:einsum_op",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "random_kernels",
    srcs = ["random_kernels.cc"],
    deps = [
        ":index_kernels",
        "//runtime/kernels/array:listed_shape",
        "//runtime/kernels/random:source",
    ],
    alwayslink = True,
)

cc_library(
    name = "row_kernels",
    srcs = ["row_kernels.cc"],
    deps = [":gpu_call"],
    alwayslink = True,
)

cc_library(
    name = "shared_kernels",
    srcs = ["shared_kernels.cc"],
    deps = ["//runtime/ops:gpu_registry"],
    alwayslink = True,
)

cc_library(
    name = "variable_kernels",
    srcs = ["variable_kernels.cc"],
    deps = [
        ":index_kernels",
        "//runtime/kernels/state:variable_op",
    ],
    alwayslink = True,
)

cc_library(
    name = "gpu_launch",
    srcs = ["gpu_launch.cc"],
    hdrs = ["gpu_launch.h"],
    deps = [
        ":job_list",
        "//runtime/devices/gpu",
        "//runtime/devices/gpu/jobs:strided_jobs",
        "//runtime/devices/work",
        "//runtime/kernels/array:strided_copy",
        "//runtime/ops:op",
    ],
)

cc_library(
    name = "gpu_math",
    srcs = ["gpu_math.cc"],
    hdrs = ["gpu_math.h"],
    deps = [
        ":gpu_launch",
        "//runtime/kernels/math:reduce",
        "//runtime/ops:formula",
    ],
)

cc_library(
    name = "fused_steps",
    srcs = ["fused_steps.cc"],
    hdrs = ["fused_steps.h"],
    visibility = [":__subpackages__"],
    deps = [
        "//runtime/ops:contraction",
        "//runtime/ops:fused_members",
    ],
)

cc_library(
    name = "gpu_call",
    srcs = ["gpu_call.cc"],
    hdrs = ["gpu_call.h"],
    deps = [
        ":gpu_math",
        "//runtime/kernels/array:operands",
        "//runtime/ops:gpu_registry",
    ],
)

cc_library(
    name = "gpu_contraction",
    srcs = ["gpu_contraction.cc"],
    hdrs = ["gpu_contraction.h"],
    deps = [
        ":fused_steps",
        ":gpu_call",
        "//runtime/ops:contraction",
        "//runtime/ops:shared_weights",
    ],
)

cc_library(
    name = "call_arguments",
    srcs = ["call_arguments.cc"],
    hdrs = ["call_arguments.h"],
    visibility = [
        "//daemon:__subpackages__",
        "//runtime:__subpackages__",
    ],
    deps = [
        "//runtime/devices/gpu/jobs:library_arguments",
        "//runtime/kernels/array:strided_copy",
        "//runtime/kernels/nn:window",
    ],
)

cc_library(
    name = "bordered_images",
    hdrs = ["bordered_images.h"],
    deps = [
        ":call_arguments",
        ":gpu_math",
    ],
)

cc_library(
    name = "denormals",
    srcs = ["denormals.cc"],
    hdrs = ["denormals.h"],
    deps = [":gpu_math"],
)

cc_library(
    name = "substitutes",
    srcs = ["substitutes.cc"],
    hdrs = ["substitutes.h"],
    deps = [
        ":gpu_math",
        "//runtime/ops:evaluate",
        "//runtime/ops:gpu_registry",
    ],
)

cc_library(
    name = "gpu_node",
    srcs = ["gpu_node.cc"],
    hdrs = ["gpu_node.h"],
    visibility = [
        "//daemon:__subpackages__",
        "//runtime:__subpackages__",
    ],
    deps = [
        ":denormals",
        ":gpu_launch",
        ":substitutes",
        "//runtime/kernels/list:tensor_list",
        "//runtime/ops:gpu_registry",
    ],
)

cc_library(
    name = "twins",
    srcs = ["twins.cc"],
    hdrs = ["twins.h"],
    visibility = [
        "//daemon:__subpackages__",
        "//runtime:__subpackages__",
    ],
    deps = [
        ":gpu_node",
        "//runtime/ops:evaluate",
    ],
)

cc_library(
    name = "checkup_cases",
    srcs = ["checkup_cases.cc"],
    hdrs = ["checkup_cases.h"],
    deps = [
        "//runtime/ops:compute_type",
        "//runtime/ops:gpu_registry",
        "//runtime/ops/portable:update_rules",
    ],
)

cc_library(
    name = "edge_cases",
    srcs = ["edge_cases.cc"],
    hdrs = ["edge_cases.h"],
    deps = [
        ":checkup_cases",
        "//runtime/devices/work:device_array",
        "//runtime/ops:op_traits",
    ],
)

cc_library(
    name = "checkup",
    srcs = ["checkup.cc"],
    hdrs = ["checkup.h"],
    visibility = [
        "//daemon:__subpackages__",
        "//runtime:__subpackages__",
    ],
    deps = [
        ":checkup_cases",
        ":edge_cases",
        ":twins",
        "//runtime/core:denormal_mode",
        "//runtime/ops:kernel_host",
        "//runtime/ops:variable",
    ],
)

cc_test(
    name = "checkup_test",
    size = "small",
    srcs = ["checkup_test.cc"],
    linkopts = RELOCATABLE,
    deps = [
        ":call_arguments",
        ":checkup",
        "//runtime/devices/simulated:test_gpus",
        "//runtime/kernels",
        "//runtime/ops:op_testing",
    ],
)

cc_library(
    name = "transfers",
    srcs = ["transfers.cc"],
    hdrs = ["transfers.h"],
    visibility = ["//runtime:__subpackages__"],
    deps = [":gpu_node"],
)

cc_test(
    name = "cuda_descriptors_test",
    size = "small",
    srcs = ["cuda_descriptors_test.cc"],
    target_compatible_with = NEEDS_CUDA,
    deps = [
        ":call_arguments",
        "//runtime/devices/cuda:routines",
        "@deps//:gtest_main",
    ],
)

cc_library(
    name = "job_list",
    hdrs = ["job_list.h"],
    visibility = [":__subpackages__"],
    deps = [
        "//runtime/devices/gpu/program:job_launcher",
    ],
)

cc_library(
    name = "axis_jobs",
    srcs = ["axis_jobs.cc"],
    hdrs = ["axis_jobs.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":job_list",
        "//runtime/ops:op",
    ],
)

cc_library(
    name = "scatter_jobs",
    srcs = ["scatter_jobs.cc"],
    hdrs = ["scatter_jobs.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":job_list",
        "//runtime/ops:op",
    ],
)

cc_library(
    name = "resize_tables",
    srcs = ["resize_tables.cc"],
    hdrs = ["resize_tables.h"],
    visibility = [":__subpackages__"],
    deps = [
        "//runtime/kernels/image:resize_grid",
        "//runtime/ops:formula",
        "//runtime/ops:op",
    ],
)

cc_library(
    name = "resize_kernels",
    srcs = ["resize_kernels.cc"],
    deps = [
        ":index_kernels",
        ":resize_tables",
    ],
    alwayslink = True,
)

cc_library(
    name = "complex_jobs",
    srcs = ["complex_jobs.cc"],
    hdrs = ["complex_jobs.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":job_list",
        "//runtime/ops:formula",
        "//runtime/ops:op",
    ],
)

cc_library(
    name = "complex_kernels",
    srcs = ["complex_kernels.cc"],
    deps = [
        ":complex_jobs",
        ":gpu_call",
    ],
    alwayslink = True,
)
