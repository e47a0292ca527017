load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "labels",
    srcs = ["labels.cc"],
    hdrs = ["labels.h"],
    deps = [
        "//proto/tensorflow:tensor_shape",
        "//proto/tensorflow:types",
        "//runtime/core:dtype",
        "//runtime/trace:device_label",
        "//runtime/trace:traced_tensor",
        "@deps//:absl",
    ],
)

cc_library(
    name = "units",
    srcs = ["units.cc"],
    hdrs = ["units.h"],
    deps = ["@deps//:absl"],
)

cc_library(
    name = "watch_notes",
    hdrs = ["watch_notes.h"],
    deps = [
        "//proto/stepscope:watch",
        "@deps//:absl",
    ],
)

cc_library(
    name = "run_export",
    srcs = ["run_export.cc"],
    hdrs = ["run_export.h"],
    deps = [
        ":run_pages",
        "//proto/stepscope:run",
        "//runtime/core:status_macros",
        "//runtime/profile/analysis:activity",
        "//runtime/profile/analysis:op_table",
        "//runtime/trace:input_name",
        "//runtime/trace:run_file",
        "//runtime/trace/export:run_metadata_export",
        "@deps//:absl",
        "@deps//:json",
    ],
)

cc_library(
    name = "html_page",
    srcs = ["html_page.cc"],
    hdrs = ["html_page.h"],
    deps = [
        ":units",
        "@deps//:absl",
    ],
)

cc_library(
    name = "run_pages",
    srcs = ["run_pages.cc"],
    hdrs = ["run_pages.h"],
    deps = [
        ":html_page",
        ":labels",
        ":units",
        "//runtime/profile/advice",
        "//runtime/profile/analysis:breakdown",
        "//runtime/profile/analysis:op_table",
        "//runtime/profile/analysis:step_times",
        "//runtime/profile/compare:comparison",
        "@deps//:absl",
    ],
)
