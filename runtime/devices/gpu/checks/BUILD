load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//runtime:__subpackages__"])

cc_library(
    name = "group_alone",
    srcs = ["group_alone.cc"],
    hdrs = ["group_alone.h"],
    deps = [
        "//runtime/devices/gpu/program:schedule",
        "//runtime/devices/work:library_plans",
    ],
)

cc_library(
    name = "seed_rules",
    srcs = ["seed_rules.cc"],
    hdrs = ["seed_rules.h"],
    deps = [
        "//runtime/devices/gpu/commands:group_facts",
        "//runtime/devices/work",
    ],
)

cc_library(
    name = "compare_outputs",
    srcs = [
        "compare_outputs.cc",
        "tolerances.cc",
    ],
    hdrs = [
        "compare_outputs.h",
        "tolerances.h",
    ],
    deps = [
        "//runtime/devices/gpu",
        "//runtime/devices/gpu/commands:group_facts",
    ],
)

cc_library(
    name = "check_form",
    srcs = ["check_form.cc"],
    hdrs = ["check_form.h"],
    implementation_deps = [
        ":compare_outputs",
        ":group_alone",
        ":seed_rules",
        "//runtime/devices/gpu/commands:bound_commands",
        "//runtime/devices/gpu/commands:emit_program",
    ],
    deps = ["//runtime/devices/gpu/commands:scheduled_program"],
)

cc_library(
    name = "kernel_cache",
    srcs = ["kernel_cache.cc"],
    hdrs = ["kernel_cache.h"],
    implementation_deps = [
        "//runtime/formats:file",
        "//runtime/formats:sha256",
    ],
    visibility = [
        "//daemon:__subpackages__",
        "//runtime:__subpackages__",
    ],
)

cc_library(
    name = "form_finder",
    srcs = [
        "fallback_notes.cc",
        "form_finder.cc",
    ],
    hdrs = [
        "fallback_notes.h",
        "form_finder.h",
    ],
    implementation_deps = [
        ":check_form",
        ":group_alone",
        "//runtime/devices/gpu",
        "//runtime/devices/gpu/codegen:generate",
    ],
    deps = [
        ":kernel_cache",
        "//runtime/core:cancellation",
        "//runtime/devices/gpu/commands:scheduled_program",
    ],
)

cc_test(
    name = "checks_test",
    size = "small",
    srcs = [
        "check_form_test.cc",
        "form_finder_test.cc",
        "kernel_cache_test.cc",
    ],
    deps = [
        ":check_form",
        ":form_finder",
        ":kernel_cache",
        "//runtime/devices/gpu/codegen:generate",
        "//runtime/devices/gpu/commands:program_runner",
        "//runtime/devices/gpu/fusion:schedule_program",
        "//runtime/devices/gpu/program:builder",
        "//runtime/formats:file",
        "@deps//:gtest_main",
    ],
)
