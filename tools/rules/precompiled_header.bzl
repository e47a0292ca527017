"""A header that Clang parses once, for the targets that cc.bzl gives it to."""

load(":compile_flags.bzl", "NEEDS_TOOLCHAIN", "cc_toolchain", "compile_flags")

def _precompiled_header(ctx):
    context = cc_common.merge_compilation_contexts(
        compilation_contexts = [dep[CcInfo].compilation_context for dep in ctx.attr.deps],
    )
    headers = depset(ctx.files.hdrs, transitive = [context.headers])
    compiled = ctx.actions.declare_file(ctx.label.name + ".pch")
    ctx.actions.run(
        executable = cc_toolchain(ctx).compiler_executable,
        arguments = compile_flags(ctx, ctx.attr.copts, context) + [
            "-fpch-instantiate-templates",
            # Bazel keeps it current, whatever the files' times say.
            "-Xclang",
            "-fno-pch-timestamp",
            "-xc++-header",
            ctx.files.hdrs[-1].path,
            "-o",
            compiled.path,
        ] + ["-include" + each.path for each in ctx.files.hdrs[:-1]],
        inputs = headers,
        outputs = [compiled],
        mnemonic = "CppPrecompile",
        progress_message = "Precompiling %{label}",
        # For CPLUS_INCLUDE_PATH, which holds the libraries' headers.
        use_default_shell_env = True,
        # Clang records where the headers were, and this is right in every sandbox.
        env = {"PWD": "/proc/self/cwd"},
    )
    provided = cc_common.create_compilation_context(headers = depset([compiled], transitive = [headers]))
    return [DefaultInfo(files = depset([compiled])), CcInfo(compilation_context = provided)]

precompiled_header = rule(
    doc = "Precompiles `hdrs` as one. It passes on the headers of `deps`, but not their code.",
    implementation = _precompiled_header,
    attrs = {
        "copts": attr.string_list(),
        "deps": attr.label_list(providers = [CcInfo]),
        "hdrs": attr.label_list(allow_files = [".h"]),
    },
    **NEEDS_TOOLCHAIN
)
