package(default_visibility = ["//runtime:__subpackages__"])

cc_library(
    name = "random",
    deps = [":random_ops"],
)

cc_library(
    name = "philox",
    hdrs = ["philox.h"],
)

cc_library(
    name = "distributions",
    hdrs = ["distributions.h"],
    deps = [
        ":philox",
        "//runtime/core:dtype",
    ],
)

cc_library(
    name = "random_ops",
    srcs = ["random_ops.cc"],
    deps = [
        ":distributions",
        ":philox",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_test(
    name = "random_ops_test",
    size = "small",
    srcs = ["random_ops_test.cc"],
    deps = [
        ":philox",
        ":random",
        "//runtime/ops:evaluate",
        "//runtime/ops:op_testing",
    ],
)
