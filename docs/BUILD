exports_files(
    ["ops.md"],
    visibility = ["//tests/conformance:__pkg__"],
)

filegroup(
    name = "pages",
    srcs = glob(["*.md"]),
    visibility = ["//tests/docs:__pkg__"],
)
