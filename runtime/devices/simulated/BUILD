load("//tools/rules:cc.bzl", "cc_binary", "cc_library")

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
        "simulated_platform.cc",
    ],
    hdrs = ["simulated_platform.h"],
    deps = [
        "//runtime/core:denormal_mode",
        "//runtime/devices:accelerator",
        "//runtime/devices:lasting_fault",
        "//runtime/devices:library_limits",
        "//runtime/devices/work",
        "//runtime/devices/work:library_plans",
        "@deps//:eigen",
    ],
)

cc_binary(
    name = "libsimulated_gpu.so",
    srcs = ["plugin.cc"],
    linkshared = True,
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
