load("//tools/rules:cc.bzl", "cc_library")

package(default_visibility = ["//runtime:__subpackages__"])

cc_library(
    name = "strided_jobs",
    srcs = ["strided_jobs.cc"],
    hdrs = ["strided_jobs.h"],
    deps = [
        "//runtime/devices/gpu/program",
        "//runtime/devices/gpu/program:job_launcher",
    ],
)

cc_library(
    name = "library_arguments",
    srcs = ["library_arguments.cc"],
    hdrs = ["library_arguments.h"],
    deps = [
        "//runtime/devices/gpu/program",
        "//runtime/devices/work:library_calls",
    ],
)

cc_library(
    name = "simple_forms",
    srcs = [
        "library_forms.cc",
        "library_forms.h",
        "simple_forms.cc",
    ],
    hdrs = ["simple_forms.h"],
    deps = [
        ":library_arguments",
        ":strided_jobs",
    ],
)
