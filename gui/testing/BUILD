load("//tools/rules:cc.bzl", "cc_library")
load("//tools/rules:qt.bzl", "qt_cc_library")

package(
    default_testonly = True,
    default_visibility = ["//gui:__subpackages__"],
)

cc_library(
    name = "test_main",
    srcs = ["test_main.cc"],
    deps = [
        "@deps//:gtest",
        "@deps//:qt_test",
        "@deps//:qt_widgets",
    ],
)

cc_library(
    name = "gestures",
    hdrs = ["gestures.h"],
    # Qt's test library declares its widget functions only if these are set.
    defines = [
        "QT_GUI_LIB",
        "QT_WIDGETS_LIB",
    ],
    deps = [
        "@deps//:absl",
        "@deps//:qt_test",
        "@deps//:qt_widgets",
    ],
)

qt_cc_library(
    name = "sample_run",
    deps = [
        "//gui/models:run_analysis",
        "//proto/stepscope:run",
        "//runtime/trace:trace_builder",
        "//runtime/trace/import:run_metadata_import",
        "@deps//:absl",
    ],
)
