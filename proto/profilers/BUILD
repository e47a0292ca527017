# Formats that profiles use, and that no client of TensorFlow's protocols needs.

load("//tools/rules:proto.bzl", "proto_cc_library")

package(default_visibility = ["//runtime/trace:__subpackages__"])

proto_cc_library(name = "hlo")

proto_cc_library(name = "trace_events")

proto_cc_library(
    name = "data_model",
    visibility = ["//runtime/formats:__pkg__"],
)
