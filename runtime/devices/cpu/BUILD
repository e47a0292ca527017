package(default_visibility = ["//runtime/kernels:__subpackages__"])

cc_library(
    name = "onednn",
    srcs = ["onednn.cc"],
    hdrs = ["onednn.h"],
    deps = [
        "//runtime/core:intra_op_pool",
        "//runtime/core:tensor",
        "@deps//:onednn",
    ],
)
