load("//tools/rules:cc.bzl", "UNOPTIMISED", "cc_binary")
load("//tools/rules:qt.bzl", "qt_cc_test")

alias(
    name = "gui",
    actual = ":stepscope-gui",
    visibility = ["//visibility:public"],
)

cc_binary(
    name = "stepscope-gui",
    srcs = ["main.cc"],
    # Nearly all of this file's build time goes into optimising CLI11.
    copts = UNOPTIMISED,
    data = [
        "//daemon:stepscoped",
        "//examples:example_model",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//daemon:version",
        "//daemon/client:client_options",
        "//gui/models:workbench",
        "//gui/views:main_window",
        "//gui/views:theme",
        "@deps//:cli11",
        "@deps//:qt_core",
        "@deps//:qt_widgets",
    ],
)

cc_binary(
    name = "screenshot",
    testonly = True,
    srcs = ["screenshot.cc"],
    copts = UNOPTIMISED,
    data = ["//examples:example_model"],
    env = {"QT_QPA_PLATFORM": "offscreen"},
    deps = [
        "//gui/models:workbench",
        "//gui/testing:gestures",
        "//gui/views:graph_canvas",
        "//gui/views:main_window",
        "//gui/views:theme",
        "//tests/harness:test_daemon",
        "@deps//:absl",
        "@deps//:qt_core",
        "@deps//:qt_widgets",
    ],
)

qt_cc_test(
    name = "window_test",
    srcs = ["window_test.cc"],
    data = ["//examples:example_model"],
    deps = [
        "//daemon/client",
        "//gui/models:workbench",
        "//gui/testing:gestures",
        "//gui/testing:test_main",
        "//gui/views:main_window",
        "//gui/views:message_banner",
        "//gui/views:theme",
        "//gui/views:timeline_view",
        "//gui/views:trial_plot",
        "//runtime/formats:file",
        "//tests/harness:test_daemon",
        "@deps//:qt_core",
        "@deps//:qt_widgets",
    ],
)

cc_binary(
    name = "benchmark",
    testonly = True,
    srcs = ["benchmark.cc"],
    env = {"QT_QPA_PLATFORM": "offscreen"},
    deps = [
        "//daemon/client",
        "//gui/models:workbench",
        "//gui/testing:gestures",
        "//gui/testing:sample_run",
        "//gui/views:graph_canvas",
        "//gui/views:main_window",
        "//gui/views:theme",
        "//gui/views:timeline_view",
        "//runtime/profile:step_times",
        "//tests/harness:test_daemon",
        "@deps//:absl",
    ],
)
