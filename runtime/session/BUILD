load("//tools/rules:cc.bzl", "cc_library", "cc_test")
load("//tools/rules:relocatable.bzl", "RELOCATABLE")

package(default_visibility = [
    "//daemon:__subpackages__",
    "//runtime/runner:__subpackages__",
    "//runtime/session:__subpackages__",
    "//tests:__subpackages__",
])

cc_library(
    name = "settings",
    srcs = [
        "gpu_options.cc",
        "pass_settings.cc",
        "pass_settings.h",
        "pin_outcome.cc",
        "settings.cc",
    ],
    hdrs = [
        "gpu_options.h",
        "pin_outcome.h",
        "settings.h",
    ],
    deps = [
        ":debug_options",
        ":inter_op_pools",
        ":option_outcomes",
        "//proto/stepscope:options",
        "//runtime/core:machine",
        "//runtime/core:status_macros",
        "//runtime/devices:device",
        "//runtime/devices/cpu:instruction_set",
        "//runtime/devices/gpu",
        "//runtime/graph:device_name",
        "//runtime/graph:step_signature",
        "//runtime/options:option_paths",
        "//runtime/options:switches",
        "//runtime/passes:pass_options",
        "//runtime/passes/place:pins",
        "//runtime/profile/report:units",
    ],
)

cc_library(
    name = "gpu_report",
    srcs = ["gpu_report.cc"],
    hdrs = ["gpu_report.h"],
    deps = [
        ":step_plan",
        "//runtime/executor:gpu_step_log",
        "//runtime/executor/regions:region_kernel",
    ],
)

cc_library(
    name = "session",
    srcs = [
        "choosing_plan.cc",
        "choosing_plan.h",
        "local_plan.cc",
        "session.cc",
    ],
    hdrs = [
        "local_plan.h",
        "session.h",
    ],
    deps = [
        ":gpu_report",
        ":open_gpus",
        ":partial_run",
        ":placement_trial",
        ":plan_cache",
        ":plan_placing",
        ":resident_tensors",
        ":settings",
        ":step_plan",
        ":variable_moves",
        ":watch_recorder",
        "//proto/stepscope:plan",
        "//runtime/cluster:rendezvous",
        "//runtime/core:denormal_mode",
        "//runtime/devices:device",
        "//runtime/executor",
        "//runtime/executor/regions:form_regions",
        "//runtime/executor/regions:region_kernel",
        "//runtime/executor/tracing:partition_graphs",
        "//runtime/executor/tracing:plan_report",
        "//runtime/executor/tracing:spare_buffers",
        "//runtime/executor/tracing:trace_writer",
        "//runtime/formats:graph_def",
        "//runtime/graph:step_signature",
        "//runtime/ops:background_work",
        "//runtime/ops:kernel_host",
        "//runtime/ops:op_traits",
        "//runtime/ops:stage_log",
        "//runtime/ops:variable",
        "//runtime/passes:pipeline",
        "//runtime/passes/build:partial_step",
        "//runtime/passes/place:partition",
        "//runtime/passes/place:place_by_costs",
        "//runtime/passes/place:region_verdicts",
        "//runtime/passes/simplify:share_constants",
        "//runtime/trace:spans",
        "//runtime/trace/export:run_metadata_export",
    ],
)

cc_library(
    name = "open_gpus",
    srcs = ["open_gpus.cc"],
    hdrs = ["open_gpus.h"],
    deps = [
        "//runtime/devices:device",
        "//runtime/devices/gpu",
        "//runtime/passes/ir:step_graph",
    ],
)

cc_library(
    name = "plan_placing",
    srcs = ["plan_placing.cc"],
    hdrs = ["plan_placing.h"],
    deps = [
        ":resident_tensors",
        ":settings",
        "//runtime/ops:op_traits",
        "//runtime/passes/place:place_regions",
    ],
)

cc_library(
    name = "placement_trial",
    srcs = ["placement_trial.cc"],
    hdrs = ["placement_trial.h"],
    deps = [
        "//runtime/profile/report:units",
        "@deps//:absl",
    ],
)

cc_library(
    name = "variable_moves",
    srcs = ["variable_moves.cc"],
    hdrs = ["variable_moves.h"],
    deps = [
        "//runtime/devices:device",
        "//runtime/devices/gpu",
        "//runtime/ops:op_traits",
        "//runtime/ops:variable",
        "//runtime/passes/ir:step_graph",
        "//runtime/passes/simplify:fold_variables",
    ],
)

cc_library(
    name = "resident_tensors",
    srcs = ["resident_tensors.cc"],
    hdrs = ["resident_tensors.h"],
    deps = [
        "//runtime/core:status_macros",
        "//runtime/core:tensor",
        "//runtime/devices:device",
        "//runtime/devices/gpu",
    ],
)

