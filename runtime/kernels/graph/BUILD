cc_library(
    name = "graph",
    srcs = [
        "check_ops.cc",
        "control_flow_ops.cc",
        "dataflow_ops.cc",
        "graph_ops.cc",
        "pass_on.h",
    ],
    visibility = ["//runtime:__subpackages__"],
    deps = ["//runtime/ops:op"],
    alwayslink = True,
)
