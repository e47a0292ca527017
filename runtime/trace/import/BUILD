load("//tools/rules:cc.bzl", "UNOPTIMISED", "cc_library", "cc_test")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "chrome_import",
    srcs = [
        "chrome_event.cc",
        "chrome_event.h",
        "chrome_import.cc",
        "chrome_profile_reader.cc",
        "chrome_profile_reader.h",
        "timeline_reader.cc",
        "timeline_reader.h",
    ],
    hdrs = ["chrome_import.h"],
    deps = [
        ":profile_import",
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
        "//runtime/formats/records:tf_record",
        "@deps//:absl",
    ],
)

cc_library(
    name = "trace_import",
    srcs = ["trace_import.cc"],
    hdrs = ["trace_import.h"],
    deps = [
        ":absurd_times",
        ":chrome_import",
        ":event_file_import",
        ":local_trace_import",
        ":profile_files",
        ":profile_import",
        ":run_metadata_import",
        ":xplane_import",
        "//proto/profilers:trace_events",
        "//proto/stepscope:run",
        "//proto/tensorflow:saved_model",
        "//proto/tensorflow:xplane",
        "//runtime/core:status_macros",
        "//runtime/formats:file",
        "//runtime/formats:model_paths",
        "//runtime/formats:model_text",
        "//runtime/formats:model_wire",
        "//runtime/trace:compression",
        "//runtime/trace:run_file",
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

cc_library(
    name = "xplane_import",
    srcs = ["xplane_import.cc"],
    hdrs = ["xplane_import.h"],
    deps = [
        ":profile_events",
        "//proto/tensorflow:xplane",
        "//runtime/core:status_macros",
        "//runtime/trace:spans",
        "@deps//:absl",
    ],
)

cc_library(
    name = "local_trace_import",
    srcs = ["local_trace_import.cc"],
    hdrs = ["local_trace_import.h"],
    deps = [
        ":profile_events",
        ":tensorflow_spans",
        "//proto/profilers:trace_events",
        "//runtime/core:status_macros",
        "@deps//:re2",
    ],
)

cc_library(
    name = "absurd_times",
    srcs = ["absurd_times.cc"],
    hdrs = ["absurd_times.h"],
    deps = [
        "//runtime/trace:spans",
        "@deps//:absl",
    ],
)

cc_library(
    name = "profile_events",
    srcs = ["profile_events.cc"],
    hdrs = ["profile_events.h"],
    deps = [
        ":tensorflow_spans",
        "@deps//:absl",
    ],
)

cc_library(
    name = "profile_files",
    srcs = ["profile_files.cc"],
    hdrs = ["profile_files.h"],
    deps = [
        "//runtime/core:status_macros",
        "@deps//:absl",
    ],
)

cc_library(
    name = "xla_sources",
    srcs = ["xla_sources.cc"],
    hdrs = ["xla_sources.h"],
    deps = [
        "//proto/profilers:hlo",
        "@deps//:absl",
    ],
)

cc_library(
    name = "event_meanings",
    srcs = [
        "event_meanings.cc",
        "event_names.cc",
        "stream_meanings.cc",
        "thread_meanings.cc",
    ],
    hdrs = [
        "event_meanings.h",
        "event_names.h",
    ],
    deps = [
        ":profile_events",
        ":tensorflow_spans",
        ":xla_sources",
        "//runtime/trace:waiting_ops",
        "@deps//:re2",
    ],
)

cc_library(
    name = "profile_steps",
    srcs = ["profile_steps.cc"],
    hdrs = ["profile_steps.h"],
    deps = [
        ":event_meanings",
    ],
)

cc_library(
    name = "profile_import",
    srcs = ["profile_import.cc"],
    hdrs = ["profile_import.h"],
    deps = [
        ":absurd_times",
        ":profile_events",
        ":profile_steps",
        "//proto/stepscope:run",
        "//runtime/trace:trace_builder",
    ],
)

cc_library(
    name = "profile_testing",
    testonly = True,
    srcs = ["profile_testing.cc"],
    hdrs = ["profile_testing.h"],
    copts = UNOPTIMISED,
    deps = [
        ":trace_import",
        "//proto/tensorflow:xplane",
        "@deps//:gtest_main",
        "@deps//:json",
    ],
)

cc_test(
    name = "import_test",
    size = "small",
    srcs = ["profile_import_test.cc"],
    deps = [
        ":profile_testing",
        ":xla_sources",
        "//proto/profilers:hlo",
        "//proto/profilers:trace_events",
        "//runtime/profile/analysis:memory_use",
        "//runtime/profile/analysis:op_table",
        "@deps//:gtest_main",
    ],
)
