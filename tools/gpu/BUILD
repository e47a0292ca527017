load("//tools/rules:python.bzl", "oracle_binary", "oracle_test")

oracle_test(
    name = "graph_writer_test",
    data = [
        "graph_writer.py",
        "models.py",
        "//tests/harness:daemon_and_cli",
        "//tests/keras_models:weights.py",
    ],
)

filegroup(
    name = "plan_counts",
    testonly = True,
    srcs = [
        "plans.py",
        "//tests/harness:simulated_gpu",
    ],
    visibility = ["//tests/gpu:__pkg__"],
)

oracle_binary(
    name = "plans",
    testonly = True,
    data = ["//tests/harness:simulated_gpu"],
    main = "plans.py",
)
