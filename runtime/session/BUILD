package(default_visibility = [
    "//daemon:__subpackages__",
    "//tests:__subpackages__",
])

cc_library(
    name = "settings",
    srcs = ["settings.cc"],
    hdrs = ["settings.h"],
    deps = [
        "//proto/stepscope:options",
        "//runtime/core:machine",
        "//runtime/core:status_macros",
        "//runtime/options:option_paths",
        "//runtime/options:switches",
        "//runtime/passes:pass_options",
    ],
)

cc_library(
    name = "session",
    srcs = [
        "prepared_step.h",
        "session.cc",
    ],
    hdrs = ["session.h"],
    deps = [
        ":settings",
        "//runtime/devices:device",
        "//runtime/executor",
        "//runtime/executor:trace_export",
        "//runtime/formats:graph_def",
        "//runtime/graph:step_signature",
        "//runtime/ops:kernel_host",
        "//runtime/ops:variable",
        "//runtime/passes:pipeline",
    ],
)

cc_test(
    name = "session_test",
    size = "small",
    srcs = [
        "control_flow_test.cc",
        "optimisation_test.cc",
        "session_test.cc",
    ],
    deps = [
        ":session",
        "//runtime/graph:graph_testing",
        "//runtime/kernels",
        "//runtime/ops:op_testing",
    ],
)
