load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//runtime:__subpackages__"])

cc_library(
    name = "split_operand",
    srcs = ["split_operand.cc"],
    hdrs = ["split_operand.h"],
    deps = [
        "//runtime/devices/gpu/program",
        "//runtime/devices/gpu/program:builder",
    ],
)

cc_library(
    name = "flush_denormals",
    srcs = ["flush_denormals.cc"],
    hdrs = ["flush_denormals.h"],
    deps = [
        "//runtime/devices/gpu/program:builder",
        "//runtime/devices/work",
    ],
)

cc_library(
    name = "matmul_operand",
    srcs = ["matmul_operand.cc"],
    hdrs = ["matmul_operand.h"],
    deps = [
        "//runtime/devices/gpu/program:builder",
        "//runtime/devices/work:library_calls",
    ],
)

cc_library(
    name = "matmul_match",
    srcs = ["matmul_match.cc"],
    hdrs = ["matmul_match.h"],
    deps = [
        ":matmul_operand",
        "//runtime/devices/gpu/program:schedule",
        "//runtime/devices/work:library_plans",
    ],
)

cc_library(
    name = "matmul_rewrites",
    srcs = [
        "matmul_heads.cc",
        "matmul_rewrites.cc",
    ],
    hdrs = [
        "matmul_heads.h",
        "matmul_rewrites.h",
    ],
    deps = [
        ":matmul_operand",
        ":split_operand",
    ],
)

cc_library(
    name = "convolution_tensors",
    hdrs = ["convolution_tensors.h"],
    deps = ["//runtime/devices/gpu/program"],
)

cc_library(
    name = "convolution_rewrite",
    srcs = ["convolution_rewrite.cc"],
    hdrs = ["convolution_rewrite.h"],
    deps = [
        ":convolution_tensors",
        ":library_group",
        ":matmul_operand",
        ":split_operand",
    ],
)

cc_library(
    name = "convolution_match",
    srcs = [
        "convolution_epilogue.cc",
        "convolution_epilogue.h",
        "convolution_match.cc",
    ],
    hdrs = ["convolution_match.h"],
    deps = [
        ":convolution_tensors",
        ":library_group",
        ":matmul_operand",
    ],
)

cc_library(
    name = "library_group",
    srcs = ["library_group.cc"],
    hdrs = ["library_group.h"],
    deps = [
        "//runtime/devices/gpu/program:schedule",
        "//runtime/devices/work:library_plans",
    ],
)

cc_library(
    name = "attention_match",
    srcs = ["attention_match.cc"],
    hdrs = ["attention_match.h"],
    deps = [
        ":library_group",
        ":matmul_operand",
    ],
)

cc_test(
    name = "cudnn_plans_test",
    size = "small",
    srcs = [
        "attention_test.cc",
        "convolution_test.cc",
        "plan_testing.h",
    ],
    deps = [
        "//runtime/devices/gpu/fusion:schedule_program",
        "//runtime/devices/gpu/program:builder",
        "//runtime/devices/simulated",
        "//runtime/devices/work:library_plans",
        "@deps//:gtest_main",
    ],
)
