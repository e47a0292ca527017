load("//tools/rules:qt.bzl", "qt_cc_library")

package(default_visibility = ["//gui:__subpackages__"])

qt_cc_library(
    name = "memory_view",
    deps = [
        ":memory_chart",
        "//gui/models:live_tensors_model",
        "//gui/views/widgets:chart",
        "//gui/views/widgets:controls",
        "//gui/views/widgets:data_table",
        "//runtime/profile/report:units",
        "@deps//:qt_core",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "memory_chart",
    deps = [
        "//gui/views/widgets:chart",
        "//gui/views/widgets:theme",
    ],
)
