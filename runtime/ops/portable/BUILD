# Arithmetic that compiles for the host and for a GPU alike, so that the kernels
# of both devices share it.

load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//runtime:__subpackages__"])

cc_library(
    name = "philox",
    hdrs = ["philox.h"],
)

cc_library(
    name = "distributions",
    hdrs = ["distributions.h"],
    deps = [
        ":philox",
        "//runtime/core:dtype",
        "//runtime/core:portable",
    ],
)

cc_library(
    name = "update_rules",
    hdrs = ["update_rules.h"],
    deps = ["//runtime/core:portable"],
)

cc_library(
    name = "element_arithmetic",
    hdrs = ["element_arithmetic.h"],
    deps = ["//runtime/core:portable"],
)

cc_library(
    name = "scalar_program",
    hdrs = ["scalar_program.h"],
)

cc_library(
    name = "scalar_arithmetic",
    hdrs = ["scalar_arithmetic.h"],
    deps = [
        ":element_arithmetic",
        ":scalar_program",
    ],
)

cc_library(
    name = "gpu_types",
    hdrs = ["gpu_types.h"],
    deps = ["//runtime/core:dtype"],
)
