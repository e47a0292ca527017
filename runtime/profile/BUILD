load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "labels",
    srcs = ["labels.cc"],
    hdrs = ["labels.h"],
    deps = [
        "//proto/tensorflow:tensor_shape",
        "//proto/tensorflow:types",
        "//runtime/core:dtype",
        "@deps//:absl",
    ],
)

cc_library(
    name = "op_table",
    srcs = ["op_table.cc"],
    hdrs = ["op_table.h"],
    deps = [
        ":activity",
        ":labels",
        ":step_times",
        "//proto/stepscope:run",
    ],
)

cc_library(
    name = "step_times",
    srcs = ["step_times.cc"],
    hdrs = ["step_times.h"],
    deps = ["@deps//:absl"],
)

cc_library(
    name = "units",
    srcs = ["units.cc"],
    hdrs = ["units.h"],
    deps = ["@deps//:absl"],
)

cc_test(
    name = "profile_test",
    size = "small",
    srcs = [
        "analysis_test.cc",
        "comparison_test.cc",
        "difference_test.cc",
        "profile_test.cc",
        "what_if_test.cc",
    ],
    deps = [
        ":activity",
        ":comparison",
        ":critical_path",
        ":difference",
        ":labels",
        ":memory_use",
        ":op_table",
        ":packed_run",
        ":rounds",
        ":run_export",
        ":stats_builder",
        ":step_times",
        ":units",
        ":what_if",
        "//proto/stepscope:run",
        "@deps//:gtest_main",
    ],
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
    name = "activity",
    srcs = ["activity.cc"],
    hdrs = ["activity.h"],
    deps = [
        ":labels",
        ":packed_run",
        ":stats_fields",
        "//proto/stepscope:run",
        "@deps//:absl",
    ],
)

cc_library(
    name = "chrome_import",
    srcs = ["chrome_import.cc"],
    hdrs = ["chrome_import.h"],
    deps = [
        ":activity",
        ":stats_builder",
        ":stats_fields",
        "//proto/stepscope:run",
        "//runtime/core:status_macros",
        "@deps//:absl",
        "@deps//:json",
        "@deps//:re2",
    ],
)

cc_library(
    name = "critical_path",
    srcs = ["critical_path.cc"],
    hdrs = ["critical_path.h"],
    deps = [
        ":activity",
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
    name = "memory_use",
    srcs = ["memory_use.cc"],
    hdrs = ["memory_use.h"],
    deps = [
        ":activity",
        "//proto/tensorflow:cost_graph",
        "//proto/tensorflow:step_stats",
        "@deps//:absl",
    ],
)

cc_library(
    name = "run_export",
    srcs = ["run_export.cc"],
    hdrs = ["run_export.h"],
    deps = [
        ":activity",
        ":op_table",
        "//proto/stepscope:run",
        "//runtime/core:status_macros",
        "@deps//:absl",
        "@deps//:json",
    ],
)

cc_library(
    name = "stats_builder",
    srcs = ["stats_builder.cc"],
    hdrs = ["stats_builder.h"],
    deps = [
        ":stats_fields",
        "//proto/stepscope:run",
        "@deps//:absl",
        "@deps//:re2",
    ],
)

cc_library(
    name = "stats_fields",
    hdrs = ["stats_fields.h"],
    deps = [
        "//proto/tensorflow:step_stats",
    ],
)

cc_library(
    name = "trace_import",
    srcs = ["trace_import.cc"],
    hdrs = ["trace_import.h"],
    deps = [
        ":activity",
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
        "@deps//:absl",
        "@deps//:protobuf",
        "@deps//:re2",
        "@deps//:zlib",
    ],
)

cc_library(
    name = "xplane_import",
    srcs = ["xplane_import.cc"],
    hdrs = ["xplane_import.h"],
    deps = [
        ":stats_builder",
        ":stats_fields",
        "//proto/stepscope:run",
        "//proto/tensorflow:xplane",
        "@deps//:absl",
    ],
)

cc_library(
    name = "packed_run",
    srcs = ["packed_run.cc"],
    hdrs = ["packed_run.h"],
    deps = [
        "//proto/stepscope:packed_run",
        "//proto/stepscope:run",
        "@deps//:absl",
    ],
)

cc_library(
    name = "difference",
    srcs = ["difference.cc"],
    hdrs = ["difference.h"],
    deps = [
        ":step_times",
        ":units",
        "@deps//:absl",
    ],
)

cc_library(
    name = "rounds",
    srcs = ["rounds.cc"],
    hdrs = ["rounds.h"],
    deps = [
        ":difference",
        "//proto/stepscope:run",
        "//runtime/core:status_macros",
        "@deps//:absl",
    ],
)

cc_library(
    name = "option_changes",
    srcs = ["option_changes.cc"],
    hdrs = ["option_changes.h"],
    deps = [
        "//proto/stepscope:options",
        "//runtime/core:status_macros",
        "//runtime/options:option_paths",
        "@deps//:absl",
    ],
)

cc_library(
    name = "node_changes",
    srcs = ["node_changes.cc"],
    hdrs = ["node_changes.h"],
    deps = [
        ":labels",
        ":op_table",
        "@deps//:absl",
    ],
)

cc_library(
    name = "comparison",
    srcs = ["comparison.cc"],
    hdrs = ["comparison.h"],
    deps = [
        ":activity",
        ":difference",
        ":labels",
        ":memory_use",
        ":node_changes",
        ":op_table",
        ":option_changes",
        "//proto/stepscope:run",
        "//runtime/core:status_macros",
        "@deps//:absl",
    ],
)

cc_library(
    name = "thread_setup",
    srcs = ["thread_setup.cc"],
    hdrs = ["thread_setup.h"],
    deps = ["//proto/stepscope:run"],
)

cc_library(
    name = "what_if",
    srcs = ["what_if.cc"],
    hdrs = ["what_if.h"],
    deps = [
        ":activity",
        ":step_times",
        ":thread_setup",
        "//proto/stepscope:run",
        "//runtime/core:status_macros",
        "@deps//:absl",
    ],
)
