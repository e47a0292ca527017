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
        "//docs:manual",
        "//examples:example_model",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//daemon:version",
        "//daemon/client:client_options",
        "//gui/models:workbench",
        "//gui/views/widgets:theme",
        "//gui/views/window:main_window",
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
        "//gui/views/graph:graph_canvas",
        "//gui/views/timeline:timeline_view",
        "//gui/views/widgets:theme",
        "//gui/views/window:main_window",
        "//tests/harness:test_daemon",
        "@deps//:absl",
        "@deps//:qt_core",
        "@deps//:qt_widgets",
    ],
)

qt_cc_test(
    name = "window_test",
    srcs = [
        "model_viewer_test.cc",
        "running_test.cc",
        "window_fixture.h",
        "window_test.cc",
    ],
    data = [
        "//docs:manual",
        "//examples:example_model",
        "//runtime/devices/simulated:libsimulated_gpu.so",
    ],
    deps = [
        "//daemon/client",
        "//gui/models:workbench",
        "//gui/testing:gestures",
        "//gui/testing:test_main",
        "//gui/views/compare:sweep_chart",
        "//gui/views/graph:graph_canvas",
        "//gui/views/timeline:timeline_view",
        "//gui/views/tune:trial_plot",
        "//gui/views/widgets:message_banner",
        "//gui/views/widgets:theme",
        "//gui/views/window:main_window",
        "//runtime/formats:file",
        "//runtime/formats:tensor_file",
        "//runtime/formats/checkpoint:checkpoint_writer",
        "//tests/harness:test_daemon",
        "@deps//:qt_core",
        "@deps//:qt_widgets",
        "@deps//:zip",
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
        "//gui/views/graph:graph_canvas",
        "//gui/views/timeline:timeline_view",
        "//gui/views/widgets:theme",
        "//gui/views/window:main_window",
        "//proto/tensorflow:graph",
        "//runtime/formats:file",
        "//runtime/profile/analysis:step_times",
        "//tests/harness:test_daemon",
        "@deps//:absl",
    ],
)
