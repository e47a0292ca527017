load("//tools/rules:cc.bzl", "cc_library", "cc_test")

# What the daemon and the benchmarks may use. The other targets are private.
USERS = [
    "//daemon:__subpackages__",
    "//tests:__subpackages__",
    "//tools/bench:__pkg__",
]

cc_library(
    name = "typed_graph",
    srcs = ["typed_graph.cc"],
    hdrs = ["typed_graph.h"],
    deps = [
        "//runtime/core:nearest_name",
        "//runtime/core:status_macros",
        "//runtime/formats:model",
        "//runtime/graph",
        "//runtime/ops:op",
        "//runtime/ops:traits_of",
        "//runtime/passes/ir:describe_tensors",
        "@deps//:absl",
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
        "//runtime/ops:op",
        "//runtime/ops:traits_of",
        "@deps//:absl",
        "@deps//:re2",
    ],
)

cc_library(
    name = "model_info",
    srcs = ["model_info.cc"],
    hdrs = ["model_info.h"],
    deps = [
        ":default_outputs",
        ":typed_graph",
        "//proto/stepscope:model",
        "//runtime/formats:model",
        "//runtime/formats:tensor_proto",
        "//runtime/graph",
        "//runtime/ops:op",
        "//runtime/ops:traits_of",
    ],
)

cc_library(
    name = "requested_step",
    srcs = ["requested_step.cc"],
    hdrs = ["requested_step.h"],
    deps = [
        ":default_outputs",
        ":own_pipelines",
        ":step_spec",
        ":typed_graph",
        "//runtime/core:status_macros",
        "//runtime/graph:dependency_order",
        "//runtime/graph:step_signature",
        "@deps//:absl",
    ],
)

cc_library(
    name = "input_values",
    srcs = ["input_values.cc"],
    hdrs = ["input_values.h"],
    deps = [
        "//runtime/core:status_macros",
        "//runtime/core:tensor",
        "//runtime/ops:op",
        "@deps//:absl",
    ],
)

cc_library(
    name = "shape_candidates",
    srcs = ["shape_candidates.cc"],
    hdrs = ["shape_candidates.h"],
    deps = [
        ":typed_graph",
        "//runtime/passes/ir:op_names",
    ],
)

cc_library(
    name = "shape_search",
    srcs = ["shape_search.cc"],
    hdrs = ["shape_search.h"],
    deps = [
        ":typed_graph",
        "//runtime/core:status_macros",
        "//runtime/core:tensor",
        "//runtime/graph:dependency_order",
        "//runtime/graph:node_error",
        "@deps//:absl",
    ],
)

cc_library(
    name = "step_inputs",
    srcs = ["step_inputs.cc"],
    hdrs = ["step_inputs.h"],
    deps = [
        ":input_values",
        ":invented_text",
        ":requested_step",
        ":shape_candidates",
        ":shape_search",
        ":typed_graph",
        "//runtime/core:status_macros",
        "//runtime/core:tensor",
        "//runtime/ops:traits_of",
        "@deps//:absl",
    ],
)

cc_library(
    name = "model_files",
    srcs = ["model_files.cc"],
    hdrs = ["model_files.h"],
    deps = [
        "//proto/stepscope:run",
        "//runtime/core:status_macros",
        "//runtime/formats:file",
        "//runtime/formats:model",
        "//runtime/formats:model_paths",
        "//runtime/formats:sha256",
        "//runtime/ops:file_access",
        "//runtime/ops:traits_of",
        "@deps//:absl",
    ],
)

cc_library(
    name = "restored_shapes",
    srcs = ["restored_shapes.cc"],
    hdrs = ["restored_shapes.h"],
    deps = [
        ":typed_graph",
        "//runtime/core:status_macros",
        "//runtime/ops:variable",
        "//runtime/session",
        "@deps//:absl",
    ],
)

cc_library(
    name = "local_engine",
    srcs = ["local_engine.cc"],
    hdrs = ["local_engine.h"],
    deps = [
        ":engine",
        ":restored_shapes",
        "//runtime/core:status_macros",
        "//runtime/formats:model",
        "//runtime/ops:deadlock_detector",
        "//runtime/session",
        "@deps//:absl",
    ],
)

cc_library(
    name = "stored_state",
    srcs = ["stored_state.cc"],
    hdrs = ["stored_state.h"],
    deps = [
        ":engine",
        ":requested_step",
        "//runtime/core:status_macros",
        "//runtime/formats:model",
        "//runtime/ops:traits_of",
        "//runtime/passes/ir:op_names",
        "@deps//:absl",
    ],
)

