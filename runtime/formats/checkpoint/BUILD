load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = [
    "//gui:__pkg__",
    "//runtime:__subpackages__",
    "//tests/fuzz:__pkg__",
])

cc_library(
    name = "confined_file",
    srcs = ["confined_file.cc"],
    hdrs = ["confined_file.h"],
    deps = [
        "//runtime/formats:file",
        "//runtime/ops:file_access",
    ],
)

cc_library(
    name = "slice",
    srcs = ["slice.cc"],
    hdrs = ["slice.h"],
    deps = [
        "//proto/tensorflow:tensor_slice",
        "//runtime/core:shape",
    ],
)

cc_library(
    name = "table",
    srcs = ["table.cc"],
    hdrs = ["table.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":confined_file",
        "@deps//:leveldb",
        "@deps//:protobuf",
        "@deps//:snappy",
    ],
)

cc_library(
    name = "metadata",
    srcs = ["metadata.cc"],
    hdrs = ["metadata.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":table",
        "//proto/tensorflow:versions",
        "//runtime/formats:tensor_proto",
    ],
)

cc_library(
    name = "v2_layout",
    srcs = ["v2_layout.cc"],
    hdrs = ["v2_layout.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":metadata",
        "//proto/tensorflow:tensor_bundle",
        "//runtime/formats:saved_variant",
        "//runtime/formats/records:masked_crc",
        "@deps//:crc32c",
    ],
)

cc_library(
    name = "checkpoint_reader",
    srcs = [
        "v1_reader.cc",
        "v2_reader.cc",
    ],
    hdrs = ["checkpoint_reader.h"],
    deps = [
        ":slice",
        ":v2_layout",
        "//proto/tensorflow:saved_tensor_slice",
        "//runtime/core:nearest_name",
    ],
)

cc_library(
    name = "checkpoint_writer",
    srcs = [
        "checkpoint_writer.cc",
        "v1_writer.cc",
    ],
    hdrs = ["checkpoint_writer.h"],
    deps = [
        ":slice",
        ":v2_layout",
        "//proto/tensorflow:saved_tensor_slice",
        "//runtime/formats:file",
    ],
)

cc_test(
    name = "checkpoint_test",
    size = "small",
    srcs = ["checkpoint_test.cc"],
    deps = [
        ":checkpoint_reader",
        ":checkpoint_writer",
        ":v2_layout",
        "//runtime/formats:file",
        "@deps//:crc32c",
        "@deps//:gtest_main",
        "@deps//:leveldb",
    ],
)
