load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//runtime:__subpackages__"])

cc_library(
    name = "masked_crc",
    hdrs = ["masked_crc.h"],
    deps = [
        "@deps//:crc32c",
    ],
)

cc_library(
    name = "tf_record",
    srcs = ["tf_record.cc"],
    hdrs = ["tf_record.h"],
    deps = [
        ":masked_crc",
        "@deps//:absl",
    ],
)

cc_library(
    name = "byte_stream",
    srcs = ["byte_stream.cc"],
    hdrs = ["byte_stream.h"],
    deps = [
        "//runtime/formats/checkpoint:confined_file",
        "@deps//:zlib",
    ],
)

cc_library(
    name = "record_reader",
    srcs = ["record_reader.cc"],
    hdrs = ["record_reader.h"],
    deps = [
        ":byte_stream",
        ":tf_record",
    ],
)

cc_library(
    name = "record_writer",
    srcs = ["record_writer.cc"],
    hdrs = ["record_writer.h"],
    deps = [
        ":byte_stream",
        ":tf_record",
        "@deps//:protobuf",
    ],
)

cc_library(
    name = "file_pattern",
    srcs = ["file_pattern.cc"],
    hdrs = ["file_pattern.h"],
    deps = [
        "//runtime/core:cancellation",
        "//runtime/core:status_macros",
        "//runtime/ops:file_access",
    ],
)
