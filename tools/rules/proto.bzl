"""C++ code for protocol buffers and gRPC services."""

load(":cc.bzl", "cc_library")

def proto_cc_library(name, deps = [], grpc = False, **kwargs):
    """Compiles NAME.proto into a cc_library called NAME.

    Args:
      name: The .proto file's name, without its extension.
      deps: The proto_cc_library of each file that it imports.
      grpc: Whether to generate service stubs too.
      **kwargs: Passed on to cc_library.
    """
    stems = [name + ".pb"] + ([name + ".grpc.pb"] if grpc else [])
    hdrs = [stem + ".h" for stem in stems]
    srcs = [stem + ".cc" for stem in stems]
    command = "$(location @deps//:protoc) -I. --cpp_out=$(GENDIR)"
    if grpc:
        command += " --grpc_out=$(GENDIR) --plugin=protoc-gen-grpc=$(location @deps//:grpc_cpp_plugin)"
    native.filegroup(
        name = name + "_sources",
        srcs = [name + ".proto"] + [dep + "_sources" for dep in deps],
    )
    native.genrule(
        name = name + "_generate",
        srcs = [name + "_sources"],
        outs = hdrs + srcs,
        cmd = "%s %s/%s.proto" % (command, native.package_name(), name),
        tools = ["@deps//:grpc_cpp_plugin", "@deps//:protoc"],
    )
    cc_library(
        name = name,
        srcs = srcs,
        hdrs = hdrs,
        copts = ["-w"],
        deps = deps + ["@deps//:protobuf"] + (["@deps//:grpc"] if grpc else []),
        **kwargs
    )
