load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:private"])

cc_library(
    name = "option_paths",
    srcs = ["option_paths.cc"],
    hdrs = ["option_paths.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":field_text",
        ":option_tree",
        "//proto/stepscope:options",
        "//runtime/core:status_macros",
        "@deps//:absl",
    ],
)

cc_library(
    name = "options_file",
    srcs = ["options_file.cc"],
    hdrs = ["options_file.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":option_tree",
        ":switches",
        ":text_proto",
        "//proto/stepscope:options",
        "//runtime/core:status_macros",
        "//runtime/formats:file",
        "@deps//:absl",
        "@deps//:protobuf",
    ],
)

cc_library(
    name = "switches",
    srcs = ["switches.cc"],
    hdrs = ["switches.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":field_text",
        ":text_proto",
        "//proto/stepscope:options",
        "//runtime/core:status_macros",
        "@deps//:absl",
    ],
)

cc_library(
    name = "option_tree",
    srcs = ["option_tree.cc"],
    hdrs = ["option_tree.h"],
    deps = [
        ":field_text",
        ":switches",
        ":text_proto",
        ":twin_message",
        "//proto/stepscope:options",
        "//runtime/core:nearest_name",
        "//runtime/core:status_macros",
        "@deps//:absl",
        "@deps//:protobuf",
    ],
)

cc_library(
    name = "field_text",
    srcs = ["field_text.cc"],
    hdrs = ["field_text.h"],
    deps = [
        ":text_proto",
        "//runtime/core:status_macros",
        "@deps//:absl",
        "@deps//:protobuf",
    ],
)

cc_library(
    name = "text_proto",
    srcs = ["text_proto.cc"],
    hdrs = ["text_proto.h"],
    deps = [
        "//runtime/core:nearest_name",
        "@deps//:absl",
        "@deps//:protobuf",
    ],
)

cc_library(
    name = "twin_message",
    srcs = ["twin_message.cc"],
    hdrs = ["twin_message.h"],
    deps = [
        "//proto/stepscope:options",
        "@deps//:absl",
        "@deps//:protobuf",
    ],
)

cc_test(
    name = "options_test",
    size = "small",
    srcs = ["options_test.cc"],
    deps = [
        ":option_paths",
        ":options_file",
        ":switches",
        "@deps//:absl",
        "@deps//:gtest_main",
    ],
)
