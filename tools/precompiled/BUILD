load("//tools/rules:cc.bzl", "TEST_COPTS")
load("//tools/rules:clang_tidy.bzl", "clang_header")
load("//tools/rules:precompiled_header.bzl", "precompiled_header")

package(default_visibility = ["//visibility:public"])

precompiled_header(
    name = "common",
    hdrs = ["common.h"],
)

precompiled_header(
    name = "common_o1",
    hdrs = ["common.h"],
    copts = ["-O1"],
)

precompiled_header(
    name = "qt",
    hdrs = [
        "common.h",
        "qt.h",
    ],
    copts = [
        "-O1",
        "-DQT_NO_KEYWORDS",
    ],
)

precompiled_header(
    name = "test",
    hdrs = [
        "common.h",
        "test.h",
    ],
    copts = TEST_COPTS,
)

# They are manual because they install the linters.
[clang_header(
    name = "clang_" + name,
    hdrs = ["common.h"] + more,
    copts = ["-DQT_NO_KEYWORDS"],
    tags = ["manual"],
) for name, more in [
    ("common", []),
    (
        "qt",
        ["qt.h"],
    ),
    (
        "test",
        ["test.h"],
    ),
]]
