load("//tools/rules:python.bzl", "oracle_test")

genrule(
    name = "example_model",
    srcs = [
        "make_example_model.py",
        "//proto/tensorflow:graph_sources",
    ],
    outs = ["example.pb"],
    cmd = """
        $(location @deps//:python) -I $(location make_example_model.py) |
            $(location @deps//:protoc) --deterministic_output \
                --encode=tensorflow.GraphDef proto/tensorflow/graph.proto >$@
    """,
    tools = [
        "@deps//:protoc",
        "@deps//:python",
    ],
    visibility = ["//visibility:public"],
)

oracle_test(
    name = "example_model_test",
    size = "small",
    data = [":example_model"],
)
