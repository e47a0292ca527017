load("//tools/rules:python.bzl", "oracle_test")

oracle_test(
    name = "corpus_test",
    data = [
        "case.py",
        "//tests/harness:daemon_and_cli",
    ],
    tags = [
        "manual",
        "reference_data",
    ],
)

oracle_test(
    name = "traces_test",
    data = ["//tests/harness:daemon_and_cli"],
    tags = [
        "manual",
        "reference_data",
    ],
)
