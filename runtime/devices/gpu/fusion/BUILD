load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//runtime:__subpackages__"])

cc_library(
    name = "launch_graph",
    srcs = ["launch_graph.cc"],
    hdrs = ["launch_graph.h"],
    deps = ["@deps//:absl"],
)

cc_library(
    name = "fuse_loops",
    srcs = [
        "fuse_loops.cc",
        "loop_draft.cc",
        "roots.cc",
    ],
    hdrs = [
        "fuse_loops.h",
        "loop_draft.h",
        "roots.h",
    ],
    deps = [
        ":launch_graph",
        "//runtime/devices/gpu/libraries:convolution_tensors",
        "//runtime/devices/gpu/program:schedule",
    ],
)

cc_library(
    name = "shrink_broadcasts",
    srcs = ["shrink_broadcasts.cc"],
    hdrs = ["shrink_broadcasts.h"],
    deps = ["//runtime/devices/gpu/program:builder"],
)

cc_library(
    name = "schedule_program",
    srcs = ["schedule_program.cc"],
    hdrs = ["schedule_program.h"],
    deps = [
        ":fuse_loops",
        ":shrink_broadcasts",
        "//runtime/devices/gpu/codegen:scan_shape",
        "//runtime/devices/gpu/libraries:attention_match",
        "//runtime/devices/gpu/libraries:convolution_match",
        "//runtime/devices/gpu/libraries:convolution_rewrite",
        "//runtime/devices/gpu/libraries:flush_denormals",
        "//runtime/devices/gpu/libraries:matmul_match",
        "//runtime/devices/gpu/libraries:matmul_rewrites",
    ],
)

cc_test(
    name = "fusion_test",
    size = "small",
    srcs = [
        "launch_graph_test.cc",
        "schedule_program_test.cc",
    ],
    deps = [
        ":launch_graph",
        ":schedule_program",
        "//runtime/devices/gpu/program:builder",
        "//runtime/devices/work:library_plans",
        "@deps//:gtest_main",
    ],
)
