load("//tools/rules:cc.bzl", "NUMERIC_COPTS", "TEST_COPTS")
load("//tools/rules:clang_tidy.bzl", "clang_header")
load("//tools/rules:precompiled_header.bzl", "precompiled_header")

package(default_visibility = ["//visibility:public"])

PROTO = [
    "abseil.h",
    "proto.h",
]

precompiled_header(
    name = "abseil",
    hdrs = ["abseil.h"],
)

precompiled_header(
    name = "numeric",
    hdrs = ["abseil.h"],
    copts = NUMERIC_COPTS,
)

precompiled_header(
    name = "proto",
    hdrs = PROTO,
)

precompiled_header(
    name = "proto_o1",
    hdrs = PROTO,
    copts = ["-O1"],
)

precompiled_header(
    name = "qt",
    hdrs = PROTO + ["qt.h"],
    copts = [
        "-O1",
        "-DQT_NO_KEYWORDS",
    ],
)

precompiled_header(
    name = "test",
    hdrs = PROTO + ["test.h"],
    copts = TEST_COPTS,
)

# They are manual because they install the linters.
[clang_header(
    name = "clang_" + name,
    hdrs = PROTO + more,
    copts = ["-DQT_NO_KEYWORDS"],
    tags = ["manual"],
) for name, more in [
    ("proto", []),
    (
        "qt",
        ["qt.h"],
    ),
    (
        "test",
        ["test.h"],
    ),
]]
