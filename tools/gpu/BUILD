load("//tools/rules:python.bzl", "oracle_test")

oracle_test(
    name = "graph_writer_test",
    data = [
        "graph_writer.py",
        "models.py",
        "//tests/harness:daemon_and_cli",
        "//tests/keras_models:weights.py",
    ],
)
