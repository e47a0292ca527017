package(default_visibility = [
    "//daemon:__subpackages__",
    "//runtime:__subpackages__",
    "//tests:__subpackages__",
])

cc_library(
    name = "tensor_proto",
    srcs = ["tensor_proto.cc"],
    hdrs = ["tensor_proto.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//proto/tensorflow:tensor",
        "//runtime/graph:literal",
    ],
)

cc_library(
    name = "graph_def",
    srcs = ["graph_def.cc"],
    hdrs = ["graph_def.h"],
    deps = [
        ":tensor_proto",
        "//proto/tensorflow:graph",
        "//runtime/graph",
        "//runtime/graph:node_error",
    ],
)

cc_library(
    name = "file",
    srcs = ["file.cc"],
    hdrs = ["file.h"],
    visibility = ["//visibility:public"],
    deps = ["//runtime/core:status_macros"],
)

cc_library(
    name = "npy",
    srcs = [
        "npy.cc",
        "npy_header.cc",
        "npy_header.h",
    ],
    hdrs = ["npy.h"],
    deps = ["//runtime/core:tensor"],
)

cc_library(
    name = "tensor_file",
    srcs = ["tensor_file.cc"],
    hdrs = ["tensor_file.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":file",
        ":npy",
        ":tensor_proto",
    ],
)

cc_test(
    name = "tensor_file_test",
    srcs = ["tensor_file_test.cc"],
    deps = [
        ":file",
        ":npy",
        ":tensor_file",
        "@deps//:gtest_main",
    ],
)
