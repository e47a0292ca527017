load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:private"])

cc_library(
    name = "io",
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":file_ops",
        ":reader_ops",
        ":remap_ops",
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
        "//runtime/formats/records:file_pattern",
        "//runtime/ops:host_values",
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
        "//runtime/ops:host_values",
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

cc_library(
    name = "reader_ops",
    srcs = ["reader_ops.cc"],
    deps = [
        "//runtime/formats/records:record_reader",
        "//runtime/ops:composition",
        "//runtime/ops:kernel_host",
        "//runtime/ops:op",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)

cc_library(
    name = "remap_ops",
    srcs = ["remap_ops.cc"],
    deps = [
        ":text_inputs",
        "//runtime/formats/records:record_reader",
        "//runtime/kernels/array:operands",
        "//runtime/ops:host_values",
        "//runtime/ops:kernel_host",
        "//runtime/ops:op",
        "@deps//:absl",
    ],
    alwayslink = True,
)
