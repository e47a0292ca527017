load("//tools/rules:qt.bzl", "qt_cc_library", "qt_cc_test")

package(default_visibility = ["//gui:__subpackages__"])

cc_library(
    name = "text",
    hdrs = ["text.h"],
    deps = ["@deps//:qt_core"],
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
    deps = ["@deps//:qt_core"],
)

qt_cc_library(
    name = "timeline_geometry",
    deps = [":timeline"],
)

qt_cc_library(
    name = "run_analysis",
    deps = [
        ":text",
        ":timeline",
        "//proto/stepscope:run",
        "//runtime/profile:labels",
        "//runtime/profile:op_table",
        "//runtime/profile:step_times",
        "//runtime/profile:units",
    ],
)

qt_cc_library(
    name = "view_state",
    moc = True,
    deps = [":run_analysis"],
)

qt_cc_library(
    name = "graph_layout",
    deps = [
        ":run_analysis",
        "@deps//:absl",
        "@deps//:graphviz",
    ],
)

qt_cc_library(
    name = "ops_model",
    deps = [
        ":item_roles",
        ":text",
        ":view_state",
        "//runtime/profile:units",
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
    ],
)

qt_cc_library(
    name = "option_list",
    deps = [
        ":option_schema",
        ":text",
        "//runtime/core:status_macros",
        "//runtime/options:option_paths",
    ],
)

qt_cc_library(
    name = "options_model",
    moc = True,
    deps = [
        ":option_list",
        ":option_schema",
        ":run_analysis",
        ":text",
        "//runtime/core:status_macros",
        "//runtime/formats:file",
        "//runtime/options:option_paths",
        "//runtime/options:options_file",
    ],
)

qt_cc_library(
    name = "inputs_model",
    deps = [
        ":item_roles",
        ":text",
        "//proto/stepscope:inspector",
        "//runtime/core:status_macros",
        "//runtime/formats:tensor_file",
        "//runtime/formats:tensor_proto",
        "//runtime/profile:labels",
    ],
)

qt_cc_library(
    name = "history_model",
    deps = [
        ":text",
        "//runtime/profile:units",
    ],
)

qt_cc_library(
    name = "workbench",
    moc = True,
    deps = [
        ":history_model",
        ":inputs_model",
        ":latest_job",
        ":options_model",
        ":text",
        ":view_state",
        "//daemon/client",
        "//daemon/client:client_options",
        "//runtime/core:status_macros",
        "//runtime/profile:units",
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
        ":graph_layout",
        ":history_model",
        ":inputs_model",
        ":latest_job",
        ":ops_model",
        ":option_list",
        ":options_model",
        "//gui/testing:sample_run",
        "//gui/testing:test_main",
        "//proto/stepscope:inspector",
        "//runtime/formats:file",
        "//runtime/formats:tensor_file",
        "//runtime/formats:tensor_proto",
    ],
)
