load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//daemon:__subpackages__"])

cc_library(
    name = "recorder",
    srcs = ["recorder.cc"],
    hdrs = ["recorder.h"],
    deps = [
        "//proto/stepscope:run",
        "//runtime/core:cancellation",
        "//runtime/core:status_macros",
        "//runtime/trace:step_joiner",
    ],
)

cc_library(
    name = "function_store",
    srcs = ["function_store.cc"],
    hdrs = ["function_store.h"],
    deps = [
        "//proto/tensorflow:eager_service",
        "//proto/tensorflow:graph",
    ],
)

cc_library(
    name = "operation_plans",
    srcs = ["operation_plans.cc"],
    hdrs = ["operation_plans.h"],
    deps = [
        ":function_store",
        ":spanning_functions",
        "//daemon/cluster:master",
        "//daemon/cluster:python_ops",
        "//runtime/eager:call_graph",
        "//runtime/formats:graph_def",
        "//runtime/passes/build:prune",
        "//runtime/session:plan_cache",
        "//runtime/session:plan_placing",
    ],
)

cc_library(
    name = "eager_context",
    srcs = ["eager_context.cc"],
    hdrs = ["eager_context.h"],
    deps = [
        ":operation_plans",
        "//daemon/worker:worker_session",
        "//runtime/eager:handles",
    ],
)

cc_library(
    name = "eager_service",
    srcs = ["eager_service.cc"],
    hdrs = ["eager_service.h"],
    deps = [
        ":eager_context",
        "//daemon/transport:grpc_status",
    ],
)

cc_library(
    name = "spanning_functions",
    srcs = ["spanning_functions.cc"],
    hdrs = ["spanning_functions.h"],
    deps = [
        "//daemon/cluster:master",
        "//runtime/eager:call_graph",
        "//runtime/formats:graph_def",
        "//runtime/ops:host_values",
        "//runtime/ops:traits_of",
    ],
)
