load("//tools/rules:cc.bzl", "cc_library")
load("//tools/rules:qt.bzl", "qt_cc_library", "qt_cc_test")

package(default_visibility = ["//gui:__subpackages__"])

qt_cc_library(
    name = "theme",
    deps = [
        "//gui/models:verdict",
        "@deps//:qt_core",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "cell_delegate",
    deps = [
        ":theme",
        "//gui/models:item_roles",
        "//gui/models:text",
        "@deps//:qt_core",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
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
        "@deps//:qt_core",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "config_panel",
    deps = [
        ":cell_delegate",
        ":controls",
        ":list_dialog",
        ":options_text",
        ":theme",
        "//gui/models:options_model",
        "//gui/models:text",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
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
        "@deps//:qt_core",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "history_panel",
    deps = [
        ":data_table",
        "//gui/models:workbench",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "message_banner",
    deps = [
        ":theme",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "overview_charts",
    deps = [
        ":chart",
        ":theme",
        "//runtime/profile:units",
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "overview_view",
    deps = [
        ":advice_panel",
        ":overview_charts",
        ":theme",
        ":what_if_panel",
        "//gui/models:text",
        "//gui/models:view_state",
        "//runtime/profile:units",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "timeline_view",
    deps = [
        ":theme",
        ":timeline_painter",
        "//gui/models:text",
        "//gui/models:timeline_geometry",
        "//gui/models:view_state",
        "//runtime/profile:units",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "ops_view",
    deps = [
        ":controls",
        ":icicle_chart",
        ":ops_table",
        ":roofline_chart",
        ":theme",
        "//gui/models:view_state",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "graph_canvas",
    deps = [
        ":graph_painter",
        ":theme",
        "//gui/models:graph_layout",
        "//gui/models:text",
        "//gui/models:view_state",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "graph_view",
    deps = [
        ":controls",
        ":graph_canvas",
        ":ops_table",
        ":theme",
        "//gui/models:latest_job",
        "//gui/models:text",
        "//gui/models:view_state",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "details_view",
    deps = [
        ":theme",
        "//gui/models:range_totals",
        "//gui/models:text",
        "//gui/models:view_state",
        "//runtime/profile:units",
        "@deps//:qt_core",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "run_views",
    deps = [
        ":controls",
        ":graph_view",
        ":memory_view",
        ":ops_table",
        ":ops_view",
        ":overview_view",
        ":theme",
        ":timeline_view",
        "//gui/models:view_state",
        "//runtime/formats:file",
        "@deps//:absl",
        "@deps//:qt_core",
        "@deps//:qt_svg",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "main_window",
    deps = [
        ":compare_view",
        ":config_menu",
        ":config_panel",
        ":details_view",
        ":file_menu",
        ":history_panel",
        ":message_banner",
        ":model_panel",
        ":run_bar",
        ":run_views",
        ":theme",
        ":tune_view",
        "//gui/models:text",
        "//gui/models:workbench",
        "@deps//:qt_core",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
    ],
)

qt_cc_test(
    name = "views_test",
    size = "small",
    srcs = [
        "config_panel_test.cc",
        "views_test.cc",
    ],
    deps = [
        ":config_panel",
        ":details_view",
        ":graph_canvas",
        ":icicle_chart",
        ":memory_view",
        ":ops_view",
        ":overview_charts",
        ":roofline_chart",
        ":run_views",
        ":timeline_view",
        "//gui/models:ops_model",
        "//gui/testing:gestures",
        "//gui/testing:sample_run",
        "//gui/testing:test_main",
        "//proto/stepscope:run",
        "@deps//:qt_widgets",
    ],
)

cc_library(
    name = "chart",
    hdrs = ["chart.h"],
    deps = [
        "//gui/models:text",
        "//gui/models:view_state",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "config_menu",
    deps = [
        "//gui/models:presets",
        "//gui/models:workbench",
        "@deps//:absl",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "controls",
    deps = [
        ":theme",
        "//gui/models:text",
        "//gui/models:view_state",
        "//runtime/profile:units",
        "@deps//:qt_core",
        "@deps//:qt_widgets",
    ],
)

cc_library(
    name = "data_table",
    hdrs = ["data_table.h"],
    deps = [
        ":cell_delegate",
        ":theme",
        "@deps//:qt_core",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "file_menu",
    deps = [
        ":run_views",
        "//gui/models:text",
        "//gui/models:workbench",
        "//runtime/formats:file",
        "//runtime/options:options_file",
        "//runtime/profile/tuning:tune_report",
        "@deps//:qt_core",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "graph_painter",
    deps = [
        ":theme",
        "//gui/models:graph_layout",
        "//gui/models:text",
        "//gui/models:view_state",
        "//runtime/profile:units",
        "@deps//:qt_gui",
    ],
)

qt_cc_library(
    name = "icicle_chart",
    deps = [
        ":chart",
        ":theme",
        "//runtime/profile:units",
    ],
)

cc_library(
    name = "memory_plot",
    hdrs = ["memory_plot.h"],
    deps = [
        ":theme",
        "//gui/models:step_analysis",
        "@deps//:qt_core",
        "@deps//:qt_gui",
    ],
)

qt_cc_library(
    name = "memory_view",
    deps = [
        ":chart",
        ":controls",
        ":data_table",
        ":memory_plot",
        "//gui/models:live_tensors_model",
        "//runtime/profile:units",
        "@deps//:qt_core",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "ops_table",
    deps = [
        ":data_table",
        "//gui/models:ops_model",
        "@deps//:qt_core",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "options_text",
    deps = [
        ":controls",
        ":theme",
        "//gui/models:options_model",
        "//gui/models:text",
        "@deps//:qt_core",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "roofline_chart",
    deps = [
        ":chart",
        ":theme",
        "//runtime/profile:units",
    ],
)

qt_cc_library(
    name = "run_bar",
    deps = [
        ":theme",
        "//gui/models:workbench",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "timeline_painter",
    deps = [
        ":memory_plot",
        ":theme",
        "//gui/models:text",
        "//gui/models:timeline_geometry",
        "//gui/models:view_state",
        "//runtime/profile:units",
        "@deps//:qt_gui",
    ],
)

qt_cc_library(
    name = "advice_panel",
    deps = [
        ":theme",
        "//gui/models:latest_job",
        "//gui/models:text",
        "//gui/models:view_state",
        "//runtime/profile:comparison",
        "//runtime/profile/advice",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "what_if_panel",
    deps = [
        ":controls",
        ":theme",
        "//gui/models:latest_job",
        "//gui/models:text",
        "//gui/models:view_state",
        "//runtime/profile:what_if",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "compare_view",
    deps = [
        ":controls",
        ":data_table",
        ":theme",
        ":timeline_view",
        "//gui/models:text",
        "//gui/models:text_table",
        "//gui/models:workbench",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "trial_plot",
    deps = [
        ":theme",
        "//gui/models:text",
        "//gui/models:tuning_model",
        "//runtime/profile/tuning:tune_report",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "tune_view",
    deps = [
        ":controls",
        ":data_table",
        ":theme",
        ":trial_plot",
        "//gui/models:text",
        "//gui/models:text_table",
        "//gui/models:workbench",
        "//runtime/profile/tuning:tune_report",
        "@deps//:qt_widgets",
    ],
)
