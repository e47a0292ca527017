load("//tools/rules:qt.bzl", "qt_cc_library")

package(default_visibility = ["//gui:__subpackages__"])

qt_cc_library(
    name = "trial_plot",
    deps = [
        "//gui/models:text",
        "//gui/models:tuning_model",
        "//gui/views/widgets:theme",
        "//runtime/profile/tuning:tune_report",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "tune_view",
    deps = [
        ":trial_plot",
        "//gui/models:text",
        "//gui/models:text_table",
        "//gui/models:workbench",
        "//gui/views/widgets:controls",
        "//gui/views/widgets:data_table",
        "//gui/views/widgets:theme",
        "//runtime/profile/tuning:tune_report",
        "@deps//:qt_widgets",
    ],
)
