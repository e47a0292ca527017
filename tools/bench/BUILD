load("//tools/rules:python.bzl", "oracle_binary", "oracle_test")

oracle_binary(
    name = "bench",
    data = [
        "contestant.py",
        "workloads.py",
        "//tests/harness:daemon_and_cli",
        "//tests/keras_models:weights.py",
    ],
    main = "bench.py",
)

oracle_test(
    name = "workloads_test",
    size = "medium",
    data = [
        "workloads.py",
        "//tests/harness:daemon_and_cli",
        "//tests/keras_models:weights.py",
    ],
)

oracle_binary(
    name = "planning",
    data = ["//tests/harness:daemon_and_cli"],
    main = "planning.py",
)
