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
    deps = ["//runtime/core:status_macros","//runtime/core:tensor","@deps//:absl","@deps//:protobuf",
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
    deps = ["//proto/tensorflow:function","//proto/tensorflow:node_def","//runtime/core:allocator","//runtime/core:status_macros","//runtime/graph:attrs","@deps//:absl",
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
    deps = ["@deps//:absl","//runtime/core:status_macros"],
)

cc_library(
    name = "npy",
    srcs = [
        "npy.cc",
        "npy_header.cc",
        "npy_header.h",
    ],
    hdrs = ["npy.h"],
    deps = ["//runtime/core:shape","//runtime/core:status_macros","@deps//:absl",
        ":file",
        "//runtime/core:tensor",
    ],
)

cc_library(
    name = "tensor_file",
    srcs = ["tensor_file.cc"],
    hdrs = ["tensor_file.h"],
    visibility = ["//visibility:public"],
    deps = ["//proto/tensorflow:tensor","//runtime/core:status_macros","//runtime/core:tensor","@deps//:absl",
        ":file",
        ":npy",
        ":tensor_proto",
    ],
)

cc_test(
    name = "tensor_file_test",
    size = "small",
    srcs = ["tensor_file_test.cc"],
    deps = ["@deps//:absl",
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
    deps = ["//proto/tensorflow:graph","//runtime/core:allocator",":tensor_proto","@deps//:protobuf",
        ":graph_def",
        "@deps//:gtest_main",
    ],
)

cc_library(
    name = "model_wire",
    srcs = ["model_wire.cc"],
    hdrs = ["model_wire.h"],
    deps = ["@deps//:protobuf",],
)

cc_library(
    name = "model_text",
    srcs = ["model_text.cc"],
    hdrs = ["model_text.h"],
    deps = ["//runtime/core:status_macros",":model_wire","@deps//:absl","@deps//:protobuf",],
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
    ],
    hdrs = ["model.h"],
    deps = ["//proto/tensorflow:meta_graph","//runtime/core:allocator","//runtime/core:status_macros","//runtime/graph",":tensor_proto","@deps//:absl","@deps//:protobuf",
        ":file",
        ":graph_def",
        ":model_text",
        ":model_wire",
        "//proto/tensorflow:saved_model",
        "@deps//:crypto",
    ],
)

cc_test(
    name = "model_test",
    size = "small",
    srcs = ["model_test.cc"],
    deps = ["@deps//:absl","@deps//:protobuf",
        ":model",
        "//proto/tensorflow:saved_model",
        "@deps//:gtest_main",
    ],
)

cc_library(
    name = "example",
    srcs = ["example.cc"],
    hdrs = ["example.h"],
    deps = ["@deps//:protobuf",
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
