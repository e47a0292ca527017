load("//tools/rules:cc.bzl", "cc_library")

cc_library(
    name = "graph",
    srcs = [
        "call_ops.cc",
        "control_flow_ops.cc",
        "dataflow_ops.cc",
        "graph_ops.cc",
        "pass_on.h",
        "print_ops.cc",
    ],
    visibility = ["//runtime:__subpackages__"],
    deps = [
        "//runtime/formats/checkpoint:confined_file",
        "//runtime/graph:device_name",
        "//runtime/kernels/array:operands",
        "//runtime/kernels/string:text_budget",
        "//runtime/ops:composition",
        "//runtime/ops:kernel_host",
        "//runtime/ops:loop_body",
        "//runtime/ops:op",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)
