load("//tools/rules:qt.bzl", "qt_cc_library")

package(default_visibility = ["//gui:__subpackages__"])

qt_cc_library(
    name = "main_window",
    deps = [
        ":daemon_status",
        ":file_menu",
        ":help_menu",
        ":run_bar",
        ":run_views",
        "//gui/models:text",
        "//gui/models:workbench",
        "//gui/views/compare:compare_view",
        "//gui/views/config:config_menu",
        "//gui/views/config:config_panel",
        "//gui/views/config:model_panel",
        "//gui/views/details:details_view",
        "//gui/views/history:history_panel",
        "//gui/views/tune:tune_view",
        "//gui/views/widgets:message_banner",
        "//gui/views/widgets:theme",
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
    name = "run_bar",
    deps = [
        "//gui/models:text",
        "//gui/models:workbench",
        "//gui/views/widgets:theme",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "run_views",
    deps = [
        "//gui/models:text",
        "//gui/models:view_state",
        "//gui/views/graph:graph_view",
        "//gui/views/memory:memory_view",
        "//gui/views/ops:ops_table",
        "//gui/views/ops:ops_view",
        "//gui/views/overview:overview_view",
        "//gui/views/timeline:timeline_view",
        "//gui/views/widgets:controls",
        "//gui/views/widgets:node_menu",
        "//gui/views/widgets:part_color",
        "//gui/views/widgets:theme",
        "//runtime/formats:file",
        "@deps//:absl",
        "@deps//:qt_core",
        "@deps//:qt_svg",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "help_menu",
    deps = [
        "@deps//:qt_core",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "daemon_status",
    deps = [
        "//gui/models:daemon_link",
        "//gui/models:text",
        "//gui/views/widgets:theme",
        "@deps//:qt_widgets",
    ],
)
