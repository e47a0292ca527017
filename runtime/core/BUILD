load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "status_macros",
    hdrs = ["status_macros.h"],
    deps = ["@deps//:absl"],
)

cc_library(
    name = "portable",
    hdrs = ["portable.h"],
)

cc_library(
    name = "dtype",
    srcs = ["dtype.cc"],
    hdrs = ["dtype.h"],
    deps = [":status_macros"],
)

cc_library(
    name = "shape",
    srcs = ["shape.cc"],
    hdrs = ["shape.h"],
    deps = [":status_macros"],
)

cc_library(
    name = "cgroup",
    srcs = ["cgroup.cc"],
    hdrs = ["cgroup.h"],
    deps = ["@deps//:absl"],
)

cc_test(
    name = "cgroup_test",
    size = "small",
    srcs = ["cgroup_test.cc"],
    deps = [
        ":cgroup",
        "//tests/harness:temporary_directory",
        "@deps//:gtest_main",
    ],
)

cc_library(
    name = "machine",
    srcs = ["machine.cc"],
    hdrs = ["machine.h"],
    deps = [
        ":cgroup",
        "@deps//:absl",
    ],
)

cc_library(
    name = "allocator",
    srcs = [
        "host_allocator.cc",
        "memory_charge.cc",
    ],
    hdrs = [
        "allocator.h",
        "host_allocator.h",
        "memory_charge.h",
    ],
    deps = [
        ":machine",
        ":status_macros",
    ],
)

cc_library(
    name = "tensor",
    srcs = ["tensor.cc"],
    hdrs = [
        "object.h",
        "tensor.h",
    ],
    deps = [
        ":allocator",
        ":dtype",
        ":shape",
    ],
)

cc_library(
    name = "cancellation",
    srcs = ["cancellation.cc"],
    hdrs = ["cancellation.h"],
    deps = ["@deps//:absl"],
)

cc_library(
    name = "thread_pool",
    srcs = ["thread_pool.cc"],
    hdrs = ["thread_pool.h"],
    deps = [
        "@deps//:absl",
        "@deps//:eigen",
    ],
)

cc_library(
    name = "intra_op_pool",
    srcs = ["intra_op_pool.cc"],
    hdrs = [
        "helper_log.h",
        "intra_op_pool.h",
        "wide_jobs.h",
    ],
    deps = [
        ":denormal_mode",
        ":machine",
        ":status_macros",
        ":thread_pool",
    ],
)

cc_library(
    name = "nearest_name",
    srcs = ["nearest_name.cc"],
    hdrs = ["nearest_name.h"],
    deps = ["@deps//:absl"],
)

cc_library(
    name = "denormal_mode",
    hdrs = ["denormal_mode.h"],
)

cc_test(
    name = "core_test",
    size = "small",
    srcs = [
        "cancellation_test.cc",
        "intra_op_pool_test.cc",
        "tensor_test.cc",
    ],
    deps = [
        ":cancellation",
        ":intra_op_pool",
        ":tensor",
        "@deps//:gtest_main",
    ],
)