cc_library(
    name = "option_outcomes",
    srcs = ["option_outcomes.cc"],
    hdrs = ["option_outcomes.h"],
    deps = ["//runtime/options:option_paths"],
)

cc_library(
    name = "inter_op_pools",
    srcs = ["inter_op_pools.cc"],
    hdrs = ["inter_op_pools.h"],
    deps = [
        "//runtime/core:status_macros",
        "//runtime/core:thread_pool",
    ],
)

cc_library(
    name = "debug_options",
    srcs = ["debug_options.cc"],
    hdrs = ["debug_options.h"],
    deps = [
        "//proto/tensorflow:debug",
        "//runtime/core:status_macros",
        "//runtime/graph:step_signature",
    ],
)

cc_library(
    name = "watch_recorder",
    srcs = ["watch_recorder.cc"],
    hdrs = ["watch_recorder.h"],
    deps = [
        "//proto/stepscope:watch",
        "//proto/tensorflow:event",
        "//runtime/devices:device",
        "//runtime/executor",
        "//runtime/formats:tensor_proto",
        "//runtime/formats/checkpoint:confined_file",
        "//runtime/graph:step_signature",
    ],
)

cc_library(
    name = "partial_run",
    srcs = ["partial_run.cc"],
    hdrs = ["partial_run.h"],
    deps = [
        ":step_plan",
        "//runtime/executor",
        "//runtime/graph:step_signature",
    ],
)

cc_test(
    name = "session_test",
    size = "small",
    srcs = [
        "control_flow_test.cc",
        "optimisation_test.cc",
        "pin_outcome_test.cc",
        "session_test.cc",
        "session_testing.h",
        "settings_test.cc",
        "stored_settings_test.cc",
    ],
    deps = [
        ":session",
        ":stored_settings",
        "//runtime/graph:graph_testing",
        "//runtime/kernels",
        "//runtime/ops:op_testing",
    ],
)

cc_test(
    name = "gpu_test",
    size = "medium",
    srcs = [
        "cost_placement_test.cc",
        "epilogue_test.cc",
        "gpu_libraries_test.cc",
        "gpu_options_test.cc",
        "gpu_region_traces_test.cc",
        "gpu_regions_test.cc",
        "gpu_steps_test.cc",
        "gpu_testing.h",
        "mixed_precision_test.cc",
        "new_activation_test.cc",
        "physical_gpus_test.cc",
        "placement_trial_test.cc",
        "random_regions_test.cc",
        "session_testing.h",
    ],
    linkopts = RELOCATABLE,
    deps = [
        ":session",
        "//runtime/devices/simulated:test_gpus",
        "//runtime/graph:graph_testing",
        "//runtime/kernels",
        "//runtime/kernels/math:expression_op",
        "//runtime/ops:op_testing",
        "//runtime/ops:variable",
    ],
)

cc_test(
    name = "fast_paths_test",
    srcs = [
        "fast_paths_test.cc",
        "session_testing.h",
    ],
    deps = [
        ":session",
        "//runtime/devices/cpu:instruction_set",
        "//runtime/graph:graph_testing",
        "//runtime/kernels",
        "//runtime/ops:op_testing",
        "//tools/bench:heap_counter",
    ],
)

cc_library(
    name = "plan_cache",
    hdrs = ["plan_cache.h"],
    visibility = ["//daemon:__subpackages__"],
    deps = [
        "//runtime/core:status_macros",
        "@deps//:absl",
    ],
)

cc_library(
    name = "rounding_bounds",
    testonly = True,
    srcs = ["rounding_bounds.cc"],
    hdrs = ["rounding_bounds.h"],
    deps = ["//runtime/core:tensor"],
)

cc_test(
    name = "rounding_test",
    srcs = [
        "rounding_test.cc",
        "session_testing.h",
    ],
    deps = [
        ":rounding_bounds",
        ":session",
        "//runtime/graph:graph_testing",
        "//runtime/kernels",
        "//runtime/ops:op_testing",
    ],
)

cc_library(
    name = "stored_settings",
    srcs = ["stored_settings.cc"],
    hdrs = ["stored_settings.h"],
    deps = [
        ":settings",
        "//proto/stepscope:run",
    ],
)

cc_library(
    name = "step_plan",
    hdrs = ["step_plan.h"],
    deps = [
        "//runtime/core:cancellation",
        "//runtime/core:tensor",
        "//runtime/graph:step_signature",
        "@deps//:absl",
    ],
)

exports_files(
    ["session_testing.h"],
    visibility = [":__subpackages__"],
)
