load("//tools/rules:proto.bzl", "proto_cc_library")

package(default_visibility = ["//visibility:public"])

proto_cc_library(
    name = "collectives",
    grpc = True,
    deps = ["//proto/tensorflow:tensor"],
)

proto_cc_library(
    name = "inspector",
    grpc = True,
    deps = [
        ":model",
        ":options",
        ":plan",
        ":run",
        ":tuning",
        "//proto/tensorflow:named_tensor",
        "//proto/tensorflow:tensor",
        "//proto/tensorflow:tensor_shape",
    ],
)

proto_cc_library(
    name = "model",
    deps = [
        "//proto/tensorflow:tensor_shape",
        "//proto/tensorflow:types",
    ],
)

proto_cc_library(
    name = "options",
    deps = ["//proto/tensorflow:config"],
)

proto_cc_library(
    name = "trace",
    deps = ["//proto/tensorflow:types"],
)

proto_cc_library(
    name = "plan",
    deps = [":trace"],
)

proto_cc_library(name = "settings")

proto_cc_library(
    name = "run",
    deps = [
        ":model",
        ":options",
        ":plan",
        ":settings",
        ":trace",
        ":watch",
        "//proto/tensorflow:config",
        "//proto/tensorflow:tensor",
    ],
)

proto_cc_library(
    name = "watch",
    deps = ["//proto/tensorflow:tensor"],
)

proto_cc_library(
    name = "tuning",
    deps = [
        ":options",
        ":run",
    ],
)
