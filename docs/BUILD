exports_files(
    ["ops.md"],
    visibility = ["//tests/conformance:__pkg__"],
)
