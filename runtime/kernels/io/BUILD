load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:private"])

cc_library(
    name = "io",
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":file_ops",
        ":restore_ops",
        ":save_ops",
    ],
)

cc_library(
    name = "text_inputs",
    hdrs = ["text_inputs.h"],
    deps = ["//runtime/ops:op"],
)

cc_library(
    name = "file_ops",
    srcs = ["file_ops.cc"],
    deps = [
        "//runtime/formats/checkpoint:confined_file",
        "//runtime/ops:kernel_host",
        "//runtime/ops:op",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "restore_ops",
    srcs = ["restore_ops.cc"],
    deps = [
        ":text_inputs",
        "//runtime/formats/checkpoint:checkpoint_reader",
        "//runtime/kernels/array:strided_copy",
        "//runtime/ops:kernel_host",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "save_ops",
    srcs = ["save_ops.cc"],
    deps = [
        ":text_inputs",
        "//runtime/formats/checkpoint:checkpoint_writer",
        "//runtime/ops:kernel_host",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_test(
    name = "io_test",
    size = "small",
    srcs = ["io_test.cc"],
    deps = [
        ":io",
        "//runtime/formats:file",
        "//runtime/ops:op_testing",
    ],
)
