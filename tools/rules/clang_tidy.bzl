"""clang-tidy as one cached action for each C++ source file: `--config=tidy`.

It changes no build setting, so it shares the analysis and the generated and
precompiled headers of an ordinary build. A header is checked through the files
that include it.
"""

load(":compile_flags.bzl", "NEEDS_TOOLCHAIN", "compile_flags")

def _clang_tidy(target, ctx):
    if ctx.rule.kind not in ["cc_binary", "cc_library", "cc_test"]:
        return []
    context = cc_common.merge_compilation_contexts(compilation_contexts = [
        library[CcInfo].compilation_context
        for library in [target] + getattr(ctx.rule.attr, "implementation_deps", [])
    ])
    copts = [ctx.expand_make_variables("copts", flag, {}) for flag in ctx.rule.attr.copts]
    flags = compile_flags(ctx, copts + ["-D" + each for each in ctx.rule.attr.local_defines], context)
    stamps = []
    for source in ctx.rule.files.srcs:
        if not source.is_source or source.extension != "cc":
            continue
        stamp = ctx.actions.declare_file("_tidy/%s/%s.passed" % (ctx.label.name, source.path))
        ctx.actions.run_shell(
            command = 'touch "$1" && shift && exec "$@"',
            arguments = [
                stamp.path,
                ctx.file._clang_tidy.path,
                "--quiet",
                "--config-file=" + ctx.file._config.path,
                source.path,
                "--",
            ] + flags,
            inputs = depset([source, ctx.file._clang_tidy, ctx.file._config], transitive = [context.headers]),
            outputs = [stamp],
            mnemonic = "ClangTidy",
            progress_message = "Running clang-tidy on " + source.path,
            # For CPLUS_INCLUDE_PATH, which holds the libraries' headers.
            use_default_shell_env = True,
        )
        stamps.append(stamp)
    return [OutputGroupInfo(clang_tidy = depset(stamps))]

clang_tidy = aspect(
    doc = "Checks the hand-written sources of the targets on the command line.",
    implementation = _clang_tidy,
    attrs = {
        "_clang_tidy": attr.label(default = "@lint//:clang-tidy", allow_single_file = True),
        "_config": attr.label(default = "//:.clang-tidy", allow_single_file = True),
    },
    **NEEDS_TOOLCHAIN
)
