load("//tools/rules:cc.bzl", "UNOPTIMISED", "cc_binary")
load("//tools/rules:python.bzl", "oracle_binary", "oracle_test")

cc_binary(
    name = "print_registry",
    srcs = [
        "dtype_probe.cc",
        "dtype_probe.h",
        "print_registry.cc",
    ],
    copts = UNOPTIMISED,
    deps = [
        "//runtime/kernels",
        "//runtime/ops:evaluate",
        "//runtime/ops:gpu_registry",
        "//runtime/ops:kernel_host",
        "//runtime/ops:op",
        "//runtime/ops:op_traits",
        "//runtime/ops:variable",
        "//runtime/session",
        "@deps//:json",
    ],
)

filegroup(
    name = "seeds",
    srcs = [
        "case.py",
        "catalogue.py",
        "differential.py",
        "graph_level.py",
        "scenario.py",
    ] + glob([
        "cases/*.py",
        "scenarios/*.py",
    ]),
    visibility = [
        "//tests/fuzz:__pkg__",
        "//tools/bench:__pkg__",
    ],
)

oracle_test(
    name = "conformance_test",
    data = [
        "graph_level.py",
        "registry.py",
        "tensorflow_registry.py",
        ":print_registry",
        ":seeds",
        "//tests/cluster:collectives_test.py",
        "//tests/cluster:datasets_test.py",
        "//tests/cluster:files_test.py",
        "//tests/cluster:saved_iterators_test.py",
        "//tests/harness:simulated_gpu",
        "//tests/master:checkpoint_test.py",
    ] + glob(
        ["*_test.py"],
        exclude = ["conformance_test.py"],
    ),
    env = {"TF_ENABLE_ONEDNN_OPTS": "0"},
)

exports_files(
    ["graph_level.py"],
    visibility = ["//tests:__subpackages__"],
)

oracle_test(
    name = "whole_graph_test",
    data = [
        "graph_level.py",
        ":seeds",
        "//tests/harness:simulated_gpu",
    ],
    env = {"TF_ENABLE_ONEDNN_OPTS": "0"},
)

oracle_test(
    name = "lookup_table_test",
    data = [
        "case.py",
        "differential.py",
        "graph_level.py",
        "scenario.py",
        "//tests/harness:daemon_and_cli",
    ],
)

OPS_DOC_DATA = [
    "registry.py",
    ":print_registry",
]

oracle_binary(
    name = "write_ops_doc",
    data = OPS_DOC_DATA,
    main = "ops_doc.py",
)

oracle_test(
    name = "ops_doc_test",
    size = "medium",
    data = OPS_DOC_DATA + [
        "ops_doc.py",
        "//docs:ops.md",
    ],
)
