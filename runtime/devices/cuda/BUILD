load("@cuda//:toolkit.bzl", "NEEDS_CUDA")
load("//tools/rules:cc.bzl", "UNOPTIMISED", "cc_binary", "cc_library", "cc_test")
load("//tools/rules:cuda.bzl", "cuda_library")

# Without a toolkit, `//...` leaves these targets out.
cc_binary(
    name = "libstepscope_cuda.so",
    srcs = [
        "cuda_kernel.cc",
        "cuda_kernel.h",
        "cuda_platform.cc",
        "cuda_stream.cc",
        "cuda_stream.h",
        "cufft_routine.cc",
        "cufft_routine.h",
    ],
    linkopts = [
        "-Wl,-z,defs",
        "-Wl,-rpath,$$ORIGIN",
    ],
    linkshared = True,
    target_compatible_with = NEEDS_CUDA,
    visibility = ["//visibility:public"],
    deps = [
        ":condition_kernels",
        ":cuda_graph",
        ":cuda_status",
        ":cudnn_graphs",
        ":cupti_tracer",
        ":kernels",
        ":nvml_use",
        ":nvrtc_compiler",
        ":optional_library",
        ":routines",
        "//runtime/devices:accelerator",
        "//runtime/devices:kernel_limits",
        "//runtime/devices:library_limits",
        "//runtime/devices:measure_peaks",
    ],
)

# The plug-in if it can be built, and otherwise nothing.
filegroup(
    name = "cuda",
    srcs = [] if NEEDS_CUDA else [":libstepscope_cuda.so"],
    visibility = ["//visibility:public"],
)

cuda_library(
    name = "kernels",
    srcs = [
        "block_kernels.cu",
        "element_kernels.cu",
        "sort_kernels.cu",
    ],
    hdrs = ["launch_jobs.h"],
    deps = ["//runtime/devices/work"],
)

cuda_library(
    name = "condition_kernels",
    srcs = ["condition_kernels.cu"],
    hdrs = ["condition_kernels.h"],
    deps = [],
)

cc_library(
    name = "cuda_status",
    srcs = ["cuda_status.cc"],
    hdrs = ["cuda_status.h"],
    target_compatible_with = NEEDS_CUDA,
    deps = [
        "//runtime/core:status_macros",
        "//runtime/devices:lasting_fault",
        "@cuda//:runtime",
    ],
)

cc_library(
    name = "cuda_routine",
    hdrs = ["cuda_routine.h"],
    target_compatible_with = NEEDS_CUDA,
    deps = [
        "//runtime/devices/work:library_calls",
        "@cuda//:runtime",
    ],
)

cc_library(
    name = "cupti_tracer",
    srcs = ["cupti_tracer.cc"],
    hdrs = ["cupti_tracer.h"],
    target_compatible_with = NEEDS_CUDA,
    deps = [
        ":optional_library",
        "//runtime/core:status_macros",
        "//runtime/devices:accelerator",
        "@cuda//:runtime",
    ],
)

# The plug-in links this with :condition_kernels, and the test with a fake.
cc_library(
    name = "cuda_graph",
    srcs = [
        "cuda_graph.cc",
        "graph_capture.cc",
    ],
    hdrs = [
        "condition_kernels.h",
        "cuda_graph.h",
        "graph_capture.h",
    ],
    target_compatible_with = NEEDS_CUDA,
    deps = [
        ":cuda_routine",
        ":cuda_status",
        ":cupti_tracer",
        "//runtime/devices:graph_nodes",
        "//runtime/devices/work",
    ],
)

cc_test(
    name = "cuda_graph_test",
    size = "small",
    srcs = [
        "cuda_graph_test.cc",
        "fake_graph_api.cc",
        "fake_graph_api.h",
    ],
    target_compatible_with = NEEDS_CUDA,
    deps = [
        ":cuda_graph",
        "@deps//:gtest_main",
    ],
)

cc_library(
    name = "routines",
    srcs = [
        "cublas_routines.cc",
        "cudnn_descriptors.cc",
        "cudnn_routines.cc",
    ],
    hdrs = [
        "cublas_routines.h",
        "cudnn_descriptors.h",
        "cudnn_routines.h",
    ],
    target_compatible_with = NEEDS_CUDA,
    visibility = ["//runtime/kernels/gpu:__pkg__"],
    deps = [
        ":cuda_routine",
        "@cuda//:libraries",
    ],
)

cc_library(
    name = "cudnn_graphs",
    srcs = ["cudnn_graphs.cc"],
    hdrs = ["cudnn_graphs.h"],
    # The frontend is large, and a replay runs none of it.
    copts = UNOPTIMISED,
    implementation_deps = [] if NEEDS_CUDA else ["@cudnn_frontend"],
    target_compatible_with = NEEDS_CUDA,
    deps = [
        ":routines",
        "//runtime/devices/work:library_plans",
    ],
)

cc_test(
    name = "cudnn_graphs_test",
    size = "small",
    srcs = ["cudnn_graphs_test.cc"],
    target_compatible_with = NEEDS_CUDA,
    deps = [
        ":cudnn_graphs",
        "@deps//:gtest_main",
    ],
)

cc_library(
    name = "optional_library",
    hdrs = ["optional_library.h"],
    linkopts = ["-ldl"],
)

# Without a toolkit this still builds, and reports that NVRTC is missing.
cc_library(
    name = "nvrtc_compiler",
    srcs = ["nvrtc_compiler.cc"],
    hdrs = ["nvrtc_compiler.h"],
    implementation_deps = [
        ":optional_library",
        "//runtime/core:machine",
        "//runtime/core:status_macros",
        "@cuda//:runtime",
    ],
    visibility = ["//runtime:__subpackages__"],
    deps = [
        "//runtime/devices/work:kernel_source",
        "@deps//:absl",
    ],
)

cc_test(
    name = "nvrtc_compiler_test",
    size = "small",
    srcs = ["nvrtc_compiler_test.cc"],
    deps = [
        ":nvrtc_compiler",
        "@deps//:gtest_main",
    ],
)

cc_binary(
    name = "compile_kernels",
    testonly = True,
    srcs = ["compile_kernels.cc"],
    copts = UNOPTIMISED,
    visibility = [
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [":nvrtc_compiler"],
)

cc_library(
    name = "nvml_use",
    srcs = ["nvml_use.cc"],
    hdrs = ["nvml_use.h"],
    deps = [
        ":optional_library",
        "//runtime/devices:accelerator",
        "@deps//:absl",
    ],
)
