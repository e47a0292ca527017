load("//tools/rules:cc.bzl", "cc_test")
load("//tools/rules:relocatable.bzl", "RELOCATABLE")

cc_test(
    name = "lowering_test",
    srcs = [
        "control_flow_test.cc",
        "graph_writer.cc",
        "graph_writer.h",
        "layout_test.cc",
        "lowering_testing.cc",
        "lowering_testing.h",
        "recurrence_test.cc",
        "//runtime/session:session_testing.h",
    ],
    linkopts = RELOCATABLE,
    deps = [
        "//runtime/devices/simulated:test_gpus",
        "//runtime/kernels",
        "//runtime/ops:op_testing",
        "//runtime/session",
    ],
)
