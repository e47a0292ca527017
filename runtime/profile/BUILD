package(default_visibility = ["//visibility:public"])

cc_library(
    name = "labels",
    srcs = ["labels.cc"],
    hdrs = ["labels.h"],
    deps = [
        "//proto/tensorflow:tensor_shape",
        "//proto/tensorflow:types",
        "//runtime/core:dtype",
    ],
)

cc_library(
    name = "op_table",
    srcs = ["op_table.cc"],
    hdrs = ["op_table.h"],
    deps = [
        ":labels",
        ":step_times",
        "//proto/stepscope:run",
    ],
)

cc_library(
    name = "step_times",
    srcs = ["step_times.cc"],
    hdrs = ["step_times.h"],
    deps = ["@deps//:absl"],
)

cc_library(
    name = "units",
    srcs = ["units.cc"],
    hdrs = ["units.h"],
    deps = ["@deps//:absl"],
)

cc_test(
    name = "profile_test",
    size = "small",
    srcs = ["profile_test.cc"],
    deps = [
        ":labels",
        ":op_table",
        ":step_times",
        ":units",
        "//proto/stepscope:run",
        "@deps//:gtest_main",
    ],
)

cc_library(
    name = "watch_notes",
    hdrs = ["watch_notes.h"],
    deps = [
        "//proto/stepscope:watch",
        "@deps//:absl",
    ],
)
