load("//tools/rules:cc.bzl", "cc_library")

# The ops that need more of a step than other kernels do: its watcher, its
# partial feeds and fetches, and its links to other tasks.
cc_library(
    name = "ops",
    srcs = [
        "collective_ops.cc",
        "scope_ops.cc",
        "transfer_ops.cc",
    ],
    visibility = ["//runtime/executor:__pkg__"],
    deps = [
        "//runtime/cluster:rendezvous",
        "//runtime/executor:step_scope",
        "//runtime/ops:evaluate",
        "//runtime/ops:op",
        "//runtime/ops:op_traits",
    ],
    alwayslink = True,
)
