load("//tools/rules:qt.bzl", "qt_cc_library")

package(default_visibility = ["//gui:__subpackages__"])

qt_cc_library(
    name = "history_panel",
    deps = [
        "//gui/models:workbench",
        "//gui/views/widgets:data_table",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
    ],
)
