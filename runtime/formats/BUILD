load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = [
    "//daemon:__subpackages__",
    "//runtime:__subpackages__",
    "//tests:__subpackages__",
    "//tools/bench:__pkg__",
])

cc_library(
    name = "tensor_proto",
    srcs = ["tensor_proto.cc"],
    hdrs = ["tensor_proto.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//proto/tensorflow:tensor",
        "//runtime/core:status_macros",
        "//runtime/core:tensor",
        "//runtime/graph:literal",
        "@deps//:absl",
        "@deps//:protobuf",
    ],
)

cc_library(
    name = "graph_def",
    srcs = [
        "function_def.cc",
        "function_def.h",
        "graph_def.cc",
        "node_attrs.cc",
    ],
    hdrs = [
        "graph_def.h",
        "node_attrs.h",
    ],
    deps = [
        ":tensor_proto",
        "//proto/tensorflow:function",
        "//proto/tensorflow:graph",
        "//proto/tensorflow:node_def",
        "//runtime/core:allocator",
        "//runtime/core:status_macros",
        "//runtime/graph",
        "//runtime/graph:attrs",
        "//runtime/graph:node_error",
        "@deps//:absl",
    ],
)

cc_library(
    name = "file",
    srcs = ["file.cc"],
    hdrs = ["file.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//runtime/core:status_macros",
        "@deps//:absl",
    ],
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
        ":tensor_proto",
        "//proto/tensorflow:tensor",
        "//runtime/core:shape",
        "//runtime/core:status_macros",
        "//runtime/core:tensor",
        "@deps//:absl",
        "@deps//:protobuf",
    ],
)

cc_library(
    name = "npz",
    srcs = ["npz.cc"],
    hdrs = ["npz.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":file",
        ":npy",
        "//proto/tensorflow:tensor",
        "//runtime/core:status_macros",
        "//runtime/core:tensor",
        "@deps//:absl",
        "@deps//:protobuf",
        "@deps//:zip",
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
        ":npz",
        ":tensor_proto",
        "//proto/tensorflow:tensor",
        "//runtime/core:status_macros",
        "//runtime/core:tensor",
        "@deps//:absl",
        "@deps//:protobuf",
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
        "@deps//:absl",
        "@deps//:gtest_main",
    ],
)

cc_test(
    name = "graph_def_test",
    size = "small",
    srcs = ["graph_def_test.cc"],
    deps = [
        ":graph_def",
        ":tensor_proto",
        "//proto/tensorflow:graph",
        "//runtime/core:allocator",
        "@deps//:gtest_main",
        "@deps//:protobuf",
    ],
)

cc_library(
    name = "model_wire",
    srcs = ["model_wire.cc"],
    hdrs = ["model_wire.h"],
    deps = ["@deps//:protobuf"],
)

cc_library(
    name = "model_text",
    srcs = ["model_text.cc"],
    hdrs = ["model_text.h"],
    deps = [
        ":model_wire",
        "//runtime/core:nearest_name",
        "//runtime/core:status_macros",
        "@deps//:absl",
        "@deps//:protobuf",
        "@deps//:re2",
    ],
)

cc_library(
    name = "model_kind",
    srcs = ["model_kind.cc"],
    hdrs = ["model_kind.h"],
    deps = [
        ":model_text",
        ":model_wire",
        "//proto/tensorflow:saved_model",
        "//runtime/core:status_macros",
        "@deps//:absl",
        "@deps//:protobuf",
    ],
)

cc_library(
    name = "model_paths",
    srcs = ["model_paths.cc"],
    hdrs = ["model_paths.h"],
    visibility = [
        "//daemon:__subpackages__",
        "//runtime:__subpackages__",
        "//tools/cli:__pkg__",
    ],
    deps = [
        ":model_kind",
        "//runtime/core:status_macros",
        "@deps//:absl",
        "@deps//:protobuf",
    ],
)

cc_library(
    name = "sha256",
    srcs = ["sha256.cc"],
    hdrs = ["sha256.h"],
    deps = [
        ":file",
        "//runtime/core:status_macros",
        "@deps//:absl",
        "@deps//:crypto",
        "@deps//:protobuf",
    ],
)

cc_library(
    name = "model",
    srcs = [
        "model.cc",
        "model_meta_graph.cc",
        "model_meta_graph.h",
        "model_objects.cc",
        "model_objects.h",
        "model_signatures.cc",
        "model_signatures.h",
    ],
    hdrs = ["model.h"],
    deps = [
        ":file",
        ":graph_def",
        ":model_kind",
        ":model_paths",
        ":model_text",
        ":model_wire",
        ":sha256",
        ":tensor_proto",
        "//proto/tensorflow:meta_graph",
        "//proto/tensorflow:queue_runner",
        "//proto/tensorflow:saved_model",
        "//runtime/core:allocator",
        "//runtime/core:status_macros",
        "//runtime/graph",
        "@deps//:absl",
        "@deps//:protobuf",
    ],
)

cc_test(
    name = "model_test",
    size = "small",
    srcs = ["model_test.cc"],
    deps = [
        ":model",
        ":model_paths",
        ":model_text",
        "//proto/tensorflow:saved_model",
        "@deps//:absl",
        "@deps//:gtest_main",
        "@deps//:protobuf",
    ],
)

cc_library(
    name = "example",
    srcs = ["example.cc"],
    hdrs = ["example.h"],
    deps = [
        "//proto/tensorflow:example",
        "//runtime/core:tensor",
        "@deps//:protobuf",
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

cc_library(
    name = "summary",
    srcs = ["summary.cc"],
    hdrs = ["summary.h"],
    deps = [
        ":tensor_proto",
        "//proto/tensorflow:event",
    ],
)

cc_library(
    name = "saved_variant",
    srcs = ["saved_variant.cc"],
    hdrs = ["saved_variant.h"],
    deps = [
        ":tensor_proto",
    ],
)

cc_library(
    name = "graph_export",
    srcs = ["graph_export.cc"],
    hdrs = ["graph_export.h"],
    deps = [
        ":attr_export",
        "//proto/tensorflow:graph",
        "//runtime/graph",
    ],
)

cc_library(
    name = "data_model",
    srcs = ["data_model.cc"],
    hdrs = ["data_model.h"],
    deps = [
        "//proto/profilers:data_model",
        "@deps//:absl",
    ],
)

cc_library(
    name = "type_spec",
    srcs = ["type_spec.cc"],
    hdrs = ["type_spec.h"],
    deps = [
        "//proto/tensorflow:struct",
        "//runtime/core:status_macros",
        "@deps//:protobuf",
    ],
)
