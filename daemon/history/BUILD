load("//tools/rules:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//daemon:__subpackages__"])

cc_library(
    name = "database",
    srcs = ["database.cc"],
    hdrs = ["database.h"],
    deps = [
        "//runtime/core:status_macros",
        "@deps//:absl",
        "@deps//:sqlite",
    ],
)

cc_library(
    name = "run_store",
    srcs = ["run_store.cc"],
    hdrs = ["run_store.h"],
    deps = [
        ":database",
        ":schema",
        "//proto/stepscope:run",
        "//runtime/core:status_macros",
        "//runtime/trace/import:run_metadata_import",
        "@deps//:absl",
    ],
)

cc_test(
    name = "history_test",
    size = "small",
    srcs = ["run_store_test.cc"],
    deps = [
        ":database",
        ":run_store",
        "//tests/harness:temporary_directory",
        "@deps//:gtest_main",
    ],
)

cc_library(
    name = "schema",
    srcs = ["schema.cc"],
    hdrs = ["schema.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":database",
        "//proto/stepscope:run",
        "//runtime/core:status_macros",
        "//runtime/executor/tracing:epilogue_role",
        "//runtime/session:stored_settings",
        "//runtime/trace/import:run_metadata_import",
        "@deps//:absl",
    ],
)
