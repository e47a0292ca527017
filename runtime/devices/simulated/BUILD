load("//tools/rules:cc.bzl", "cc_binary", "cc_library", "cc_test")

package(
    default_testonly = True,
    default_visibility = [
        "//daemon:__subpackages__",
        "//runtime:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
)

cc_library(
    name = "simulated",
    srcs = [
        "contexts.h",
        "host_convolution.cc",
        "host_convolution.h",
        "host_image.h",
        "host_work.cc",
        "host_work.h",
        "late_queue.cc",
        "late_queue.h",
        "reference_calls.cc",
        "reference_calls.h",
        "reference_fft.cc",
        "reference_fft.h",
        "reference_plans.cc",
        "reference_plans.h",
        "simulated_graph.cc",
        "simulated_graph.h",
        "simulated_kernels.cc",
        "simulated_kernels.h",
        "simulated_memory.cc",
        "simulated_memory.h",
        "simulated_platform.cc",
        "simulated_tracer.cc",
        "simulated_tracer.h",
    ],
    hdrs = ["simulated_platform.h"],
    deps = [
        ":host_module",
        "//runtime/core:denormal_mode",
        "//runtime/devices:accelerator",
        "//runtime/devices:graph_nodes",
        "//runtime/devices:kernel_limits",
        "//runtime/devices:lasting_fault",
        "//runtime/devices:library_limits",
        "//runtime/devices/work",
        "//runtime/devices/work:library_plans",
        "@deps//:eigen",
    ],
)

# The pinned compiler is first on an action's PATH.
genrule(
    name = "host_toolchain",
    srcs = [
        "shim_builtins.h",
        "shim_grid.h",
        "shim_main.h",
    ],
    outs = ["host_toolchain.cc"],
    cmd = """{
        echo '#include "runtime/devices/simulated/host_toolchain.h"'
        echo "const char* const stepscope::kHostCompiler = \\"$$(command -v clang-22)\\";"
        echo 'const char* const stepscope::kShimText = R"shim('
        cat $(location shim_grid.h) $(location shim_builtins.h) $(location shim_main.h)
        echo ')shim";'
    } >$@""",
)

cc_library(
    name = "host_module",
    srcs = [
        "child_process.cc",
        "child_process.h",
        "host_module.cc",
        "host_toolchain.cc",
        "host_toolchain.h",
    ],
    hdrs = ["host_module.h"],
    linkopts = ["-ldl"],
    visibility = ["//runtime/devices/gpu/codegen:__pkg__"],
    deps = [
        "//runtime/core:status_macros",
        "//runtime/devices/work:kernel_source",
    ],
)

cc_binary(
    name = "libsimulated_gpu.so",
    srcs = ["plugin.cc"],
    linkshared = True,
    visibility = ["//visibility:public"],
    deps = [":simulated"],
)

cc_library(
    name = "test_gpus",
    hdrs = ["test_gpus.h"],
    deps = [
        ":simulated",
        "//runtime/devices/gpu:installed_gpus",
    ],
)

cc_test(
    name = "simulated_test",
    size = "small",
    srcs = [
        "bare_gpu.h",
        "simulated_kernels_test.cc",
    ],
    deps = [
        ":simulated",
        "@deps//:gtest_main",
    ],
)

cc_test(
    name = "plugin_test",
    size = "small",
    srcs = [
        "bare_gpu.h",
        "plugin_test.cc",
    ],
    deps = [
        ":test_gpus",
        "@deps//:gtest_main",
    ],
)
