load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//daemon:__subpackages__"])

cc_library(
    name = "cluster_spec",
    srcs = ["cluster_spec.cc"],
    hdrs = ["cluster_spec.h"],
    deps = [
        "//proto/tensorflow:cluster",
        "//runtime/core:status_macros",
        "//runtime/graph:device_name",
        "@deps//:json",
        "@deps//:re2",
    ],
)

cc_library(
    name = "step_table",
    srcs = ["step_table.cc"],
    hdrs = ["step_table.h"],
    deps = [
        "//runtime/cluster:mailbox",
        "//runtime/core:cancellation",
    ],
)

cc_library(
    name = "variant_proto",
    srcs = ["variant_proto.cc"],
    hdrs = ["variant_proto.h"],
    deps = [
        "//proto/tensorflow:tensor",
        "//runtime/formats:tensor_proto",
        "//runtime/kernels/list:optional",
        "//runtime/kernels/list:tensor_list",
    ],
)

cc_library(
    name = "wire_tensors",
    srcs = ["wire_tensors.cc"],
    hdrs = ["wire_tensors.h"],
    deps = [":variant_proto"],
)

cc_library(
    name = "task",
    srcs = ["task.cc"],
    hdrs = ["task.h"],
    deps = [
        ":cluster_spec",
        ":step_table",
        ":wire_tensors",
        "//proto/tensorflow:device_attributes",
        "//runtime/cluster:collective_table",
        "//runtime/devices:device",
    ],
)

cc_library(
    name = "tensor_reply",
    srcs = ["tensor_reply.cc"],
    hdrs = ["tensor_reply.h"],
    deps = [
        ":task",
        "//daemon/transport:large_tensors",
        "//proto/tensorflow:worker",
        "@deps//:grpc",
    ],
)

cc_library(
    name = "peers",
    srcs = ["peers.cc"],
    hdrs = ["peers.h"],
    deps = [
        ":task",
        ":tensor_reply",
        "//daemon/transport:byte_buffer",
        "//daemon/transport:channel_arguments",
        "//daemon/transport:grpc_status",
        "//daemon/transport:windows",
        "//proto/stepscope:collectives",
        "//runtime/cluster:rendezvous",
    ],
)

cc_library(
    name = "task_traces",
    srcs = ["task_traces.cc"],
    hdrs = ["task_traces.h"],
    deps = [
        "//proto/tensorflow:cost_graph",
        "//proto/tensorflow:step_stats",
        "//runtime/cluster:mailbox",
    ],
)

cc_library(
    name = "cluster_step",
    srcs = ["cluster_step.cc"],
    hdrs = ["cluster_step.h"],
    deps = [
        ":remote_graphs",
        ":task_traces",
        "//runtime/session:step_plan",
    ],
)

cc_library(
    name = "master",
    srcs = ["master.cc"],
    hdrs = ["master.h"],
    deps = [
        ":cluster_plan",
        ":python_ops",
        "//runtime/formats:attr_export",
        "//runtime/passes/tasks:split_tasks",
        "//runtime/session",
        "//runtime/session:settings",
    ],
)

cc_test(
    name = "task_traces_test",
    size = "small",
    srcs = ["task_traces_test.cc"],
    deps = [
        ":task_traces",
        "@deps//:gtest_main",
    ],
)

cc_library(
    name = "member_watch",
    srcs = ["member_watch.cc"],
    hdrs = ["member_watch.h"],
    deps = [":peers"],
)

cc_library(
    name = "remote_graphs",
    srcs = ["remote_graphs.cc"],
    hdrs = ["remote_graphs.h"],
    deps = [
        ":peers",
        "//proto/tensorflow:worker",
    ],
)

cc_library(
    name = "cluster_plan",
    srcs = ["cluster_plan.cc"],
    hdrs = ["cluster_plan.h"],
    deps = [
        ":cluster_step",
        ":remote_graphs",
        "//runtime/core:status_macros",
        "//runtime/session",
        "//runtime/session:partial_run",
        "//runtime/trace/import:run_metadata_import",
    ],
)

cc_library(
    name = "python_ops",
    srcs = ["python_ops.cc"],
    hdrs = ["python_ops.h"],
    deps = [
        "//proto/tensorflow:graph",
        "//runtime/ops:op",
        "//runtime/ops:op_traits",
    ],
)
