load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:private"])

cc_library(
    name = "table",
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":table_ops",
        ":text_file_op",
    ],
)

cc_library(
    name = "resource",
    srcs = ["table.cc"],
    hdrs = ["table.h"],
    deps = [
        "//runtime/kernels/string:bucket_hashes",
        "//runtime/kernels/string:text_budget",
        "//runtime/ops:kernel",
    ],
)

cc_library(
    name = "table_ops",
    srcs = ["table_ops.cc"],
    deps = [
        ":resource",
        "//runtime/ops:host_values",
        "//runtime/ops:kernel_host",
        "//runtime/ops:op",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "text_file_op",
    srcs = ["text_file_op.cc"],
    deps = [
        ":resource",
        "//runtime/formats:file",
        "//runtime/ops:kernel_host",
        "//runtime/ops:op",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_test(
    name = "table_test",
    size = "small",
    srcs = ["table_test.cc"],
    deps = [
        ":table",
        "//runtime/formats:file",
        "//runtime/ops:op_testing",
    ],
)
