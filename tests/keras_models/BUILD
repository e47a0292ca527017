load("//tools/rules:python.bzl", "oracle_test")

exports_files(
    [
        "networks.py",
        "training_test.py",
        "weights.py",
    ],
    visibility = [
        "//tests/gpu:__pkg__",
        "//tools:__subpackages__",
    ],
)

filegroup(
    name = "fixtures",
    srcs = [
        "conftest.py",
        "networks.py",
        "weights.py",
        "//tests/harness:daemon_and_cli",
    ],
)

oracle_test(
    name = "export_test",
    size = "large",
    data = [":fixtures"],
)

oracle_test(
    name = "gradients_test",
    size = "large",
    data = [
        "parts.py",
        ":fixtures",
    ],
)

oracle_test(
    name = "training_test",
    data = [":fixtures"],
)
