# Its kernels run AddV2, Sub, Mul and GatherV2 by name.
cc_library(
    name = "state",
    srcs = ["variable_ops.cc"],
    visibility = ["//runtime:__subpackages__"],
    deps = [
        "//runtime/kernels/array",
        "//runtime/kernels/math",
        "//runtime/ops:evaluate",
        "//runtime/ops:kernel_host",
        "//runtime/ops:variable",
    ],
    alwayslink = True,
)
