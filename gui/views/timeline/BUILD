load("//tools/rules:cc.bzl", "cc_library")
load("//tools/rules:qt.bzl", "qt_cc_library")

package(default_visibility = ["//gui:__subpackages__"])

qt_cc_library(
    name = "timeline_painter",
    deps = [
        ":timeline_header",
        ":timeline_scene",
        "//gui/models:text",
        "//gui/models:timeline_geometry",
        "//gui/models:view_state",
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

cc_library(
    name = "timeline_scene",
    hdrs = ["timeline_scene.h"],
    deps = [
        "//gui/models:timeline_geometry",
        "//gui/models:view_state",
    ],
)

qt_cc_library(
    name = "timeline_header",
    deps = [
        ":timeline_scene",
        "//gui/models:text",
        "//gui/views/widgets:part_color",
        "@deps//:qt_gui",
    ],
)
