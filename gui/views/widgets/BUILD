load("//tools/rules:cc.bzl", "cc_library")
load("//tools/rules:qt.bzl", "qt_cc_library")

package(default_visibility = ["//gui:__subpackages__"])

qt_cc_library(
    name = "theme",
    deps = [
        "//gui/models:option_outcome",
        "@deps//:qt_core",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "cell_delegate",
    deps = [
        ":theme",
        "//gui/models:item_roles",
        "//gui/models:text",
        "@deps//:qt_core",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
    ],
)

cc_library(
    name = "chart",
    hdrs = ["chart.h"],
    deps = [
        "//gui/models:text",
        "//gui/models:view_state",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "controls",
    deps = [
        ":theme",
        "//gui/models:text",
        "//gui/models:view_state",
        "//runtime/profile/report:units",
        "@deps//:qt_core",
        "@deps//:qt_widgets",
    ],
)

cc_library(
    name = "data_table",
    hdrs = ["data_table.h"],
    deps = [
        ":cell_delegate",
        ":theme",
        "@deps//:qt_core",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "list_dialog",
    deps = [
        ":cell_delegate",
        ":theme",
        "//gui/models:option_list",
        "//gui/models:options_model",
        "//gui/models:text",
        "@deps//:qt_core",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "message_banner",
    deps = [
        ":theme",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "node_menu",
    deps = [
        "//gui/models:text",
        "//gui/models:view_state",
        "@deps//:qt_gui",
        "@deps//:qt_widgets",
    ],
)

cc_library(
    name = "part_color",
    hdrs = ["part_color.h"],
    deps = [
        ":theme",
        "//runtime/profile/analysis:breakdown",
    ],
)
