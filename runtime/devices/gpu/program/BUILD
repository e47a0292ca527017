load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = [
    "//runtime:__subpackages__",
    "//tools:__subpackages__",
])

cc_library(
    name = "program",
    srcs = ["program.cc"],
    hdrs = [
        "compile_options.h",
        "operations.h",
        "program.h",
    ],
    deps = [
        "//runtime/core:tensor",
        "//runtime/ops/portable:scalar_program",
    ],
)

cc_library(
    name = "builder",
    srcs = [
        "builder.cc",
        "merge_views.cc",
    ],
    hdrs = [
        "builder.h",
        "merge_views.h",
    ],
    deps = [":program"],
)

cc_library(
    name = "schedule",
    srcs = ["schedule.cc"],
    hdrs = ["schedule.h"],
    deps = [":program"],
)

cc_library(
    name = "job_launcher",
    hdrs = ["job_launcher.h"],
    deps = ["//runtime/devices/work"],
)

cc_test(
    name = "builder_test",
    size = "small",
    srcs = ["builder_test.cc"],
    deps = [
        ":builder",
        "@deps//:gtest_main",
    ],
)
