cc_library(
    name = "graph",
    srcs = ["graph_ops.cc"],
    visibility = ["//runtime:__subpackages__"],
    deps = ["//runtime/ops:op"],
    alwayslink = True,
)
