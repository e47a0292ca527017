load("//tools/rules:python.bzl", "oracle_test")

filegroup(
    name = "scenarios",
    testonly = True,
    srcs = [
        "jobs.py",
        "scenarios.py",
        "//tests/harness:simulated_gpu",
    ],
    visibility = ["//tools/bench:__pkg__"],
)

oracle_test(
    name = "advice_test",
    data = [":scenarios"],
)

oracle_test(
    name = "jobs_test",
    data = [":scenarios"],
)
