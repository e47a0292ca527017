load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "chrome_import",
    srcs = ["chrome_import.cc"],
    hdrs = ["chrome_import.h"],
    deps = [
        ":tensorflow_spans",
        "//proto/stepscope:run",
        "//runtime/core:status_macros",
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
        ":tensorflow_spans",
        "//proto/stepscope:run",
        "//proto/tensorflow:xplane",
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
        ":run_metadata_import",
        ":xplane_import",
        "//proto/stepscope:run",
        "//proto/tensorflow:saved_model",
        "//proto/tensorflow:xplane",
        "//runtime/core:status_macros",
        "//runtime/formats:file",
        "//runtime/formats:model_text",
        "//runtime/formats:model_wire",
        "//runtime/trace:compression",
        "//runtime/trace:spans",
        "@deps//:absl",
        "@deps//:protobuf",
        "@deps//:re2",
    ],
)

cc_library(
    name = "tensorflow_spans",
    srcs = ["tensorflow_spans.cc"],
    hdrs = ["tensorflow_spans.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//runtime/trace:device_label",
        "//runtime/trace:input_name",
        "//runtime/trace:trace_builder",
        "@deps//:absl",
        "@deps//:re2",
    ],
)

cc_library(
    name = "run_metadata_import",
    srcs = ["run_metadata_import.cc"],
    hdrs = ["run_metadata_import.h"],
    deps = [
        ":tensorflow_spans",
        "//proto/stepscope:run",
        "//runtime/trace:compression",
        "//runtime/trace:device_label",
        "//runtime/trace:traced_tensor",
        "//runtime/trace/export:run_metadata_export",
        "@deps//:absl",
        "@deps//:protobuf",
        "@deps//:re2",
    ],
)

cc_library(
    name = "step_stats_testing",
    testonly = True,
    hdrs = ["step_stats_testing.h"],
    deps = [
        ":run_metadata_import",
        ":tensorflow_spans",
        "//proto/stepscope:run",
        "@deps//:absl",
    ],
)
