load("//tools/rules:cc.bzl", "UNOPTIMISED", "cc_library", "cc_test")

package(default_visibility = ["//runtime:__subpackages__"])

cc_library(
    name = "command",
    hdrs = ["command.h"],
    deps = [
        "//runtime/devices/gpu:gpu_trace",
        "//runtime/devices/gpu/program",
        "//runtime/devices/gpu/program:job_launcher",
    ],
)

cc_library(
    name = "bind_command",
    srcs = ["bind_command.cc"],
    hdrs = ["bind_command.h"],
    deps = [
        ":command",
        "//runtime/devices/gpu",
    ],
)

cc_library(
    name = "command_builder",
    srcs = [
        "command_builder.cc",
        "elide_copies.cc",
        "elide_copies.h",
    ],
    hdrs = ["command_builder.h"],
    deps = [
        ":bind_command",
        ":plan_arena",
        "//runtime/devices/gpu/jobs:strided_jobs",
    ],
)

cc_library(
    name = "plan_arena",
    srcs = ["plan_arena.cc"],
    hdrs = ["plan_arena.h"],
    deps = [":command"],
)

cc_library(
    name = "group_facts",
    srcs = ["group_facts.cc"],
    hdrs = ["group_facts.h"],
    deps = [
        "//runtime/devices/gpu:gpu_trace",
        "//runtime/devices/gpu/program",
    ],
)

cc_library(
    name = "scheduled_program",
    hdrs = ["scheduled_program.h"],
    deps = [
        "//runtime/devices/gpu/program:schedule",
        "//runtime/devices/work:kernel_source",
        "//runtime/devices/work:library_calls",
    ],
)

cc_library(
    name = "emit_program",
    srcs = [
        "emit_program.cc",
        "fast_command.cc",
        "fast_command.h",
        "value_emitter.cc",
        "value_emitter.h",
    ],
    hdrs = ["emit_program.h"],
    deps = [
        ":command_builder",
        ":group_facts",
        ":scheduled_program",
        "//runtime/devices/gpu/codegen:generate",
        "//runtime/devices/gpu/jobs:simple_forms",
    ],
)

cc_library(
    name = "bound_commands",
    srcs = [
        "bound_commands.cc",
        "captured_commands.cc",
    ],
    hdrs = [
        "bound_commands.h",
        "captured_commands.h",
    ],
    deps = [
        ":bind_command",
        "//runtime/core:cancellation",
    ],
)

cc_library(
    name = "choose_forms",
    srcs = ["choose_forms.cc"],
    hdrs = ["choose_forms.h"],
    implementation_deps = [
        "//runtime/devices/gpu",
        "//runtime/devices/gpu/fusion:schedule_program",
    ],
    deps = [
        ":scheduled_program",
        "//runtime/core:cancellation",
        "//runtime/devices/gpu/checks:form_finder",
    ],
)

cc_library(
    name = "compiled_program",
    srcs = [
        "compiled_program.cc",
        "device_loops.cc",
        "device_loops.h",
    ],
    hdrs = ["compiled_program.h"],
    implementation_deps = [
        ":bound_commands",
        ":choose_forms",
        ":emit_program",
        "//runtime/devices/gpu:split_rate",
        "//runtime/devices/gpu/program:builder",
    ],
    deps = [
        "//runtime/core:cancellation",
        "//runtime/devices/gpu:gpu_trace",
        "//runtime/devices/gpu/program",
    ],
)

cc_library(
    name = "program_runner",
    testonly = True,
    srcs = ["program_runner.cc"],
    hdrs = ["program_runner.h"],
    copts = UNOPTIMISED,
    deps = [
        ":choose_forms",
        ":compiled_program",
        "//runtime/devices/gpu",
        "//runtime/devices/simulated",
        "//runtime/devices/simulated:test_gpus",
        "@deps//:gtest_main",
    ],
)

cc_test(
    name = "commands_test",
    size = "small",
    srcs = [
        "compiled_program_test.cc",
        "plan_arena_test.cc",
        "split_choice_test.cc",
    ],
    deps = [
        ":plan_arena",
        ":program_runner",
        "//runtime/devices/gpu/program:builder",
        "@deps//:gtest_main",
    ],
)
