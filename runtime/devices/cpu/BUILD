load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//runtime/kernels:__subpackages__"])

cc_library(
    name = "onednn",
    srcs = ["onednn.cc"],
    hdrs = ["onednn.h"],
    deps = [
        "//runtime/core:intra_op_pool",
        "//runtime/core:tensor",
        "@deps//:onednn",
    ],
)

cc_library(
    name = "instruction_set",
    srcs = ["instruction_set.cc"],
    hdrs = ["instruction_set.h"],
    visibility = [
        "//daemon:__subpackages__",
        "//runtime/kernels:__subpackages__",
        "//runtime/session:__pkg__",
    ],
    deps = [
        "@deps//:highway",
        "@deps//:onednn",
    ],
)

cc_library(
    name = "blas",
    srcs = ["blas.cc"],
    deps = ["@deps//:openblas"],
    alwayslink = True,
)
