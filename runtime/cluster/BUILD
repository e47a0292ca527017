load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = [
    "//daemon:__subpackages__",
    "//runtime:__subpackages__",
])

cc_library(
    name = "transfer_key",
    srcs = ["transfer_key.cc"],
    hdrs = ["transfer_key.h"],
    deps = [
        "//runtime/core:status_macros",
        "//runtime/graph:attrs",
    ],
)

cc_library(
    name = "waiting",
    hdrs = ["waiting.h"],
    deps = ["//runtime/core:tensor"],
)

cc_library(
    name = "mailbox",
    srcs = ["mailbox.cc"],
    hdrs = ["mailbox.h"],
    deps = [
        ":transfer_key",
        ":waiting",
    ],
)

cc_library(
    name = "collective_table",
    srcs = ["collective_table.cc"],
    hdrs = ["collective_table.h"],
    deps = [
        ":waiting",
        "//runtime/graph:device_name",
        "//runtime/ops:evaluate",
    ],
)

cc_library(
    name = "rendezvous",
    srcs = ["rendezvous.cc"],
    hdrs = ["rendezvous.h"],
    deps = [
        ":collective_table",
        ":mailbox",
    ],
)
