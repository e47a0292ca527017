load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "chrome_import",
    srcs = ["chrome_import.cc"],
    hdrs = ["chrome_import.h"],
    deps = [
        ":stats_builder",
        "//proto/stepscope:run",
        "//runtime/core:status_macros",
        "//runtime/profile:stats_fields",
        "//runtime/profile/analysis:activity",
        "@deps//:absl",
        "@deps//:json",
        "@deps//:re2",
    ],
)

cc_library(
    name = "event_file_import",
    srcs = ["event_file_import.cc"],
    hdrs = ["event_file_import.h"],
    deps = [
        "//proto/stepscope:run",
        "//proto/tensorflow:event",
        "//runtime/core:status_macros",
        "@deps//:absl",
        "@deps//:crc32c",
    ],
)

cc_library(
    name = "xplane_import",
    srcs = ["xplane_import.cc"],
    hdrs = ["xplane_import.h"],
    deps = [
        ":stats_builder",
        "//proto/stepscope:run",
        "//proto/tensorflow:xplane",
        "//runtime/profile:stats_fields",
        "@deps//:absl",
    ],
)

cc_library(
    name = "trace_import",
    srcs = ["trace_import.cc"],
    hdrs = ["trace_import.h"],
    deps = [
        ":chrome_import",
        ":event_file_import",
        ":xplane_import",
        "//proto/stepscope:run",
        "//proto/tensorflow:saved_model",
        "//proto/tensorflow:xplane",
        "//runtime/core:status_macros",
        "//runtime/formats:file",
        "//runtime/formats:model_text",
        "//runtime/formats:model_wire",
        "//runtime/profile/analysis:activity",
        "@deps//:absl",
        "@deps//:protobuf",
        "@deps//:re2",
        "@deps//:zlib",
    ],
)

cc_library(
    name = "stats_builder",
    srcs = ["stats_builder.cc"],
    hdrs = ["stats_builder.h"],
    deps = [
        "//proto/stepscope:run",
        "//runtime/profile:stats_fields",
        "@deps//:absl",
        "@deps//:re2",
    ],
)
