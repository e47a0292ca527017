"""A header that GCC parses once, for the targets that cc.bzl gives it to."""

def _precompiled_header(ctx):
    toolchain = ctx.attr._cc_toolchain[cc_common.CcToolchainInfo]
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    flags = cc_common.get_memory_inefficient_command_line(
        feature_configuration = features,
        action_name = "c++-compile",
        variables = cc_common.create_compile_variables(
            cc_toolchain = toolchain,
            feature_configuration = features,
            user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + ctx.attr.copts,
            use_pic = True,
        ),
    )

    # GCC reads the header itself if flags of the user's do not suit the other.
    header = ctx.actions.declare_file(ctx.label.name + ".pch.h")
    ctx.actions.write(header, "".join(['#include "%s"\n' % each.path for each in ctx.files.hdrs]))
    compiled = ctx.actions.declare_file(header.basename + ".gch")
    ctx.actions.run(
        executable = toolchain.compiler_executable,
        arguments = flags + ["-iquote", ".", "-xc++-header", header.path, "-o", compiled.path],
        inputs = ctx.files.hdrs + [header],
        outputs = [compiled],
        mnemonic = "CppPrecompile",
        progress_message = "Precompiling %{label}",
        # For CPLUS_INCLUDE_PATH, which holds the libraries' headers.
        use_default_shell_env = True,
    )
    context = cc_common.create_compilation_context(headers = depset(ctx.files.hdrs + [header, compiled]))
    return [DefaultInfo(files = depset([header])), CcInfo(compilation_context = context)]

precompiled_header = rule(
    implementation = _precompiled_header,
    fragments = ["cpp"],
    toolchains = ["@bazel_tools//tools/cpp:toolchain_type"],
    attrs = {
        "copts": attr.string_list(),
        "hdrs": attr.label_list(allow_files = [".h"]),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
)
