load("//tools/rules:cc.bzl", "cc_library")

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
