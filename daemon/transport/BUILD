load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = [
    "//daemon:__subpackages__",
    "//tests:__subpackages__",
])

cc_library(
    name = "unix_socket",
    srcs = ["unix_socket.cc"],
    hdrs = ["unix_socket.h"],
    deps = [
        ":file_descriptor",
        "@deps//:absl",
    ],
)

cc_library(
    name = "tcp_address",
    srcs = ["tcp_address.cc"],
    hdrs = ["tcp_address.h"],
    deps = ["//runtime/core:status_macros"],
)

cc_library(
    name = "peer_user",
    srcs = ["peer_user.cc"],
    hdrs = ["peer_user.h"],
    deps = [":tcp_address"],
)

cc_library(
    name = "listener",
    srcs = ["listener.cc"],
    hdrs = ["listener.h"],
    deps = [
        ":peer_user",
        ":tcp_address",
        ":unix_socket",
    ],
)

cc_library(
    name = "adopted_sockets",
    srcs = ["adopted_sockets.cc"],
    hdrs = ["adopted_sockets.h"],
)

cc_library(
    name = "forward",
    srcs = ["forward.cc"],
    hdrs = ["forward.h"],
    deps = [
        ":unix_socket",
        "//runtime/core:status_macros",
    ],
)

cc_library(
    name = "wire_message",
    srcs = ["wire_message.cc"],
    hdrs = ["wire_message.h"],
    deps = [
        "@deps//:absl",
        "@deps//:protobuf",
    ],
)

cc_library(
    name = "grpc_status",
    hdrs = ["grpc_status.h"],
    deps = [
        ":wire_message",
        "@deps//:grpc",
    ],
)

cc_test(
    name = "transport_test",
    srcs = ["transport_test.cc"],
    deps = [
        ":adopted_sockets",
        ":listener",
        ":peer_user",
        ":unix_socket",
        ":wire_message",
        "//tests/harness:temporary_directory",
        "@deps//:gtest_main",
    ],
)

cc_library(
    name = "large_tensors",
    srcs = ["large_tensors.cc"],
    hdrs = ["large_tensors.h"],
    deps = [
        "//proto/tensorflow:tensor",
        "//runtime/formats:tensor_proto",
    ],
)

cc_library(
    name = "byte_buffer",
    hdrs = ["byte_buffer.h"],
    deps = [
        "@deps//:absl",
        "@deps//:grpc",
    ],
)

cc_library(
    name = "node_tag",
    hdrs = ["node_tag.h"],
    deps = ["//runtime/graph:node_error"],
)

cc_library(
    name = "windows",
    hdrs = ["windows.h"],
)

cc_library(
    name = "tls",
    srcs = ["tls.cc"],
    hdrs = ["tls.h"],
    deps = [
        "//runtime/core:status_macros",
        "//runtime/formats:file",
        "@deps//:absl",
        "@deps//:crypto",
        "@deps//:grpc",
    ],
)

cc_library(
    name = "channel_arguments",
    hdrs = ["channel_arguments.h"],
    deps = ["@deps//:grpc"],
)

cc_library(
    name = "file_descriptor",
    hdrs = ["file_descriptor.h"],
)
