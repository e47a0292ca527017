load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = [
    "//daemon:__subpackages__",
    "//runtime:__subpackages__",
    "//tests:__subpackages__",
])

cc_library(
    name = "literal",
    srcs = ["literal.cc"],
    hdrs = ["literal.h"],
    deps = ["//runtime/core:tensor"],
)

cc_library(
    name = "attrs",
    srcs = ["attrs.cc"],
    hdrs = ["attrs.h"],
    deps = [":literal"],
)

cc_library(
    name = "graph",
    srcs = ["graph.cc"],
    hdrs = [
        "function.h",
        "graph.h",
    ],
    deps = [
        ":attrs",
        "//runtime/core:nearest_name",
    ],
)

cc_library(
    name = "node_error",
    srcs = ["node_error.cc"],
    hdrs = ["node_error.h"],
    deps = ["//runtime/core:status_macros"],
)

cc_library(
    name = "device_name",
    srcs = ["device_name.cc"],
    hdrs = ["device_name.h"],
    deps = ["//runtime/core:status_macros"],
)

cc_library(
    name = "step_signature",
    hdrs = ["step_signature.h"],
)

cc_library(
    name = "dependency_order",
    srcs = ["dependency_order.cc"],
    hdrs = ["dependency_order.h"],
    deps = [":graph"],
)

cc_library(
    name = "graph_testing",
    testonly = True,
    hdrs = ["graph_testing.h"],
    deps = [":graph"],
)

cc_test(
    name = "graph_test",
    size = "small",
    srcs = ["graph_test.cc"],
    deps = [
        ":dependency_order",
        ":device_name",
        ":graph_testing",
        "@deps//:gtest_main",
    ],
)
