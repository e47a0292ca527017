package(default_visibility = ["//visibility:private"])

cc_library(
    name = "list",
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":tensor_array_ops",
        ":tensor_list_ops",
    ],
)

cc_library(
    name = "elements",
    srcs = ["elements.cc"],
    hdrs = [
        "charged_vector.h",
        "elements.h",
    ],
    deps = [
        "//runtime/kernels/array:strided_copy",
        "//runtime/ops:kernel",
    ],
)

cc_library(
    name = "tensor_array_ops",
    srcs = [
        "tensor_array.cc",
        "tensor_array.h",
        "tensor_array_ops.cc",
    ],
    deps = [
        ":elements",
        "//runtime/kernels/array:operands",
    ],
    alwayslink = True,
)

cc_library(
    name = "tensor_list_ops",
    srcs = ["tensor_list_ops.cc"],
    deps = [
        ":elements",
        "//runtime/kernels/array:operands",
    ],
    alwayslink = True,
)

cc_test(
    name = "list_test",
    size = "small",
    srcs = ["list_test.cc"],
    deps = [
        ":list",
        "//runtime/core:allocator",
        "//runtime/ops:evaluate",
        "//runtime/ops:op_testing",
    ],
)
