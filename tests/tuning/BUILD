load("//tools/rules:python.bzl", "oracle_test")

filegroup(
    name = "scenarios",
    testonly = True,
    srcs = [
        "scenarios.py",
        "//tests/harness:simulated_gpu",
    ],
    visibility = ["//tools/bench:__pkg__"],
)

oracle_test(
    name = "advice_test",
    data = [":scenarios"],
)
