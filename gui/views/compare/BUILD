load("//tools/rules:qt.bzl", "qt_cc_library")

package(default_visibility = ["//gui:__subpackages__"])

qt_cc_library(
    name = "compare_view",
    deps = [
        ":sweep_chart",
        "//gui/models:text",
        "//gui/models:text_table",
        "//gui/models:workbench",
        "//gui/views/timeline:timeline_view",
        "//gui/views/widgets:controls",
        "//gui/views/widgets:data_table",
        "//gui/views/widgets:theme",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "sweep_chart",
    deps = [
        "//gui/models:history_model",
        "//gui/views/widgets:chart",
        "//gui/views/widgets:theme",
        "//proto/stepscope:run",
    ],
)
