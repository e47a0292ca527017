load("//tools/rules:qt.bzl", "qt_cc_library")

package(default_visibility = ["//gui:__subpackages__"])

qt_cc_library(
    name = "ops_table",
    deps = [
        "//gui/models:ops_model",
        "//gui/views/widgets:data_table",
        "@deps//:qt_core",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "ops_view",
    deps = [
        ":icicle_chart",
        ":ops_table",
        ":roofline_chart",
        "//gui/models:view_state",
        "//gui/views/widgets:controls",
        "//gui/views/widgets:theme",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "icicle_chart",
    deps = [
        "//gui/views/widgets:chart",
        "//gui/views/widgets:theme",
        "//runtime/profile/report:units",
    ],
)

qt_cc_library(
    name = "roofline_chart",
    deps = [
        "//gui/views/widgets:chart",
        "//gui/views/widgets:theme",
        "//runtime/profile/report:units",
    ],
)
