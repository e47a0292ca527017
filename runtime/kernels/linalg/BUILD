load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:private"])

cc_library(
    name = "linalg",
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":band_ops",
        ":banded_ops",
        ":decomposition_ops",
        ":derived_ops",
        ":diagonal_ops",
        ":einsum_op",
        ":schur_ops",
    ],
)

# It runs Sum and BatchMatMulV2 by name.
cc_library(
    name = "einsum_op",
    srcs = ["einsum_op.cc"],
    hdrs = ["einsum_op.h"],
    visibility = ["//runtime:__subpackages__"],
    deps = [
        "//runtime/kernels/array:strided_copy",
        "//runtime/kernels/math:reduction_ops",
        "//runtime/kernels/nn",
        "//runtime/ops:einsum_equation",
        "//runtime/ops:evaluate",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

# The instantiations are apart, to keep each file quick to compile.
cc_library(
    name = "dense_algebra",
    srcs = [
        "complex_algebra.cc",
        "eigen_algebra.h",
        "real_algebra.cc",
    ],
    hdrs = ["dense_algebra.h"],
    # Every file that instantiates Eigen's products must agree on this.
    defines = ["EIGEN_USE_BLAS"],
    deps = [
        ":lapack",
        "@deps//:eigen",
    ],
)

cc_library(
    name = "band_ops",
    srcs = ["band_ops.cc"],
    deps = [
        ":matrix_shape",
        "//runtime/kernels/array:operands",
        "//runtime/kernels/array:strided_copy",
    ],
    alwayslink = True,
)

cc_library(
    name = "decomposition_ops",
    srcs = ["decomposition_ops.cc"],
    deps = [
        ":matrix_batch",
        ":matrix_shape",
        "//runtime/kernels/array:operands",
        "//runtime/ops:composition",
    ],
    alwayslink = True,
)

cc_library(
    name = "diagonal_ops",
    srcs = ["diagonal_ops.cc"],
    deps = [
        ":matrix_shape",
        "//runtime/kernels/array:operands",
        "//runtime/kernels/array:strided_copy",
    ],
    alwayslink = True,
)

cc_library(
    name = "matrix_batch",
    srcs = ["matrix_batch.cc"],
    hdrs = ["matrix_batch.h"],
    deps = [
        ":dense_algebra",
        "//runtime/kernels/math:conversion",
    ],
)

cc_library(
    name = "matrix_shape",
    hdrs = ["matrix_shape.h"],
    deps = ["//runtime/core:shape"],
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

cc_library(
    name = "wide_matrices",
    hdrs = ["wide_matrices.h"],
    deps = [
        ":matrix_shape",
        "//runtime/ops:composition",
    ],
)

cc_library(
    name = "banded_ops",
    srcs = ["banded_ops.cc"],
    deps = [
        ":wide_matrices",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "schur_ops",
    srcs = ["schur_ops.cc"],
    deps = [
        ":dense_algebra",
        ":wide_matrices",
        "//runtime/ops:op",
        "@deps//:eigen",
    ],
    alwayslink = True,
)

cc_library(
    name = "derived_ops",
    srcs = ["derived_ops.cc"],
    deps = [
        ":dense_algebra",
        ":wide_matrices",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "lapack",
    srcs = ["lapack.cc"],
    hdrs = ["lapack.h"],
    deps = [
        "//runtime/devices/cpu:blas",
    ],
)
