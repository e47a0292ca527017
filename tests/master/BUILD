load("//tools/rules:python.bzl", "oracle_test")

oracle_test(
    name = "checkpoint_test",
    data = [
        "//tests/conformance:graph_level.py",
        "//tests/harness:daemon",
    ],
)

exports_files(
    ["checkpoint_test.py"],
    visibility = ["//tests/conformance:__pkg__"],
)

oracle_test(
    name = "stock_client_test",
    data = ["//tests/harness:daemon_and_cli"],
)

oracle_test(
    name = "stepscoped_test",
    data = ["//tests/harness:daemon_and_cli"],
)
