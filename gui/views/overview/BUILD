load("//tools/rules:qt.bzl", "qt_cc_library")

package(default_visibility = ["//gui:__subpackages__"])

qt_cc_library(
    name = "overview_charts",
    deps = [
        "//gui/views/widgets:chart",
        "//gui/views/widgets:theme",
        "//runtime/profile/report:units",
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "overview_view",
    deps = [
        ":advice_panel",
        ":breakdown_bar",
        ":overview_charts",
        ":what_if_panel",
        "//gui/models:text",
        "//gui/models:view_state",
        "//gui/views/widgets:theme",
        "//runtime/profile/report:units",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "advice_panel",
    deps = [
        "//gui/models:latest_job",
        "//gui/models:text",
        "//gui/models:view_state",
        "//gui/views/widgets:node_menu",
        "//gui/views/widgets:theme",
        "//runtime/profile/advice",
        "//runtime/profile/compare:comparison",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "what_if_panel",
    deps = [
        "//gui/models:latest_job",
        "//gui/models:text",
        "//gui/models:view_state",
        "//gui/views/widgets:controls",
        "//gui/views/widgets:theme",
        "//runtime/profile/analysis:what_if",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "breakdown_bar",
    deps = [
        "//gui/views/widgets:chart",
        "//gui/views/widgets:part_color",
        "//gui/views/widgets:theme",
        "//runtime/profile/report:units",
    ],
)
