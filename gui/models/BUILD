load("//tools/rules:cc.bzl", "cc_library")
load("//tools/rules:qt.bzl", "qt_cc_library", "qt_cc_test")

package(default_visibility = ["//gui:__subpackages__"])

cc_library(
    name = "text",
    hdrs = ["text.h"],
    deps = [
        "//runtime/profile/report:labels",
        "//runtime/profile/report:units",
        "@deps//:qt_core",
    ],
)

cc_library(
    name = "item_roles",
    hdrs = ["item_roles.h"],
    deps = ["@deps//:qt_core"],
)

qt_cc_library(
    name = "latest_job",
    deps = [
        "//runtime/core:cancellation",
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "timeline",
    deps = [
        ":part_strip",
        ":range_max",
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "timeline_geometry",
    deps = [
        ":timeline",
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "run_analysis",
    deps = [
        ":advice_text",
        ":freed_in_background",
        ":option_outcome",
        ":run_memory",
        ":scope_tree",
        ":step_analysis",
        ":text",
        ":timeline",
        ":timeline_builder",
        "//proto/stepscope:run",
        "//runtime/core:status_macros",
        "//runtime/profile/analysis:activity",
        "//runtime/profile/analysis:breakdown",
        "//runtime/profile/analysis:critical_path",
        "//runtime/profile/analysis:op_table",
        "//runtime/profile/analysis:roofline",
        "//runtime/profile/analysis:step_times",
        "//runtime/profile/report:labels",
        "//runtime/profile/report:units",
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "view_state",
    moc = True,
    deps = [
        ":freed_in_background",
        ":latest_job",
        ":model_graph",
        ":run_analysis",
        ":text",
        "//proto/stepscope:run",
        "//runtime/profile/compare:option_changes",
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "graph_layout",
    deps = [
        ":dot_layout",
        ":node_graph",
        "//runtime/core:status_macros",
        "@deps//:absl",
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "ops_model",
    deps = [
        ":item_roles",
        ":text",
        ":view_state",
        "//runtime/profile/report:units",
        "@deps//:qt_core",
    ],
)

# The bytes of a FileDescriptorSet with comments, as an array's initialiser.
genrule(
    name = "commented_descriptors_bytes",
    srcs = ["//proto/stepscope:options_sources"],
    outs = ["commented_descriptors.inc"],
    cmd = """
        $(location @deps//:protoc) -I. --include_imports --include_source_info \
            --descriptor_set_out=$@.pb proto/stepscope/options.proto
        od -An -v -tu1 $@.pb | sed -E 's/[0-9]+/&,/g' >$@
    """,
    tools = ["@deps//:protoc"],
    visibility = ["//visibility:private"],
)

cc_library(
    name = "commented_descriptors",
    textual_hdrs = ["commented_descriptors.inc"],
    visibility = ["//visibility:private"],
)

qt_cc_library(
    name = "option_schema",
    deps = [
        ":commented_descriptors",
        ":item_roles",
        ":text",
        "//proto/stepscope:options",
        "@deps//:absl",
        "@deps//:protobuf",
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "option_list",
    deps = [
        ":option_schema",
        ":text",
        "//runtime/core:status_macros",
        "//runtime/options:option_paths",
        "@deps//:absl",
        "@deps//:protobuf",
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "options_model",
    moc = True,
    deps = [
        ":byte_size",
        ":option_list",
        ":option_outcome",
        ":option_schema",
        ":text",
        "//runtime/core:status_macros",
        "//runtime/formats:file",
        "//runtime/options:option_paths",
        "//runtime/options:options_file",
        "@deps//:absl",
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "inputs_model",
    deps = [
        ":item_roles",
        ":text",
        "//daemon/client:file_feed",
        "//proto/stepscope:inspector",
        "//runtime/core:status_macros",
        "//runtime/formats:file",
        "//runtime/formats:tensor_proto",
        "//runtime/profile/report:labels",
        "@deps//:absl",
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "history_model",
    moc = True,
    deps = [
        ":text",
        "//runtime/profile/report:units",
        "@deps//:qt_core",
        "@deps//:qt_gui",
    ],
)

qt_cc_library(
    name = "workbench",
    moc = True,
    deps = [
        ":advice_text",
        ":comparison_model",
        ":daemon_link",
        ":input_sources",
        ":inputs_model",
        ":opened_model",
        ":options_model",
        ":run_history",
        ":text",
        ":tuning_model",
        ":view_state",
        "//daemon/client",
        "//daemon/client:input_files",
        "//runtime/core:status_macros",
        "//runtime/profile/compare:comparison",
        "//runtime/profile/report:units",
        "//runtime/trace/import:trace_import",
        "@deps//:qt_core",
    ],
)

qt_cc_test(
    name = "models_test",
    size = "small",
    srcs = [
        "form_models_test.cc",
        "run_models_test.cc",
    ],
    deps = [
        ":advice_text",
        ":graph_layout",
        ":history_model",
        ":inputs_model",
        ":latest_job",
        ":live_tensors_model",
        ":ops_model",
        ":option_list",
        ":options_model",
        ":presets",
        ":range_totals",
        ":text",
        "//gui/testing:sample_run",
        "//gui/testing:test_main",
        "//proto/stepscope:inspector",
        "//proto/stepscope:run",
        "//runtime/formats:file",
        "//runtime/formats:tensor_file",
        "//runtime/formats:tensor_proto",
        "@deps//:qt_core",
        "@deps//:qt_test",
    ],
)

cc_library(
    name = "byte_size",
    hdrs = ["byte_size.h"],
    deps = [
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "daemon_link",
    moc = True,
    deps = [
        ":latest_job",
        ":text",
        "//daemon/client",
        "//daemon/client:client_options",
        "//runtime/core:status_macros",
        "//runtime/profile/report:labels",
        "@deps//:absl",
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "dot_layout",
    deps = [
        "@deps//:absl",
        "@deps//:graphviz",
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "live_tensors_model",
    deps = [
        ":item_roles",
        ":text",
        ":view_state",
        "//runtime/profile/report:units",
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "node_graph",
    deps = [
        ":freed_in_background",
        ":model_graph",
        ":repeated_blocks",
        ":run_analysis",
        ":scope_tree",
        ":text",
        ":transfers",
        "//proto/stepscope:run",
        "//runtime/profile/compare:node_changes",
        "//runtime/trace:input_name",
        "@deps//:absl",
        "@deps//:qt_core",
    ],
)

cc_library(
    name = "presets",
    hdrs = ["presets.h"],
)

cc_library(
    name = "range_max",
    hdrs = ["range_max.h"],
)

qt_cc_library(
    name = "range_totals",
    deps = [
        ":run_analysis",
    ],
)

qt_cc_library(
    name = "run_history",
    moc = True,
    deps = [
        ":daemon_link",
        ":history_model",
        ":text",
        ":view_state",
        "//daemon/client",
        "//runtime/core:status_macros",
        "//runtime/formats:file",
        "//runtime/profile/report:run_export",
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "scope_tree",
    deps = [
        ":text",
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "option_outcome",
    deps = [
        ":text",
        "//proto/stepscope:options",
        "@deps//:qt_core",
    ],
)

cc_library(
    name = "advice_text",
    hdrs = ["advice_text.h"],
    deps = ["@deps//:qt_core"],
)

qt_cc_library(
    name = "text_table",
    deps = [
        ":item_roles",
        ":text",
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "comparison_model",
    moc = True,
    deps = [
        ":daemon_link",
        ":view_state",
        "//daemon/client",
        "//runtime/core:status_macros",
        "//runtime/profile/compare:comparison",
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "tuning_model",
    moc = True,
    deps = [
        "//proto/stepscope:tuning",
        "//runtime/profile/tuning:tune_report",
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "part_strip",
    deps = [
        "//runtime/profile/analysis:breakdown",
    ],
)

qt_cc_library(
    name = "timeline_builder",
    deps = [
        ":step_analysis",
        ":text",
        ":timeline",
        "//runtime/profile/analysis:critical_path",
        "//runtime/trace:mapped_ahead",
    ],
)

qt_cc_library(
    name = "idle_gap",
    deps = [
        ":run_analysis",
        "//runtime/profile/analysis:gaps",
    ],
)

qt_cc_library(
    name = "repeated_blocks",
    deps = [
        ":scope_tree",
        "@deps//:absl",
    ],
)

qt_cc_library(
    name = "model_graph",
    deps = [
        ":freed_in_background",
        ":text",
        "//proto/stepscope:plan",
        "//runtime/trace:input_name",
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "transfers",
    deps = [
        ":run_analysis",
    ],
)

qt_cc_library(
    name = "placement_model",
    deps = [
        ":item_roles",
        ":text",
        ":transfers",
        ":view_state",
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "input_sources",
    deps = [
        ":inputs_model",
        ":text",
        "//daemon/client:file_feed",
        "//proto/stepscope:run",
        "//runtime/core:status_macros",
        "//runtime/formats:npz",
        "@deps//:absl",
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "opened_model",
    deps = [
        ":text",
        "//proto/stepscope:run",
        "@deps//:qt_core",
    ],
)

cc_library(
    name = "lifetimes",
    srcs = ["lifetimes.cc"],
    hdrs = ["lifetimes.h"],
    deps = [
        "//runtime/profile/analysis:memory_use",
    ],
)

cc_library(
    name = "step_analysis",
    hdrs = ["step_analysis.h"],
    deps = [
        "//runtime/trace:spans",
    ],
)

cc_library(
    name = "run_memory",
    srcs = ["run_memory.cc"],
    hdrs = ["run_memory.h"],
    deps = [
        ":lifetimes",
        ":range_max",
    ],
)

cc_library(
    name = "freed_in_background",
    hdrs = ["freed_in_background.h"],
    deps = [
        "@deps//:qt_core",
    ],
)
