load("//tools/rules:qt.bzl", "qt_cc_library")

package(default_visibility = ["//gui:__subpackages__"])

qt_cc_library(
    name = "details_view",
    deps = [
        "//gui/models:range_totals",
        "//gui/models:text",
        "//gui/models:view_state",
        "//gui/views/widgets:theme",
        "//runtime/profile/report:units",
        "@deps//:qt_core",
        "@deps//:qt_widgets",
    ],
)
