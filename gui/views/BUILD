load("//tools/rules:qt.bzl", "qt_cc_test")

package(default_visibility = ["//gui:__subpackages__"])

qt_cc_test(
    name = "views_test",
    size = "small",
    srcs = [
        "config_panel_test.cc",
        "graph_test.cc",
        "run_views_fixture.h",
        "timeline_test.cc",
        "views_test.cc",
    ],
    deps = [
        "//gui/models:ops_model",
        "//gui/models:placement_model",
        "//gui/testing:gestures",
        "//gui/testing:sample_run",
        "//gui/testing:test_main",
        "//gui/views/config:config_panel",
        "//gui/views/details:details_view",
        "//gui/views/graph:graph_canvas",
        "//gui/views/graph:graph_labels",
        "//gui/views/memory:memory_view",
        "//gui/views/ops:icicle_chart",
        "//gui/views/ops:ops_view",
        "//gui/views/ops:roofline_chart",
        "//gui/views/overview:overview_charts",
        "//gui/views/timeline:timeline_view",
        "//gui/views/widgets:part_color",
        "//gui/views/widgets:theme",
        "//gui/views/window:run_views",
        "//proto/stepscope:run",
        "@deps//:qt_widgets",
    ],
)
