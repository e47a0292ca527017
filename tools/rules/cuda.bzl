"""Compiles .cu files with the nvcc that cuda_toolkit.bzl found."""

load("@cuda//:toolkit.bzl", "NEEDS_CUDA")
load(":cuda_toolkit.bzl", "ALL_CODE", "NVCC_FLAGS", "USUAL_CODE")

def _cuda_objects(ctx):
    headers = depset(
        ctx.files.hdrs,
        transitive = [dep[CcInfo].compilation_context.headers for dep in ctx.attr.deps],
    )
    objects = []
    for source in ctx.files.srcs:
        output = ctx.actions.declare_file(source.basename + ".pic.o")
        ctx.actions.run(
            executable = ctx.file._nvcc,
            arguments = ctx.attr.code + NVCC_FLAGS + ["-I.", "-c", source.path, "-o", output.path],
            inputs = depset([source], transitive = [headers]),
            outputs = [output],
            mnemonic = "CudaCompile",
            progress_message = "Compiling " + source.path,
            # For CPLUS_INCLUDE_PATH, which holds the libraries' headers.
            use_default_shell_env = True,
        )
        objects.append(output)
    return [DefaultInfo(files = depset(objects))]

_objects = rule(
    implementation = _cuda_objects,
    attrs = {
        "code": attr.string_list(),
        "deps": attr.label_list(providers = [CcInfo]),
        "hdrs": attr.label_list(allow_files = [".h"]),
        "srcs": attr.label_list(allow_files = [".cu"]),
        "_nvcc": attr.label(default = "@cuda//:nvcc", allow_single_file = True),
    },
)

def cuda_library(name, srcs, hdrs, deps):
    """A cc_library of CUDA sources. `--define=gpus=all` builds for every current GPU."""
    _objects(
        name = name + "_objects",
        srcs = srcs,
        hdrs = hdrs,
        deps = deps,
        code = select({
            "@cuda//:all_architectures": ALL_CODE,
            "//conditions:default": USUAL_CODE,
        }),
        target_compatible_with = NEEDS_CUDA,
    )
    native.cc_library(
        name = name,
        srcs = [name + "_objects"],
        hdrs = hdrs,
        deps = deps + ["@cuda//:runtime"],
        target_compatible_with = NEEDS_CUDA,
    )
