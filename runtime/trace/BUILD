load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "spans",
    srcs = ["spans.cc"],
    hdrs = ["spans.h"],
    deps = [
        "//proto/stepscope:trace",
        "@deps//:absl",
    ],
)

cc_library(
    name = "trace_builder",
    srcs = ["trace_builder.cc"],
    hdrs = ["trace_builder.h"],
    deps = [
        ":spans",
        "@deps//:absl",
    ],
)

cc_library(
    name = "step_joiner",
    srcs = ["step_joiner.cc"],
    hdrs = ["step_joiner.h"],
    deps = [
        ":trace_builder",
        "@deps//:absl",
    ],
)

cc_library(
    name = "device_label",
    srcs = ["device_label.cc"],
    hdrs = ["device_label.h"],
    deps = [
        "@deps//:absl",
    ],
)

cc_library(
    name = "input_name",
    hdrs = ["input_name.h"],
    deps = [
        ":spans",
        "@deps//:absl",
    ],
)

cc_library(
    name = "traced_tensor",
    hdrs = ["traced_tensor.h"],
    deps = [
        "//proto/stepscope:trace",
        "//proto/tensorflow:tensor_shape",
    ],
)

cc_library(
    name = "compression",
    srcs = ["compression.cc"],
    hdrs = ["compression.h"],
    visibility = [":__subpackages__"],
    deps = [
        "//runtime/core:status_macros",
        "@deps//:absl",
        "@deps//:zlib",
    ],
)

cc_test(
    name = "trace_test",
    size = "small",
    srcs = ["trace_test.cc"],
    deps = [
        ":step_joiner",
        "//runtime/trace/export:run_metadata_export",
        "//runtime/trace/import:run_metadata_import",
        "@deps//:gtest_main",
    ],
)

cc_library(
    name = "waiting_ops",
    srcs = ["waiting_ops.cc"],
    hdrs = ["waiting_ops.h"],
)

cc_library(
    name = "run_file",
    srcs = ["run_file.cc"],
    hdrs = ["run_file.h"],
    deps = [
        ":compression",
        ":spans",
        "//proto/stepscope:run",
        "//runtime/core:status_macros",
        "@deps//:absl",
    ],
)

cc_library(
    name = "mapped_ahead",
    hdrs = ["mapped_ahead.h"],
)
