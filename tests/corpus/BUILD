load("//tools/rules:python.bzl", "oracle_test")

exports_files(
    ["case.py"],
    visibility = ["//tools/bench:__pkg__"],
)

oracle_test(
    name = "corpus_test",
    data = [
        "case.py",
        "//tests/harness:simulated_gpu",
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
