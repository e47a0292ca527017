load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:private"])

cc_library(
    name = "string",
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":as_string_op",
        ":decode_ops",
        ":example_ops",
        ":hash_ops",
        ":join_ops",
        ":ngrams_op",
        ":number_ops",
        ":regex_ops",
        ":rewrite_ops",
        ":sequence_example_ops",
        ":sequence_ops",
        ":split_ops",
        ":substring_ops",
        ":unicode_ops",
    ],
)

cc_library(
    name = "text_budget",
    hdrs = ["text_budget.h"],
    visibility = ["//runtime/kernels:__subpackages__"],
    deps = ["//runtime/ops:kernel"],
)

cc_library(
    name = "fingerprint",
    srcs = ["fingerprint.cc"],
    hdrs = ["fingerprint.h"],
    visibility = ["//runtime/kernels:__subpackages__"],
)

cc_library(
    name = "as_string_op",
    srcs = ["as_string_op.cc"],
    deps = [
        ":text_budget",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "example_ops",
    srcs = [
        "example_ops.cc",
        "feature_column.cc",
        "feature_column.h",
    ],
    deps = [
        ":text_budget",
        "//runtime/formats:example",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "hash_ops",
    srcs = ["hash_ops.cc"],
    deps = [
        ":bucket_hashes",
        ":fingerprint",
        ":map_strings",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "ngrams_op",
    srcs = ["ngrams_op.cc"],
    deps = [
        ":text_budget",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "rewrite_ops",
    srcs = ["rewrite_ops.cc"],
    deps = [
        ":map_strings",
        ":text_budget",
        "//runtime/ops:op",
        "@deps//:icu",
        "@deps//:re2",
    ],
    alwayslink = True,
)

cc_library(
    name = "split_ops",
    srcs = ["split_ops.cc"],
    deps = ["//runtime/ops:op"],
    alwayslink = True,
)

cc_library(
    name = "bucket_hashes",
    srcs = ["bucket_hashes.cc"],
    hdrs = ["bucket_hashes.h"],
    visibility = ["//runtime/kernels:__subpackages__"],
)

cc_library(
    name = "join_ops",
    srcs = ["join_ops.cc"],
    deps = [
        ":text_budget",
        "//runtime/kernels/array:operands",
        "//runtime/kernels/array:strided_copy",
    ],
    alwayslink = True,
)

cc_library(
    name = "map_strings",
    hdrs = ["map_strings.h"],
    deps = ["//runtime/ops:op"],
)

cc_library(
    name = "number_ops",
    srcs = ["number_ops.cc"],
    deps = [":map_strings"],
    alwayslink = True,
)

cc_library(
    name = "regex_ops",
    srcs = ["regex_ops.cc"],
    deps = [
        ":map_strings",
        ":text_budget",
        "//runtime/kernels/array:operands",
        "@deps//:re2",
    ],
    alwayslink = True,
)

cc_library(
    name = "substring_ops",
    srcs = ["substring_ops.cc"],
    deps = [
        ":map_strings",
        ":text_budget",
        "//runtime/kernels/array:operands",
        "//runtime/kernels/math:broadcast",
    ],
    alwayslink = True,
)

cc_test(
    name = "string_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":string",
        "//runtime/ops:op_testing",
    ],
)

cc_library(
    name = "csv",
    srcs = ["csv.cc"],
    hdrs = ["csv.h"],
    visibility = ["//runtime/kernels:__subpackages__"],
    deps = [
        "//runtime/core:tensor",
    ],
)

cc_library(
    name = "unicode_ops",
    srcs = ["unicode_ops.cc"],
    deps = [
        ":map_strings",
        ":text_budget",
        "//runtime/kernels/sparse:sparse_tensor",
        "//runtime/ops:op",
        "@deps//:icu",
    ],
    alwayslink = True,
)

cc_library(
    name = "sequence_ops",
    srcs = ["sequence_ops.cc"],
    deps = [
        ":fingerprint",
        ":text_budget",
        "//runtime/kernels/sparse:sparse_tensor",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "decode_ops",
    srcs = ["decode_ops.cc"],
    deps = [
        ":csv",
        ":map_strings",
        ":text_budget",
        "//runtime/formats:example",
        "//runtime/formats:tensor_proto",
        "//runtime/formats/records:byte_stream",
        "//runtime/ops:composition",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "sequence_example_ops",
    srcs = ["sequence_example_ops.cc"],
    deps = [
        "//runtime/formats:example",
        "//runtime/kernels/list:stack_rows",
        "//runtime/ops:composition",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)
