load("//tools/rules:cc.bzl", "cc_binary", "cc_library", "cc_test")

# Depending on this registers every op.
cc_library(
    name = "kernels",
    visibility = [
        "//daemon:__subpackages__",
        "//runtime:__subpackages__",
        "//tests:__subpackages__",
        "//tools/bench:__pkg__",
    ],
    deps = [
        "//runtime/kernels/array",
        "//runtime/kernels/data",
        "//runtime/kernels/gpu",
        "//runtime/kernels/graph",
        "//runtime/kernels/image",
        "//runtime/kernels/io",
        "//runtime/kernels/linalg",
        "//runtime/kernels/list",
        "//runtime/kernels/math",
        "//runtime/kernels/nn",
        "//runtime/kernels/random",
        "//runtime/kernels/search",
        "//runtime/kernels/signal",
        "//runtime/kernels/sparse",
        "//runtime/kernels/state",
        "//runtime/kernels/string",
        "//runtime/kernels/summary",
        "//runtime/kernels/table",
        "//runtime/kernels/tiled:attention_op",
    ],
)

cc_test(
    name = "cost_test",
    size = "small",
    srcs = ["cost_test.cc"],
    deps = [
        ":kernels",
        "//runtime/ops:op_testing",
    ],
)

# The micro-benchmarks. Each table sits beside the kernels that it times.
cc_binary(
    name = "benchmarks",
    testonly = True,
    deps = [
        ":kernels",
        "//runtime/kernels/array:strided_copy_benchmark",
        "//runtime/kernels/math:math_benchmark",
        "//runtime/kernels/tiled:tiled_benchmark",
    ],
)

cc_test(
    name = "kernels_test",
    size = "small",
    srcs = ["op_traits_test.cc"],
    deps = [
        ":kernels",
        "//runtime/kernels/data:tests",
        "//runtime/kernels/state:tests",
        "//runtime/ops:op_testing",
        "//runtime/ops:op_traits",
    ],
)
