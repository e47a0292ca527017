load("//tools/rules:cc.bzl", "UNOPTIMISED", "cc_library", "cc_test")

package(default_visibility = [
    "//daemon:__subpackages__",
    "//runtime:__subpackages__",
    "//tests:__subpackages__",
])

cc_library(
    name = "kernel",
    srcs = ["kernel.cc"],
    hdrs = ["kernel.h"],
    deps = [
        "//runtime/core:cancellation",
        "//runtime/core:intra_op_pool",
        "//runtime/core:tensor",
        "//runtime/graph:attrs",
    ],
)

cc_library(
    name = "schema",
    srcs = [
        "schema.cc",
        "schema_parser.cc",
    ],
    hdrs = ["schema.h"],
    deps = ["//runtime/graph:attrs"],
)

cc_library(
    name = "op",
    srcs = [
        "op.cc",
        "registry.cc",
    ],
    hdrs = [
        "op.h",
        "registry.h",
    ],
    deps = [
        ":kernel",
        ":schema",
    ],
)

cc_library(
    name = "scalar_expression",
    srcs = ["scalar_expression.cc"],
    hdrs = ["scalar_expression.h"],
    deps = [
        ":op",
        "//runtime/ops/portable:scalar_program",
    ],
)

cc_library(
    name = "formula",
    hdrs = ["formula.h"],
    deps = [":scalar_expression"],
)

cc_library(
    name = "fused_members",
    srcs = ["fused_members.cc"],
    hdrs = ["fused_members.h"],
    deps = [":scalar_expression"],
)

cc_library(
    name = "evaluate",
    srcs = ["evaluate.cc"],
    hdrs = ["evaluate.h"],
    deps = [":op"],
)

cc_library(
    name = "op_testing",
    testonly = True,
    srcs = ["op_testing.cc"],
    hdrs = ["op_testing.h"],
    copts = UNOPTIMISED,
    deps = [
        ":evaluate",
        ":gpu_registry",
        ":kernel_host",
        "//runtime/core:denormal_mode",
        "//runtime/devices/simulated",
        "//runtime/kernels/gpu",
        "//runtime/kernels/gpu:twins",
        "@deps//:gtest_main",
    ],
)

cc_library(
    name = "op_benchmark",
    testonly = True,
    srcs = ["op_benchmark.cc"],
    hdrs = ["op_benchmark.h"],
    deps = [
        ":evaluate",
        "//runtime/core:denormal_mode",
        "@deps//:benchmark",
    ],
)

cc_test(
    name = "ops_test",
    size = "small",
    srcs = [
        "file_access_test.cc",
        "schema_test.cc",
    ],
    deps = [
        ":file_access",
        ":schema",
        "@deps//:gtest_main",
    ],
)

cc_library(
    name = "file_access",
    srcs = ["file_access.cc"],
    hdrs = ["file_access.h"],
    deps = ["//runtime/core:status_macros"],
)

cc_library(
    name = "resource_store",
    srcs = ["resource_store.cc"],
    hdrs = ["resource_store.h"],
    deps = ["//runtime/core:tensor"],
)

cc_library(
    name = "deadlock_detector",
    srcs = ["deadlock_detector.cc"],
    hdrs = ["deadlock_detector.h"],
)

cc_library(
    name = "kernel_host",
    hdrs = ["kernel_host.h"],
    deps = [
        ":deadlock_detector",
        ":file_access",
        ":kernel",
        ":resource_store",
    ],
)

cc_library(
    name = "variable",
    srcs = ["variable.cc"],
    hdrs = ["variable.h"],
    deps = ["//runtime/core:tensor"],
)

cc_library(
    name = "gpu_registry",
    srcs = ["gpu_registry.cc"],
    hdrs = [
        "gpu_registry.h",
        "input_places.h",
    ],
    deps = [
        ":op",
        ":op_traits",
        "//runtime/ops/portable:gpu_types",
    ],
)

cc_library(
    name = "einsum_equation",
    srcs = ["einsum_equation.cc"],
    hdrs = ["einsum_equation.h"],
    deps = ["//runtime/core:shape"],
)

cc_library(
    name = "contraction_method",
    hdrs = ["contraction_method.h"],
    deps = ["//runtime/graph:attrs"],
)

cc_library(
    name = "loop_body",
    hdrs = ["loop_body.h"],
    deps = [":kernel"],
)

cc_library(
    name = "shared_weights",
    srcs = ["shared_weights.cc"],
    hdrs = ["shared_weights.h"],
    deps = ["//runtime/core:tensor"],
)

cc_library(
    name = "contraction",
    srcs = ["contraction.cc"],
    hdrs = ["contraction.h"],
    deps = [
        ":compute_type",
        ":contraction_method",
        ":op",
        ":scalar_expression",
        ":shared_weights",
    ],
)

cc_library(
    name = "op_traits",
    hdrs = ["op_traits.h"],
    deps = [":op"],
)

cc_library(
    name = "traits_of",
    hdrs = ["traits_of.h"],
    visibility = [
        "//daemon:__subpackages__",
        "//runtime:__subpackages__",
    ],
    deps = [
        ":op",
        ":op_traits",
    ],
)

cc_library(
    name = "stateful_testing",
    testonly = True,
    hdrs = ["stateful_testing.h"],
    deps = [
        ":evaluate",
        ":kernel_host",
        "@deps//:gtest_main",
    ],
)

cc_library(
    name = "compute_type",
    hdrs = ["compute_type.h"],
    deps = ["//runtime/core:dtype"],
)

cc_library(
    name = "background_work",
    srcs = ["background_work.cc"],
    hdrs = ["background_work.h"],
    deps = [
        ":kernel",
        "//runtime/core:denormal_mode",
    ],
)

cc_library(
    name = "stage_log",
    srcs = ["stage_log.cc"],
    hdrs = ["stage_log.h"],
    deps = [
        "@deps//:absl",
    ],
)

cc_library(
    name = "host_values",
    hdrs = ["host_values.h"],
    deps = [
        ":kernel",
    ],
)

cc_library(
    name = "composition",
    hdrs = ["composition.h"],
    deps = [
        ":evaluate",
        ":host_values",
    ],
)
