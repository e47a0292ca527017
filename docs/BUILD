exports_files(
    ["ops.md"],
    visibility = ["//tests/conformance:__pkg__"],
)

filegroup(
    name = "pages",
    srcs = glob(["*.md"]),
    visibility = ["//tests/docs:__pkg__"],
)

MANUAL = glob([
    "*.md",
    "images/*.png",
])

# The inspector finds its manual beside the built programs.
genrule(
    name = "manual",
    srcs = MANUAL,
    outs = ["manual/" + path for path in MANUAL],
    cmd = "for path in $(SRCS); do cp $$path $(RULEDIR)/manual/$${path#docs/}; done",
    visibility = ["//gui:__pkg__"],
)
