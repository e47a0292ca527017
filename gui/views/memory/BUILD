load("//tools/rules:cc.bzl", "cc_library")
load("//tools/rules:qt.bzl", "qt_cc_library")

package(default_visibility = ["//gui:__subpackages__"])

cc_library(
    name = "memory_plot",
    hdrs = ["memory_plot.h"],
    deps = [
        "//gui/models:step_analysis",
        "//gui/views/widgets:theme",
        "@deps//:qt_core",
        "@deps//:qt_gui",
    ],
)

qt_cc_library(
    name = "memory_view",
    deps = [
        ":memory_plot",
        "//gui/models:live_tensors_model",
        "//gui/views/widgets:chart",
        "//gui/views/widgets:controls",
        "//gui/views/widgets:data_table",
        "//runtime/profile/report:units",
        "@deps//:qt_core",
        "@deps//:qt_widgets",
    ],
)
