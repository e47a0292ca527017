load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = [
    "//daemon:__subpackages__",
    "//runtime:__subpackages__",
])

cc_library(
    name = "best_fit_pool",
    srcs = ["best_fit_pool.cc"],
    hdrs = ["best_fit_pool.h"],
    deps = ["//runtime/devices:accelerator"],
)

cc_library(
    name = "event_poller",
    srcs = ["event_poller.cc"],
    hdrs = ["event_poller.h"],
    deps = ["//runtime/devices:accelerator"],
)

cc_library(
    name = "gpu_settings",
    hdrs = ["gpu_settings.h"],
    deps = [":event_poller"],
)

cc_library(
    name = "gpu_trace",
    srcs = ["gpu_trace.cc"],
    hdrs = [
        "device_observer.h",
        "gpu_span.h",
        "gpu_trace.h",
    ],
    deps = [
        "//runtime/core:allocator",
        "//runtime/devices:accelerator",
    ],
)

cc_library(
    name = "staging",
    srcs = ["staging.cc"],
    hdrs = ["staging.h"],
    implementation_deps = [
        "//runtime/core:intra_op_pool",
        "//runtime/core:machine",
        "//runtime/core:status_macros",
    ],
    deps = ["@deps//:absl"],
)

cc_library(
    name = "gpu_streams",
    srcs = ["gpu_streams.cc"],
    hdrs = ["gpu_streams.h"],
    implementation_deps = [":staging"],
    deps = [
        ":gpu_trace",
        "//runtime/core:tensor",
    ],
)

cc_library(
    name = "pool_allocator",
    srcs = ["pool_allocator.cc"],
    hdrs = ["pool_allocator.h"],
    deps = [
        ":best_fit_pool",
        ":gpu_streams",
    ],
)

cc_library(
    name = "installed_gpus",
    srcs = ["installed_gpus.cc"],
    hdrs = ["installed_gpus.h"],
    implementation_deps = ["@cuda//:availability"],
    linkopts = ["-ldl"],
    deps = [":pool_allocator"],
)

cc_library(
    name = "gpu",
    srcs = [
        "gpu.cc",
        "gpu_queue.cc",
    ],
    hdrs = [
        "gpu.h",
        "gpu_queue.h",
    ],
    deps = [
        ":gpu_settings",
        ":installed_gpus",
        "//runtime/devices:device",
        "//runtime/devices/work",
        "//runtime/ops:shared_weights",
    ],
)

cc_test(
    name = "best_fit_pool_test",
    size = "small",
    srcs = ["best_fit_pool_test.cc"],
    deps = [
        ":best_fit_pool",
        "@deps//:gtest_main",
    ],
)

cc_library(
    name = "pinned_feeds",
    srcs = ["pinned_feeds.cc"],
    hdrs = ["pinned_feeds.h"],
    implementation_deps = [":gpu"],
    deps = ["//runtime/devices:device"],
)

cc_library(
    name = "split_rate",
    hdrs = ["split_rate.h"],
    deps = ["//runtime/devices:accelerator"],
)

cc_test(
    name = "staging_test",
    size = "small",
    srcs = ["staging_test.cc"],
    deps = [
        ":gpu",
        ":pinned_feeds",
        ":staging",
        "//runtime/devices/simulated:test_gpus",
        "@deps//:gtest_main",
    ],
)
