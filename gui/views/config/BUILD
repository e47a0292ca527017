load("//tools/rules:qt.bzl", "qt_cc_library")

package(default_visibility = ["//gui:__subpackages__"])

qt_cc_library(
    name = "config_menu",
    deps = [
        "//gui/models:presets",
        "//gui/models:workbench",
        "@deps//:absl",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "config_panel",
    deps = [
        ":options_text",
        "//gui/models:options_model",
        "//gui/models:text",
        "//gui/views/widgets:cell_delegate",
        "//gui/views/widgets:controls",
        "//gui/views/widgets:list_dialog",
        "//gui/views/widgets:theme",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "model_panel",
    deps = [
        ":inputs_table",
        "//gui/models:text",
        "//gui/models:workbench",
        "//gui/views/widgets:cell_delegate",
        "//gui/views/widgets:controls",
        "//gui/views/widgets:theme",
        "//runtime/profile/report:units",
        "@deps//:qt_core",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "options_text",
    deps = [
        "//gui/models:options_model",
        "//gui/models:text",
        "//gui/views/widgets:controls",
        "//gui/views/widgets:theme",
        "@deps//:qt_core",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "inputs_table",
    deps = [
        "//gui/models:workbench",
        "//gui/views/widgets:cell_delegate",
        "//gui/views/widgets:theme",
        "@deps//:qt_core",
        "@deps//:qt_widgets",
    ],
)
