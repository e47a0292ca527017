load("//tools/rules:python.bzl", "oracle_test")

oracle_test(
    name = "commands_test",
    data = [
        "//runtime/devices/cuda",
        "//tests/cli:graphs.py",
        "//tests/harness:libloopback_bind.so",
        "//tests/harness:simulated_gpu",
    ],
)

oracle_test(
    name = "workloads_test",
    size = "large",
    data = [
        "//tests/harness:simulated_gpu",
        "//tests/keras_models:networks.py",
        "//tests/keras_models:training_test.py",
        "//tools/bench:workloads",
    ],
)

oracle_test(
    name = "restart_test",
    data = [
        "//tests/cli:graphs.py",
        "//tests/harness:simulated_gpu",
        "//tools/packaging:stepscoped.service",
    ],
)

oracle_test(
    name = "toolkit_test",
    size = "small",
    data = ["//tools/rules:check_cuda_toolkit"],
)

oracle_test(
    name = "plans_test",
    size = "large",
    data = [
        "//runtime/devices/cuda:compile_kernels",
        "//tools/gpu:plan_counts",
    ],
    tags = [
        "manual",
        "reference_data",
    ],
)
