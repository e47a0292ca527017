load("//tools/rules:cc.bzl", "cc_binary", "cc_library")
load("//tools/rules:python.bzl", "oracle_binary", "oracle_test")

filegroup(
    name = "workloads",
    srcs = [
        "drawn_networks.py",
        "networks.py",
        "pretrained.py",
        "workloads.py",
        "//tests/corpus:case.py",
        "//tests/keras_models:weights.py",
    ],
    visibility = ["//tests/gpu:__pkg__"],
)

oracle_binary(
    name = "bench",
    data = [
        "contestants.py",
        "race.py",
        ":step_probe",
        ":workloads",
        "//tests/harness:daemon_and_cli",
        "//tests/harness:stock_server",
    ],
    main = "bench.py",
    python = "@peers//:python",
    # So that only those who run it install the peers.
    tags = ["manual"],
)

oracle_test(
    name = "workloads_test",
    size = "medium",
    data = [
        ":workloads",
        "//tests/harness:daemon_and_cli",
    ],
)

oracle_binary(
    name = "planning",
    data = ["//tests/harness:daemon_and_cli"],
    main = "planning.py",
)

cc_library(
    name = "heap_counter",
    srcs = ["heap_counter.cc"],
    hdrs = ["heap_counter.h"],
    linkopts = ["-Wl,--wrap=aligned_alloc"],
    visibility = ["//runtime/session:__pkg__"],
    alwayslink = True,
)

cc_binary(
    name = "step_probe",
    srcs = ["step_probe.cc"],
    deps = [
        ":heap_counter",
        "//runtime/core:status_macros",
        "//runtime/formats:tensor_file",
        "//runtime/kernels",
        "//runtime/runner",
        "@deps//:absl",
    ],
)

oracle_binary(
    name = "cluster",
    data = ["//tests/harness:cluster"],
    main = "cluster.py",
)

oracle_binary(
    name = "loop",
    testonly = True,
    data = [
        "//examples:example_model",
        "//tests/corpus:case.py",
        "//tests/tuning:scenarios",
    ],
    main = "loop.py",
)

oracle_binary(
    name = "scaling",
    data = [
        "//tests/cli:graphs.py",
        "//tests/harness:daemon_and_cli",
    ],
    main = "scaling.py",
)

oracle_binary(
    name = "importing",
    testonly = True,
    data = [
        "//tests/cli:other_readers",
        "//tests/harness:daemon_and_cli",
    ],
    main = "importing.py",
)

oracle_binary(
    name = "pipelines",
    data = ["//tests/harness:daemon_and_cli"],
    main = "pipelines.py",
)

oracle_binary(
    name = "ops",
    data = [
        "op_sizes.py",
        "//tests/conformance:seeds",
        "//tests/harness:daemon_and_cli",
    ],
    main = "ops.py",
)
