load("//tools/rules:qt.bzl", "qt_cc_library", "qt_cc_test")

package(default_visibility = ["//gui:__subpackages__"])

qt_cc_library(
    name = "theme",
    deps = [
        "//gui/models:run_analysis",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "cell_delegate",
    deps = [
        ":theme",
        "//gui/models:item_roles",
    ],
)

qt_cc_library(
    name = "list_dialog",
    deps = [
        ":cell_delegate",
        ":theme",
        "//gui/models:option_list",
        "//gui/models:options_model",
        "//gui/models:text",
    ],
)

qt_cc_library(
    name = "config_panel",
    deps = [
        ":cell_delegate",
        ":list_dialog",
        ":theme",
        "//gui/models:options_model",
        "//gui/models:text",
    ],
)

qt_cc_library(
    name = "model_panel",
    deps = [
        ":cell_delegate",
        ":theme",
        "//gui/models:text",
        "//gui/models:workbench",
        "//runtime/profile:units",
    ],
)

qt_cc_library(
    name = "history_panel",
    deps = [
        ":cell_delegate",
        ":theme",
        "//gui/models:workbench",
    ],
)

qt_cc_library(
    name = "message_banner",
    deps = [":theme"],
)

qt_cc_library(
    name = "overview_charts",
    deps = [
        ":theme",
        "//gui/models:text",
        "//gui/models:view_state",
        "//runtime/profile:units",
    ],
)

qt_cc_library(
    name = "overview_view",
    deps = [
        ":overview_charts",
        ":theme",
        "//gui/models:text",
        "//gui/models:view_state",
        "//runtime/profile:units",
    ],
)

qt_cc_library(
    name = "timeline_view",
    deps = [
        ":theme",
        "//gui/models:text",
        "//gui/models:timeline_geometry",
        "//gui/models:view_state",
        "//runtime/profile:units",
    ],
)

qt_cc_library(
    name = "ops_view",
    deps = [
        ":cell_delegate",
        ":theme",
        "//gui/models:ops_model",
        "//gui/models:view_state",
    ],
)

qt_cc_library(
    name = "graph_canvas",
    deps = [
        ":theme",
        "//gui/models:graph_layout",
        "//gui/models:text",
        "//gui/models:view_state",
        "//runtime/profile:units",
    ],
)

qt_cc_library(
    name = "graph_view",
    deps = [
        ":graph_canvas",
        ":theme",
        "//gui/models:latest_job",
        "//gui/models:text",
        "//gui/models:view_state",
    ],
)

qt_cc_library(
    name = "details_view",
    deps = [
        ":theme",
        "//gui/models:text",
        "//gui/models:view_state",
        "//runtime/profile:units",
    ],
)

qt_cc_library(
    name = "run_views",
    deps = [
        ":graph_view",
        ":ops_view",
        ":overview_view",
        ":theme",
        ":timeline_view",
        "//gui/models:view_state",
    ],
)

qt_cc_library(
    name = "main_window",
    deps = [
        ":config_panel",
        ":details_view",
        ":history_panel",
        ":message_banner",
        ":model_panel",
        ":run_views",
        ":theme",
        "//gui/models:text",
        "//gui/models:workbench",
    ],
)

qt_cc_test(
    name = "views_test",
    size = "small",
    srcs = ["views_test.cc"],
    deps = [
        ":config_panel",
        ":details_view",
        ":graph_canvas",
        ":ops_view",
        ":run_views",
        ":timeline_view",
        "//gui/testing:gestures",
        "//gui/testing:sample_run",
        "//gui/testing:test_main",
    ],
)
