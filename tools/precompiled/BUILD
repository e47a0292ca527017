load("//tools/rules:cc.bzl", "UNOPTIMISED")
load("//tools/rules:precompiled_header.bzl", "precompiled_header")

package(default_visibility = ["//visibility:public"])

# Each holds those before it.
TIERS = [
    "abseil",
    "protobuf",
    "messages",
    "qt",
]

[
    precompiled_header(
        name = tier + suffix,
        hdrs = [each + ".h" for each in TIERS[:index + 1]] + more,
        copts = copts + (["-DQT_NO_KEYWORDS"] if tier == "qt" else []),
        deps = ["//proto/stepscope:run"] if "messages" in TIERS[:index + 1] else [],
    )
    for index, tier in enumerate(TIERS)
    for suffix, more, copts in [
        ("", [], []),
        (
            "_test",
            ["test.h"],
            UNOPTIMISED,
        ),
    ]
    # Generated code has no tests beside it.
    if tier + suffix != "protobuf_test"
]
