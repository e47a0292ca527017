# Depending on this registers every op.
cc_library(
    name = "kernels",
    visibility = [
        "//daemon:__subpackages__",
        "//runtime:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//runtime/kernels/array",
        "//runtime/kernels/graph",
        "//runtime/kernels/math",
        "//runtime/kernels/nn",
        "//runtime/kernels/random",
        "//runtime/kernels/state",
    ],
)
