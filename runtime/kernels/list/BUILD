load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:private"])

cc_library(
    name = "list",
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":composite_ops",
        ":list_batch_ops",
        ":list_conversion_ops",
        ":old_array_ops",
        ":optional_ops",
        ":stack_ops",
        ":tensor_array_ops",
        ":tensor_list_ops",
        ":tensor_map_ops",
    ],
)

cc_library(
    name = "elements",
    srcs = ["elements.cc"],
    hdrs = [
        "elements.h",
        "held_element.h",
    ],
    visibility = ["//runtime/kernels:__subpackages__"],
    deps = [
        # It runs ZerosLike and AddN by name.
        "//runtime/kernels/array",
        "//runtime/kernels/math:add_ops",
        "//runtime/kernels/array:strided_copy",
        "//runtime/ops:kernel",
    ],
)

cc_library(
    name = "tensor_array",
    srcs = ["tensor_array.cc"],
    hdrs = ["tensor_array.h"],
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":charged_vector",
        ":elements",
        ":variant",
    ],
)

cc_library(
    name = "tensor_array_ops",
    srcs = ["tensor_array_ops.cc"],
    deps = [
        ":tensor_array",
        "//runtime/kernels/array:listed_shape",
        "//runtime/kernels/array:operands",
    ],
    alwayslink = True,
)

cc_library(
    name = "tensor_list_ops",
    srcs = ["tensor_list_ops.cc"],
    deps = [
        ":elements",
        ":tensor_list",
        "//runtime/kernels/array:operands",
    ],
    alwayslink = True,
)

cc_library(
    name = "charged_vector",
    hdrs = ["charged_vector.h"],
    visibility = ["//runtime/kernels:__subpackages__"],
    deps = [
        "//runtime/core:allocator",
        "//runtime/core:status_macros",
    ],
)

cc_library(
    name = "element_tree",
    srcs = ["element_tree.cc"],
    hdrs = [
        "element_tree.h",
        "recycled.h",
    ],
    deps = [
        ":charged_vector",
        ":elements",
    ],
)

cc_library(
    name = "list_conversion_ops",
    srcs = ["list_conversion_ops.cc"],
    deps = [":tensor_list"],
    alwayslink = True,
)

cc_library(
    name = "optional_ops",
    srcs = ["optional_ops.cc"],
    deps = [
        ":element_tree",
        ":optional",
    ],
    alwayslink = True,
)

cc_library(
    name = "stack_ops",
    srcs = ["stack_ops.cc"],
    deps = [
        ":charged_vector",
        ":elements",
    ],
    alwayslink = True,
)

cc_library(
    name = "tensor_list",
    srcs = ["tensor_list.cc"],
    hdrs = ["tensor_list.h"],
    visibility = [
        "//daemon/cluster:__pkg__",
        "//runtime:__subpackages__",
    ],
    deps = [":element_tree"],
)

cc_library(
    name = "variant",
    srcs = ["variant.cc"],
    hdrs = ["variant.h"],
    visibility = ["//runtime/kernels:__subpackages__"],
    deps = ["//runtime/ops:kernel"],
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

cc_library(
    name = "optional",
    hdrs = ["optional.h"],
    visibility = ["//daemon/cluster:__pkg__"],
    deps = [
        ":element_tree",
        ":variant",
    ],
)

cc_library(
    name = "stack_rows",
    srcs = ["stack_rows.cc"],
    hdrs = ["stack_rows.h"],
    visibility = ["//runtime/kernels:__subpackages__"],
    deps = [
        ":elements",
    ],
)

cc_library(
    name = "tensor_map_ops",
    srcs = ["tensor_map_ops.cc"],
    deps = [
        ":elements",
        ":variant",
        "//runtime/ops:composition",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "array_names",
    srcs = ["array_names.cc"],
    hdrs = ["array_names.h"],
    deps = [
        "//runtime/ops:kernel_host",
        "//runtime/ops:variable",
    ],
)

cc_library(
    name = "old_array_ops",
    srcs = ["old_array_ops.cc"],
    deps = [
        ":array_names",
        ":tensor_array_ops",
        "//runtime/ops:composition",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "list_batch_ops",
    srcs = ["list_batch_ops.cc"],
    deps = [
        ":elements",
        ":tensor_list",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)

cc_library(
    name = "composite_ops",
    srcs = ["composite_ops.cc"],
    deps = [
        ":variant",
        "//runtime/formats:type_spec",
        "//runtime/ops:host_values",
        "//runtime/ops:op",
    ],
    alwayslink = True,
)