cc_library(
    name = "placement_note",
    srcs = ["placement_note.cc"],
    hdrs = ["placement_note.h"],
    deps = [
        "//runtime/devices:device",
        "//runtime/devices/gpu",
        "//runtime/graph",
        "//runtime/graph:device_name",
        "@deps//:absl",
    ],
)

cc_test(
    name = "runner_test",
    size = "small",
    srcs = [
        "gpu_run_test.cc",
        "graph_outline_test.cc",
        "model_cache_test.cc",
        "runner_test.cc",
        "runner_testing.h",
        "step_inputs_test.cc",
        "stored_state_test.cc",
        "workload_test.cc",
    ],
    deps = [
        ":graph_outline",
        ":node_description",
        ":runner",
        ":tensor_checksum",
        "//runtime/devices/simulated:test_gpus",
        "//runtime/formats:tensor_proto",
        "//runtime/kernels",
        "//runtime/options:option_paths",
        "//runtime/trace/export:run_metadata_export",
        "@deps//:absl",
        "@deps//:crc32c",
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
        "@deps//:absl",
        "@deps//:gtest_main",
    ],
)

cc_library(
    name = "graph_outline",
    srcs = ["graph_outline.cc"],
    hdrs = ["graph_outline.h"],
    visibility = USERS,
    deps = [
        ":flat_graph",
        "//proto/stepscope:plan",
        "//runtime/formats:model",
        "//runtime/formats:tensor_proto",
        "//runtime/graph",
        "//runtime/ops:op",
        "//runtime/passes/ir:describe_tensors",
        "@deps//:absl",
    ],
)

cc_library(
    name = "output_preview",
    srcs = ["output_preview.cc"],
    hdrs = ["output_preview.h"],
    deps = [
        "//runtime/core:tensor",
        "@deps//:absl",
    ],
)

cc_test(
    name = "gpu_corpus_test",
    srcs = ["gpu_corpus_test.cc"],
    tags = [
        "manual",
        "reference_data",
    ],
    deps = [
        ":runner",
        "//runtime/devices/simulated:test_gpus",
        "//runtime/formats:tensor_file",
        "//runtime/kernels",
        "//runtime/ops:op_testing",
        "//runtime/passes/place:region_verdicts",
        "@deps//:json",
    ],
)

cc_library(
    name = "rebatch",
    srcs = ["rebatch.cc"],
    hdrs = ["rebatch.h"],
    visibility = ["//daemon:__subpackages__"],
    deps = [
        "//runtime/core:intra_op_pool",
        "//runtime/core:status_macros",
        "//runtime/ops:evaluate",
    ],
)

cc_library(
    name = "misspelt_attributes",
    srcs = ["misspelt_attributes.cc"],
    hdrs = ["misspelt_attributes.h"],
    deps = [
        "//runtime/core:nearest_name",
        "//runtime/graph",
        "//runtime/graph:node_error",
        "//runtime/ops:op",
    ],
)

cc_library(
    name = "step_spec",
    hdrs = ["step_spec.h"],
    visibility = USERS,
    deps = ["//runtime/core:tensor"],
)

cc_library(
    name = "stopwatch",
    hdrs = ["stopwatch.h"],
    visibility = USERS,
)

cc_library(
    name = "progress",
    hdrs = ["progress.h"],
)

cc_library(
    name = "engine",
    hdrs = ["engine.h"],
    visibility = USERS,
    deps = [
        "//runtime/session",
        "//runtime/session:settings",
        "@deps//:absl",
    ],
)

cc_library(
    name = "started_run",
    hdrs = ["started_run.h"],
    deps = [
        ":engine",
        ":stopwatch",
        "//proto/stepscope:run",
        "//runtime/core:status_macros",
    ],
)

cc_library(
    name = "tensor_checksum",
    srcs = ["tensor_checksum.cc"],
    hdrs = ["tensor_checksum.h"],
    deps = [
        "//runtime/core:tensor",
        "//runtime/formats:tensor_proto",
        "@deps//:crc32c",
    ],
)

cc_library(
    name = "opened_model",
    srcs = ["opened_model.cc"],
    hdrs = ["opened_model.h"],
    deps = [
        ":model_info",
        ":typed_graph",
        "//proto/stepscope:model",
        "//runtime/core:status_macros",
        "//runtime/formats:model",
    ],
)

