load("//tools/rules:cc.bzl", "UNOPTIMISED", "cc_library")

package(default_visibility = [
    "//runtime/executor:__subpackages__",
    "//runtime/passes:__subpackages__",
    "//runtime/session:__pkg__",
])

cc_library(
    name = "step_graph",
    srcs = ["step_graph.cc"],
    hdrs = ["step_graph.h"],
    deps = [
        "//runtime/graph",
        "//runtime/graph:dependency_order",
        "//runtime/ops:op",
        "//runtime/ops:op_traits",
    ],
)

cc_library(
    name = "node_groups",
    srcs = ["node_groups.cc"],
    hdrs = ["node_groups.h"],
    deps = [":step_graph"],
)

cc_library(
    name = "op_names",
    hdrs = ["op_names.h"],
    visibility = ["//runtime:__subpackages__"],
)

cc_library(
    name = "infer_shapes",
    srcs = ["infer_shapes.cc"],
    hdrs = ["infer_shapes.h"],
    deps = [
        ":step_graph",
        "//runtime/graph:node_error",
    ],
)

cc_library(
    name = "known_shapes",
    srcs = ["known_shapes.cc"],
    hdrs = ["known_shapes.h"],
    deps = [
        ":op_names",
        ":step_graph",
        "//runtime/ops:evaluate",
        "//runtime/ops:op_traits",
    ],
)

cc_library(
    name = "describe_tensors",
    srcs = ["describe_tensors.cc"],
    hdrs = ["describe_tensors.h"],
    visibility = [
        "//daemon:__subpackages__",
        "//runtime:__subpackages__",
    ],
    deps = [
        ":infer_shapes",
        ":op_names",
        "//runtime/ops:traits_of",
    ],
)

cc_library(
    name = "matmul_labels",
    srcs = ["matmul_labels.cc"],
    hdrs = ["matmul_labels.h"],
    deps = [
        ":op_names",
        ":step_graph",
        "//runtime/ops:contraction",
        "//runtime/ops:einsum_equation",
        "//runtime/ops:op_traits",
    ],
)

# These run in //runtime/passes:passes_test.
cc_library(
    name = "tests",
    testonly = True,
    srcs = ["step_graph_test.cc"],
    copts = UNOPTIMISED,
    visibility = ["//runtime/passes:__pkg__"],
    deps = [
        ":describe_tensors",
        "//runtime/passes:pass_testing",
    ],
    alwayslink = True,
)
