load("//tools/rules:qt.bzl", "qt_cc_library")

package(default_visibility = ["//gui:__subpackages__"])

qt_cc_library(
    name = "graph_canvas",
    deps = [
        ":graph_painter",
        "//gui/models:graph_layout",
        "//gui/models:text",
        "//gui/models:view_state",
        "//gui/views/widgets:theme",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "graph_painter",
    deps = [
        ":graph_labels",
        ":graph_scene",
        "//gui/models:graph_layout",
        "//gui/models:text",
        "//gui/models:view_state",
        "//gui/views/widgets:theme",
        "//runtime/profile/report:units",
        "@deps//:qt_gui",
    ],
)

qt_cc_library(
    name = "graph_view",
    deps = [
        ":graph_canvas",
        ":placement_table",
        "//gui/models:latest_job",
        "//gui/models:text",
        "//gui/models:view_state",
        "//gui/views/widgets:controls",
        "//gui/views/widgets:node_menu",
        "//gui/views/widgets:theme",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "graph_scene",
    deps = [
        "//gui/models:graph_layout",
        "//gui/models:text",
        "//gui/models:view_state",
        "@deps//:qt_gui",
    ],
)

qt_cc_library(
    name = "graph_labels",
    deps = [
        ":graph_scene",
        "@deps//:qt_gui",
    ],
)

qt_cc_library(
    name = "placement_table",
    deps = [
        "//gui/models:placement_model",
        "//gui/views/widgets:data_table",
        "@deps//:qt_core",
        "@deps//:qt_widgets",
    ],
)
