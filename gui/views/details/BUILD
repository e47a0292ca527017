load("//tools/rules:qt.bzl", "qt_cc_library")

package(default_visibility = ["//gui:__subpackages__"])

qt_cc_library(
    name = "details_view",
    deps = [
        ":details_html",
        ":model_details",
        ":time_details",
        "//gui/models:text",
        "//gui/models:view_state",
        "//gui/views/widgets:node_menu",
        "//gui/views/widgets:theme",
        "//runtime/profile/report:units",
        "@deps//:qt_core",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "details_html",
    deps = [
        "//gui/models:run_analysis",
        "//gui/models:text",
        "@deps//:qt_core",
    ],
)

qt_cc_library(
    name = "time_details",
    deps = [
        ":details_html",
        "//gui/models:idle_gap",
        "//gui/models:range_totals",
        "//gui/models:text",
        "//gui/models:view_state",
        "//runtime/profile/analysis:step_times",
    ],
)

qt_cc_library(
    name = "model_details",
    deps = [
        ":details_html",
        "//gui/models:text",
        "//gui/models:view_state",
        "//gui/views/widgets:theme",
        "//proto/stepscope:run",
        "//runtime/formats:tensor_proto",
        "//runtime/trace:input_name",
        "@deps//:qt_gui",
    ],
)
