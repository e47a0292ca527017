load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "run_metadata_export",
    srcs = ["run_metadata_export.cc"],
    hdrs = ["run_metadata_export.h"],
    deps = [
        ":export_size",
        "//proto/stepscope:run",
        "//runtime/core:status_macros",
        "//runtime/trace:compression",
        "//runtime/trace:input_name",
        "//runtime/trace:spans",
        "//runtime/trace:traced_tensor",
        "@deps//:absl",
        "@deps//:protobuf",
    ],
)

cc_library(
    name = "export_size",
    srcs = ["export_size.cc"],
    hdrs = ["export_size.h"],
    deps = [
        "//runtime/trace:spans",
        "@deps//:absl",
    ],
)
