cc_library(
    name = "typed_graph",
    srcs = ["typed_graph.cc"],
    hdrs = ["typed_graph.h"],
    deps = [
        "//runtime/core:nearest_name",
        "//runtime/formats:model",
        "//runtime/graph",
        "//runtime/ops:op",
        "//runtime/passes:describe_tensors",
    ],
)

cc_library(
    name = "default_outputs",
    srcs = [
        "default_outputs.cc",
        "training_nodes.cc",
        "training_nodes.h",
    ],
    hdrs = ["default_outputs.h"],
    deps = [
        ":typed_graph",
        "//runtime/graph:dependency_order",
    ],
)

cc_library(
    name = "model_info",
    srcs = ["model_info.cc"],
    hdrs = ["model_info.h"],
    deps = [
        ":default_outputs",
        "//proto/stepscope:model",
        "//runtime/formats:model",
        "//runtime/formats:tensor_proto",
    ],
)

cc_library(
    name = "requested_step",
    srcs = ["requested_step.cc"],
    hdrs = ["requested_step.h"],
    deps = [
        ":default_outputs",
        "//proto/stepscope:inspector",
        "//runtime/graph:dependency_order",
        "//runtime/graph:step_signature",
    ],
)

cc_library(
    name = "input_values",
    srcs = ["input_values.cc"],
    hdrs = ["input_values.h"],
    deps = [
        "//runtime/core:tensor",
        "//runtime/ops:op",
    ],
)

cc_library(
    name = "shape_candidates",
    srcs = ["shape_candidates.cc"],
    hdrs = ["shape_candidates.h"],
    deps = [":typed_graph"],
)

cc_library(
    name = "shape_search",
    srcs = ["shape_search.cc"],
    hdrs = ["shape_search.h"],
    deps = [
        ":typed_graph",
        "//runtime/graph:dependency_order",
        "//runtime/graph:node_error",
    ],
)

cc_library(
    name = "step_inputs",
    srcs = ["step_inputs.cc"],
    hdrs = ["step_inputs.h"],
    deps = [
        ":input_values",
        ":requested_step",
        ":shape_candidates",
        ":shape_search",
        "//runtime/formats:tensor_proto",
    ],
)

cc_library(
    name = "planned_session",
    srcs = ["planned_session.cc"],
    hdrs = ["planned_session.h"],
    deps = ["//runtime/session"],
)

cc_library(
    name = "stored_state",
    srcs = ["stored_state.cc"],
    hdrs = ["stored_state.h"],
    deps = [
        ":planned_session",
        ":requested_step",
    ],
)

cc_library(
    name = "placement_note",
    srcs = ["placement_note.cc"],
    hdrs = ["placement_note.h"],
    deps = [
        "//runtime/devices:device",
        "//runtime/graph",
        "//runtime/graph:device_name",
    ],
)

cc_library(
    name = "runner",
    srcs = [
        "measure.cc",
        "measure.h",
        "progress.h",
        "runner.cc",
    ],
    hdrs = ["runner.h"],
    visibility = [
        "//daemon:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":model_info",
        ":placement_note",
        ":planned_session",
        ":step_inputs",
        ":stored_state",
        "//proto/stepscope:inspector",
        "//runtime/options:option_paths",
        "//runtime/profile:step_times",
        "//runtime/profile:watch_notes",
        "//runtime/session",
        "//runtime/session:debug_options",
        "//runtime/session:settings",
    ],
)

cc_test(
    name = "runner_test",
    size = "small",
    srcs = [
        "runner_test.cc",
        "runner_testing.h",
        "step_inputs_test.cc",
        "stored_state_test.cc",
    ],
    deps = [
        ":runner",
        "//runtime/formats:tensor_proto",
        "//runtime/kernels",
        "//runtime/options:option_paths",
        "@deps//:gtest_main",
    ],
)

cc_test(
    name = "reference_models_test",
    size = "small",
    srcs = [
        "reference_models_test.cc",
        "runner_testing.h",
    ],
    tags = [
        "manual",
        "reference_data",
    ],
    deps = [
        ":runner",
        "//runtime/formats:file",
        "//runtime/formats:tensor_proto",
        "//runtime/kernels",
        "@deps//:gtest_main",
    ],
)
