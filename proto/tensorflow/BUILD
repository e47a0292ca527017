load("//tools/rules:proto.bzl", "proto_cc_library")
load("//tools/rules:python.bzl", "oracle_test")

package(default_visibility = ["//visibility:public"])

proto_cc_library(name = "allocation_description")

proto_cc_library(
    name = "attr_value",
    deps = [
        ":tensor",
        ":tensor_shape",
        ":types",
    ],
)

proto_cc_library(name = "cluster")

proto_cc_library(
    name = "config",
    deps = [
        ":cluster",
        ":coordination_config",
        ":cost_graph",
        ":debug",
        ":graph",
        ":rewriter_config",
        ":rpc_options",
        ":step_stats",
    ],
)

proto_cc_library(name = "coordination_config")

proto_cc_library(
    name = "cost_graph",
    deps = [
        ":tensor_shape",
        ":types",
    ],
)

proto_cc_library(name = "debug")

proto_cc_library(name = "device_attributes")

proto_cc_library(name = "device_filters")

proto_cc_library(
    name = "eager_service",
    grpc = True,
    deps = [
        ":attr_value",
        ":device_attributes",
        ":function",
        ":remote_tensor_handle",
        ":tensor",
        ":tensor_shape",
        ":tensorflow_server",
        ":versions",
    ],
    alwayslink = True,
)

proto_cc_library(name = "error_codes")

proto_cc_library(
    name = "event",
    deps = [":summary"],
)

proto_cc_library(
    name = "example",
    deps = [":feature"],
)

proto_cc_library(name = "feature")

proto_cc_library(name = "full_type")

proto_cc_library(
    name = "function",
    deps = [
        ":attr_value",
        ":node_def",
        ":op_def",
    ],
)

proto_cc_library(
    name = "graph",
    deps = [
        ":function",
        ":graph_debug_info",
        ":node_def",
        ":versions",
    ],
)

proto_cc_library(name = "graph_debug_info")

proto_cc_library(name = "histogram")

proto_cc_library(
    name = "master",
    deps = [
        ":config",
        ":device_attributes",
        ":error_codes",
        ":graph",
        ":named_tensor",
        ":tensor",
    ],
)

proto_cc_library(
    name = "master_service",
    grpc = True,
    deps = [":master"],
    # Only reflection needs the service's descriptor, so the linker would drop it.
    alwayslink = True,
)

proto_cc_library(
    name = "meta_graph",
    deps = [
        ":graph",
        ":op_def",
        ":saved_object_graph",
        ":saver",
        ":struct",
        ":tensor",
        ":tensor_shape",
        ":types",
    ],
)

proto_cc_library(
    name = "named_tensor",
    deps = [":tensor"],
)

proto_cc_library(
    name = "node_def",
    deps = [
        ":attr_value",
        ":full_type",
    ],
)

proto_cc_library(
    name = "op_def",
    deps = [
        ":attr_value",
        ":full_type",
        ":resource_handle",
        ":types",
    ],
)

proto_cc_library(
    name = "remote_tensor_handle",
    deps = [
        ":tensor_shape",
        ":types",
    ],
)

proto_cc_library(
    name = "resource_handle",
    deps = [
        ":tensor_shape",
        ":types",
    ],
)

proto_cc_library(
    name = "rewriter_config",
    deps = [
        ":attr_value",
        ":verifier_config",
    ],
)

proto_cc_library(name = "rpc_options")

proto_cc_library(
    name = "saved_model",
    deps = [":meta_graph"],
)

proto_cc_library(
    name = "saved_object_graph",
    deps = [
        ":struct",
        ":tensor_shape",
        ":trackable_object_graph",
        ":types",
        ":variable",
        ":versions",
    ],
)

proto_cc_library(
    name = "saved_tensor_slice",
    deps = [
        ":tensor",
        ":tensor_shape",
        ":tensor_slice",
        ":types",
        ":versions",
    ],
)

proto_cc_library(
    name = "queue_runner",
    deps = [":error_codes"],
)

proto_cc_library(name = "saver")

proto_cc_library(
    name = "step_stats",
    deps = [
        ":allocation_description",
        ":tensor_description",
    ],
)

proto_cc_library(
    name = "struct",
    deps = [
        ":tensor",
        ":tensor_shape",
        ":types",
    ],
)

proto_cc_library(
    name = "summary",
    deps = [
        ":histogram",
        ":tensor",
    ],
)

proto_cc_library(
    name = "tensor",
    deps = [
        ":resource_handle",
        ":tensor_shape",
        ":types",
    ],
)

proto_cc_library(
    name = "tensor_bundle",
    deps = [
        ":tensor_shape",
        ":tensor_slice",
        ":types",
        ":versions",
    ],
)

proto_cc_library(
    name = "tensor_description",
    deps = [
        ":allocation_description",
        ":tensor_shape",
        ":types",
    ],
)

proto_cc_library(name = "tensor_shape")

proto_cc_library(name = "tensor_slice")

proto_cc_library(
    name = "tensorflow_server",
    deps = [
        ":cluster",
        ":config",
        ":device_filters",
    ],
)

proto_cc_library(name = "trackable_object_graph")

proto_cc_library(name = "types")

proto_cc_library(name = "variable")

proto_cc_library(name = "verifier_config")

proto_cc_library(name = "versions")

proto_cc_library(
    name = "worker",
    deps = [
        ":config",
        ":cost_graph",
        ":debug",
        ":device_attributes",
        ":error_codes",
        ":graph",
        ":named_tensor",
        ":step_stats",
        ":tensor",
        ":tensor_shape",
        ":tensorflow_server",
        ":types",
    ],
)

proto_cc_library(
    name = "worker_service",
    grpc = True,
    deps = [":worker"],
    alwayslink = True,
)

proto_cc_library(name = "xplane")

# Every file here and our own switches, with their comments, for the tests.
genrule(
    name = "descriptors",
    testonly = True,
    srcs = glob(["*.proto"]) + ["//proto/stepscope:options_sources"],
    outs = ["descriptors.pb"],
    cmd = "$(location @deps//:protoc) -I. --include_imports --include_source_info --descriptor_set_out=$@ $(SRCS)",
    tools = ["@deps//:protoc"],
    visibility = ["//tests/cluster:__pkg__"],
)

oracle_test(
    name = "help_text_test",
    size = "small",
    data = [":descriptors"],
)

oracle_test(
    name = "schema_test",
    size = "small",
    data = [":descriptors"],
    tags = [
        "manual",
        "reference_data",
    ],
)
