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
    srcs = [
        "function_def.cc",
        "function_def.h",
        "graph_def.cc",
        "node_attrs.cc",
        "node_attrs.h",
    ],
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
    deps = [
        ":file",
        "//runtime/core:tensor",
    ],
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
    size = "small",
    srcs = ["tensor_file_test.cc"],
    deps = [
        ":file",
        ":npy",
        ":tensor_file",
        "@deps//:gtest_main",
    ],
)

cc_test(
    name = "graph_def_test",
    size = "small",
    srcs = ["graph_def_test.cc"],
    deps = [
        ":graph_def",
        "@deps//:gtest_main",
    ],
)

cc_library(
    name = "model",
    srcs = [
        "model.cc",
        "model_kind.cc",
        "model_kind.h",
        "model_meta_graph.cc",
        "model_meta_graph.h",
        "model_paths.cc",
        "model_paths.h",
        "model_signatures.cc",
        "model_signatures.h",
        "model_text.cc",
        "model_text.h",
        "model_wire.cc",
        "model_wire.h",
    ],
    hdrs = ["model.h"],
    deps = [
        ":file",
        ":graph_def",
        "//proto/tensorflow:saved_model",
        "@deps//:crypto",
    ],
)

cc_test(
    name = "model_test",
    size = "small",
    srcs = ["model_test.cc"],
    deps = [
        ":model",
        "//proto/tensorflow:saved_model",
        "@deps//:gtest_main",
    ],
)

cc_library(
    name = "example",
    srcs = ["example.cc"],
    hdrs = ["example.h"],
    deps = [
        "//proto/tensorflow:example",
        "//runtime/core:tensor",
    ],
)

cc_library(
    name = "attr_export",
    srcs = ["attr_export.cc"],
    hdrs = ["attr_export.h"],
    deps = [
        ":tensor_proto",
        "//proto/tensorflow:node_def",
        "//runtime/graph:attrs",
    ],
)