cc_library(
    name = "model_cache",
    srcs = ["model_cache.cc"],
    hdrs = ["model_cache.h"],
    visibility = USERS,
    deps = [
        ":opened_model",
        "//runtime/core:allocator",
        "//runtime/core:status_macros",
    ],
)

cc_library(
    name = "gpu_run",
    srcs = ["gpu_run.cc"],
    hdrs = ["gpu_run.h"],
    implementation_deps = [
        "//runtime/devices/gpu",
        "//runtime/devices/gpu:pinned_feeds",
        "//runtime/devices/gpu:split_rate",
    ],
    deps = [":started_run"],
)

cc_library(
    name = "measure",
    srcs = ["measure.cc"],
    hdrs = ["measure.h"],
    deps = [
        ":gpu_run",
        ":progress",
        ":started_run",
        "//runtime/core:status_macros",
        "//runtime/runner/contention",
        "//runtime/trace/export:export_size",
        "//runtime/trace/import:run_metadata_import",
    ],
)

cc_library(
    name = "workload",
    srcs = ["workload.cc"],
    hdrs = ["workload.h"],
    deps = [
        ":gpu_run",
        ":graph_outline",
        ":local_engine",
        ":misspelt_attributes",
        ":model_files",
        ":model_info",
        ":opened_model",
        ":output_preview",
        ":own_pipelines",
        ":placement_note",
        ":progress",
        ":rebatch",
        ":requested_step",
        ":started_run",
        ":step_inputs",
        ":stored_state",
        ":tensor_checksum",
        "//runtime/core:status_macros",
        "//runtime/executor/tracing:peak_rates",
        "//runtime/formats:tensor_proto",
        "//runtime/options:option_paths",
        "//runtime/profile/analysis:step_times",
        "//runtime/profile/report:watch_notes",
        "//runtime/session:settings",
        "//runtime/session:stored_settings",
        "//runtime/trace:spans",
    ],
)

cc_library(
    name = "runner",
    srcs = ["runner.cc"],
    hdrs = ["runner.h"],
    visibility = USERS,
    deps = [
        ":measure",
        ":model_cache",
        ":precision_trial",
        ":workload",
        "//runtime/core:status_macros",
        "@deps//:absl",
    ],
)

cc_library(
    name = "compare_outputs",
    srcs = ["compare_outputs.cc"],
    hdrs = ["compare_outputs.h"],
    visibility = USERS,
    deps = [
        "//proto/stepscope:run",
        "//runtime/core:tensor",
        "//runtime/kernels/gpu:twins",
        "@deps//:absl",
    ],
)

cc_library(
    name = "precision_trial",
    srcs = ["precision_trial.cc"],
    hdrs = ["precision_trial.h"],
    deps = [
        ":compare_outputs",
        ":workload",
        "//runtime/core:status_macros",
        "//runtime/options:option_paths",
        "@deps//:absl",
    ],
)

cc_library(
    name = "flat_graph",
    srcs = ["flat_graph.cc"],
    hdrs = ["flat_graph.h"],
    deps = [
        ":typed_graph",
        "//runtime/graph",
        "//runtime/passes/build:function_ports",
        "@deps//:absl",
    ],
)

cc_library(
    name = "weight_summary",
    srcs = ["weight_summary.cc"],
    hdrs = ["weight_summary.h"],
    deps = [
        ":flat_graph",
        ":model_files",
        ":model_info",
        ":output_preview",
        ":typed_graph",
        "//proto/stepscope:model",
        "//runtime/core:status_macros",
        "//runtime/formats:model",
        "//runtime/formats/checkpoint:checkpoint_reader",
    ],
)

cc_library(
    name = "node_description",
    srcs = ["node_description.cc"],
    hdrs = ["node_description.h"],
    visibility = USERS,
    deps = [
        ":weight_summary",
        "//proto/stepscope:model",
        "//runtime/core:status_macros",
        "//runtime/formats:model",
        "@deps//:absl",
    ],
)

cc_library(
    name = "invented_text",
    srcs = ["invented_text.cc"],
    hdrs = ["invented_text.h"],
    deps = [
        ":flat_graph",
        "//proto/tensorflow:example",
        "//runtime/formats:file",
        "//runtime/formats:model",
        "//runtime/kernels/image:image_encoder",
        "//runtime/kernels/signal:wav_encoder",
        "//runtime/ops:traits_of",
    ],
)

cc_library(
    name = "own_pipelines",
    srcs = ["own_pipelines.cc"],
    hdrs = ["own_pipelines.h"],
    deps = [
        ":engine",
        ":typed_graph",
        "//runtime/ops:traits_of",
    ],
)
