load("//tools/rules:cc.bzl", "UNOPTIMISED", "cc_binary", "cc_library", "cc_test")
load("//tools/rules:relocatable.bzl", "RELOCATABLE")

cc_binary(
    name = "stepscope",
    srcs = ["main.cc"],
    data = ["//daemon:stepscoped"],
    linkopts = RELOCATABLE,
    visibility = ["//visibility:public"],
    deps = [
        ":command_line",
        ":commands",
        ":output_files",
        ":printable",
        "@deps//:absl",
    ],
)

cc_library(
    name = "arguments",
    hdrs = ["arguments.h"],
    deps = [
        "//runtime/profile/analysis:what_if",
        "//runtime/profile/report:run_export",
        "@deps//:absl",
    ],
)

cc_library(
    name = "command_line",
    srcs = [
        "command_line.cc",
        "list_flags.cc",
        "list_flags.h",
    ],
    hdrs = ["command_line.h"],
    # Optimising CLI11 takes far longer than parsing ever will.
    copts = UNOPTIMISED,
    deps = [
        ":arguments",
        ":date",
        "//daemon:version",
        "//runtime/core:nearest_name",
        "//runtime/core:status_macros",
        "@deps//:absl",
        "@deps//:cli11",
        "@deps//:protobuf",
    ],
)

cc_library(
    name = "commands",
    srcs = [
        "analysis_commands.cc",
        "analysis_commands.h",
        "commands.cc",
        "history_commands.cc",
        "history_commands.h",
    ],
    hdrs = [
        "commands.h",
        "exit_status.h",
    ],
    deps = [
        ":arguments",
        ":output_files",
        ":printer",
        ":progress_line",
        ":requests",
        "//daemon/client",
        "//daemon/client:client_options",
        "//daemon/client:file_feed",
        "//runtime/core:status_macros",
        "//runtime/formats:file",
        "//runtime/formats:model_paths",
        "//runtime/profile/analysis:thread_setup",
        "//runtime/profile/report:run_pages",
        "//runtime/profile/report:units",
        "//runtime/profile/tuning:tune_report",
        "//runtime/trace/import:trace_import",
        "@deps//:absl",
    ],
)

cc_library(
    name = "date",
    srcs = ["date.cc"],
    hdrs = ["date.h"],
    deps = ["@deps//:absl"],
)

cc_library(
    name = "output_files",
    srcs = ["output_files.cc"],
    hdrs = ["output_files.h"],
    deps = [
        ":arguments",
        ":requests",
        "//daemon/client",
        "//daemon/client:input_files",
        "//runtime/core:status_macros",
        "//runtime/formats:tensor_file",
        "//runtime/formats:tensor_proto",
        "@deps//:absl",
        "@deps//:re2",
    ],
)

cc_library(
    name = "requests",
    srcs = ["requests.cc"],
    hdrs = ["requests.h"],
    deps = [
        ":arguments",
        ":printable",
        "//daemon/client:file_feed",
        "//proto/stepscope:inspector",
        "//runtime/core:status_macros",
        "//runtime/formats:file",
        "//runtime/formats:tensor_proto",
        "//runtime/options:option_paths",
        "//runtime/options:options_file",
        "@deps//:absl",
    ],
)

cc_library(
    name = "printer",
    srcs = [
        "advice_report.cc",
        "advice_report.h",
        "analysis_json.cc",
        "analysis_json.h",
        "comparison_report.cc",
        "comparison_report.h",
        "gpu_report.cc",
        "json_printer.cc",
        "run_report.cc",
        "run_report.h",
        "text_printer.cc",
    ],
    hdrs = [
        "gpu_report.h",
        "printer.h",
    ],
    deps = [
        ":printable",
        ":table",
        "//proto/stepscope:inspector",
        "//proto/stepscope:run",
        "//runtime/formats:tensor_proto",
        "//runtime/profile/advice",
        "//runtime/profile/analysis:activity",
        "//runtime/profile/analysis:breakdown",
        "//runtime/profile/analysis:op_table",
        "//runtime/profile/analysis:roofline",
        "//runtime/profile/analysis:step_times",
        "//runtime/profile/analysis:what_if",
        "//runtime/profile/compare:batch_sweep",
        "//runtime/profile/compare:comparison",
        "//runtime/profile/report:labels",
        "//runtime/profile/report:units",
        "//runtime/profile/tuning:tune_report",
        "@deps//:absl",
        "@deps//:json",
    ],
)

cc_library(
    name = "progress_line",
    srcs = ["progress_line.cc"],
    hdrs = ["progress_line.h"],
    deps = [
        ":printable",
        "@deps//:absl",
    ],
)

cc_library(
    name = "table",
    srcs = ["table.cc"],
    hdrs = ["table.h"],
    deps = [
        ":printable",
        "@deps//:absl",
    ],
)

cc_library(
    name = "printable",
    srcs = ["printable.cc"],
    hdrs = ["printable.h"],
    deps = [
        "@deps//:absl",
        "@deps//:protobuf",
    ],
)

cc_test(
    name = "cli_test",
    size = "small",
    srcs = ["cli_test.cc"],
    deps = [
        ":command_line",
        ":date",
        ":printable",
        ":table",
        "@deps//:absl",
        "@deps//:gtest_main",
    ],
)
