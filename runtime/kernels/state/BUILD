cc_library(
    name = "variable",
    srcs = ["variable.cc"],
    hdrs = ["variable.h"],
    deps = ["//runtime/core:tensor"],
)

# Its kernels run AddV2, Sub, Mul and GatherV2 by name.
cc_library(
    name = "state",
    srcs = ["variable_ops.cc"],
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":variable",
        "//runtime/kernels/array",
        "//runtime/kernels/math",
        "//runtime/ops:evaluate",
        "//runtime/ops:kernel_host",
    ],
    alwayslink = True,
)
