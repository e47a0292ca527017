load("//tools/rules:cc.bzl", "UNOPTIMISED", "cc_library")

cc_library(
    name = "data",
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":batch_ops",
        ":cache_ops",
        ":consumer_ops",
        ":example_ops",
        ":file_ops",
        ":function_ops",
        ":group_ops",
        ":interleave_ops",
        ":iterator_ops",
        ":join_ops",
        ":random_ops",
        ":saving_ops",
        ":sequence_ops",
        ":source_ops",
    ],
)

cc_library(
    name = "cursor",
    srcs = [
        "bookmark.cc",
        "cursor.cc",
    ],
    hdrs = [
        "bookmark.h",
        "cursor.h",
    ],
    deps = [
        "//runtime/formats:data_model",
        "//runtime/formats:saved_variant",
        "//runtime/kernels/list:elements",
        "//runtime/kernels/list:variant",
        "//runtime/ops:kernel_host",
        "//runtime/ops:stage_log",
        "//runtime/ops/portable:philox",
    ],
)

cc_library(
    name = "dataset",
    srcs = ["dataset.cc"],
    hdrs = ["dataset.h"],
    deps = [
        ":cursor",
        "//runtime/kernels/list:variant",
        "//runtime/ops:host_values",
        "//runtime/ops:op",
        "//runtime/ops:op_traits",
    ],
)

cc_library(
    name = "run_ahead",
    srcs = ["run_ahead.cc"],
    hdrs = ["run_ahead.h"],
    deps = [
        ":dataset",
        "//runtime/core:machine",
        "//runtime/ops:background_work",
    ],
)

cc_library(
    name = "batches",
    srcs = ["batches.cc"],
    hdrs = ["batches.h"],
    deps = [
        ":dataset",
        "//runtime/kernels/list:elements",
        "//runtime/kernels/list:stack_rows",
    ],
)

cc_library(
    name = "iterator",
    srcs = ["iterator.cc"],
    hdrs = ["iterator.h"],
    deps = [
        ":batches",
        ":outside_state",
    ],
)

cc_library(
    name = "batch_ops",
    srcs = ["batch_ops.cc"],
    deps = [
        ":batches",
        ":run_ahead",
        "//runtime/ops:evaluate",
    ],
    alwayslink = True,
)

cc_library(
    name = "cache_ops",
    srcs = ["cache_ops.cc"],
    deps = [
        ":batches",
        "//runtime/formats:tensor_proto",
        "//runtime/formats/records:record_reader",
        "//runtime/formats/records:record_writer",
    ],
    alwayslink = True,
)

cc_library(
    name = "consumer_ops",
    srcs = ["consumer_ops.cc"],
    deps = [
        ":iterator",
        "//runtime/formats/records:record_writer",
        "//runtime/ops:evaluate",
    ],
    alwayslink = True,
)

cc_library(
    name = "example_ops",
    srcs = ["example_ops.cc"],
    deps = [
        ":run_ahead",
        "//runtime/ops:evaluate",
    ],
    alwayslink = True,
)

cc_library(
    name = "file_ops",
    srcs = ["file_ops.cc"],
    deps = [
        ":dataset",
        "//runtime/formats/records:file_pattern",
        "//runtime/formats/records:record_reader",
        "//runtime/kernels/string:csv",
    ],
    alwayslink = True,
)

cc_library(
    name = "function_ops",
    srcs = ["function_ops.cc"],
    deps = [
        ":batches",
        ":run_ahead",
    ],
    alwayslink = True,
)

cc_library(
    name = "group_ops",
    srcs = ["group_ops.cc"],
    deps = [
        ":batches",
    ],
    alwayslink = True,
)

cc_library(
    name = "interleave_ops",
    srcs = ["interleave_ops.cc"],
    deps = [
        ":run_ahead",
    ],
    alwayslink = True,
)

cc_library(
    name = "iterator_ops",
    srcs = ["iterator_ops.cc"],
    deps = [
        ":iterator",
        "//runtime/ops:evaluate",
    ],
    alwayslink = True,
)

cc_library(
    name = "join_ops",
    srcs = ["join_ops.cc"],
    deps = [
        ":dataset",
    ],
    alwayslink = True,
)

cc_library(
    name = "random_ops",
    srcs = ["random_ops.cc"],
    deps = [
        ":batches",
        ":sequence_ops",
        "//runtime/kernels/random:index_shuffle",
        "//runtime/kernels/random:source",
        "//runtime/ops/portable:distributions",
    ],
    alwayslink = True,
)

cc_library(
    name = "sequence_ops",
    srcs = ["sequence_ops.cc"],
    hdrs = ["sequence_ops.h"],
    deps = [
        ":run_ahead",
    ],
    alwayslink = True,
)

cc_library(
    name = "source_ops",
    srcs = ["source_ops.cc"],
    deps = [
        ":batches",
        "//runtime/ops:background_work",
    ],
    alwayslink = True,
)

# These run in //runtime/kernels:kernels_test.
cc_library(
    name = "tests",
    testonly = True,
    srcs = ["dataset_test.cc"],
    copts = UNOPTIMISED,
    visibility = ["//runtime/kernels:__pkg__"],
    deps = [
        ":data",
        "//runtime/ops:op_testing",
        "//runtime/ops:stateful_testing",
    ],
    alwayslink = True,
)

cc_library(
    name = "saving_ops",
    srcs = ["saving_ops.cc"],
    deps = [
        ":iterator",
        "//runtime/formats:graph_export",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "outside_state",
    srcs = ["outside_state.cc"],
    hdrs = ["outside_state.h"],
    deps = [
        ":dataset",
        "//runtime/graph",
    ],
)
