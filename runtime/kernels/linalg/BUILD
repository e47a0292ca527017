package(default_visibility = ["//visibility:private"])

cc_library(
    name = "linalg",
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":einsum_op",
    ],
)

cc_library(
    name = "einsum_equation",
    srcs = ["einsum_equation.cc"],
    hdrs = ["einsum_equation.h"],
    deps = ["//runtime/core:shape"],
)

# It runs Sum and BatchMatMulV2 by name.
cc_library(
    name = "einsum_op",
    srcs = ["einsum_op.cc"],
    deps = [
        ":einsum_equation",
        "//runtime/kernels/array:strided_copy",
        "//runtime/kernels/math:reduction_ops",
        "//runtime/kernels/nn",
        "//runtime/ops:evaluate",
    ],
    alwayslink = True,
)

cc_test(
    name = "linalg_test",
    size = "small",
    srcs = ["linalg_test.cc"],
    deps = [
        ":linalg",
        "//runtime/kernels/array:array_testing",
    ],
)
