load("//tools/rules:python.bzl", "oracle_test")

exports_files(
    ["format1/history.sqlite"],
    visibility = ["//tests/cli:__pkg__"],
)

filegroup(
    name = "fixtures",
    srcs = [
        "//tests/cli:graphs.py",
        "//tests/harness:daemon_and_cli",
    ],
)

oracle_test(
    name = "access_test",
    data = [
        ":fixtures",
        "//tests/harness:certificates.py",
    ],
)

oracle_test(
    name = "history_test",
    data = [":fixtures"] + glob(["format1/*"]),
)

oracle_test(
    name = "limits_test",
    data = [":fixtures"],
)

oracle_test(
    name = "load_test",
    data = [":fixtures"],
)

oracle_test(
    name = "large_feed_test",
    data = [":fixtures"],
)

oracle_test(
    name = "memory_test",
    data = [":fixtures"],
)

oracle_test(
    name = "migration_test",
    data = [
        "old_history.py",
        ":fixtures",
    ] + glob(["format1/*"]),
)

oracle_test(
    name = "gpu_history_test",
    data = [
        "old_history.py",
        ":fixtures",
    ],
    tags = [
        "manual",
        "reference_data",
    ],
)

oracle_test(
    name = "model_cache_test",
    data = [":fixtures"],
)
