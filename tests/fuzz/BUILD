load("//tools/rules:cc.bzl", "cc_test")
load("//tools/rules:python.bzl", "oracle_test")

cc_test(
    name = "parsers_test",
    size = "small",
    srcs = ["parsers_test.cc"],
    deps = [
        "//proto/tensorflow:example",
        "//runtime/core:allocator",
        "//runtime/formats:example",
        "//runtime/formats:file",
        "//runtime/formats:npy",
        "//runtime/formats:npz",
        "//runtime/formats/checkpoint:checkpoint_reader",
        "//runtime/formats/checkpoint:checkpoint_writer",
        "//runtime/graph:device_name",
        "//runtime/profile/advice",
        "//runtime/profile/analysis:what_if",
        "//runtime/profile/compare:comparison",
        "//runtime/profile/report:run_export",
        "//runtime/trace/import:profile_testing",
        "//runtime/trace/import:step_stats_testing",
        "//runtime/trace/import:trace_import",
        "//tests/harness:temporary_directory",
        "@deps//:gtest_main",
        "@deps//:zip",
    ],
)

oracle_test(
    name = "graphs_test",
    data = [
        "mutations.py",
        "//tests/conformance:seeds",
        "//tests/harness:daemon_and_cli",
        "//tests/master:client.py",
    ],
)
