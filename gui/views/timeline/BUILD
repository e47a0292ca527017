load("//tools/rules:qt.bzl", "qt_cc_library")

package(default_visibility = ["//gui:__subpackages__"])

qt_cc_library(
    name = "timeline_painter",
    deps = [
        "//gui/models:text",
        "//gui/models:timeline_geometry",
        "//gui/models:view_state",
        "//gui/views/memory:memory_plot",
        "//gui/views/widgets:theme",
        "//runtime/profile/report:units",
        "@deps//:qt_gui",
    ],
)

qt_cc_library(
    name = "timeline_view",
    deps = [
        ":timeline_painter",
        "//gui/models:text",
        "//gui/models:timeline_geometry",
        "//gui/models:view_state",
        "//gui/views/widgets:theme",
        "//runtime/profile/report:units",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
    ],
)
