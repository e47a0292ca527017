"""clang-tidy as one cached action for each C++ source file: `--config=tidy`.

It compiles nothing and changes no build setting, so it shares the analysis and
the generated headers of an ordinary build. A header is checked through the
files that include it.
"""

def _common_flags(ctx):
    # Some of those warnings are GCC's alone, and Qt's headers insist on PIC.
    return ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + ["-Wno-unknown-warning-option", "-fPIC", "-iquote", "."]

def _clang_header(ctx):
    compiled = ctx.actions.declare_file(ctx.label.name + ".pch")
    ctx.actions.run(
        executable = ctx.file._clang,
        arguments = _common_flags(ctx) + ctx.attr.copts + ["-fpch-instantiate-templates"] +
                    ["-xc++-header", ctx.files.hdrs[-1].path, "-o", compiled.path],
        inputs = ctx.files.hdrs,
        outputs = [compiled],
        mnemonic = "ClangPrecompile",
        use_default_shell_env = True,
        # Clang records where the headers were, and this is right in every sandbox.
        env = {"PWD": "/proc/self/cwd"},
    )
    return [DefaultInfo(files = depset([compiled]), runfiles = ctx.runfiles(ctx.files.hdrs + [compiled]))]

clang_header = rule(
    doc = "Precompiles the last of `hdrs` for clang-tidy.",
    implementation = _clang_header,
    fragments = ["cpp"],
    attrs = {
        "copts": attr.string_list(),
        "hdrs": attr.label_list(allow_files = [".h"]),
        "_clang": attr.label(default = "@lint//:clang-22", allow_single_file = True),
    },
)

def _header_for(ctx):
    if ctx.rule.kind == "cc_test":
        return ctx.attr._test[DefaultInfo]
    return (ctx.attr._qt if ctx.label.package.startswith("gui") else ctx.attr._proto)[DefaultInfo]

def _compiler_flags(ctx, context):
    flags = ctx.actions.args()

    # The target's own copts would not match the precompiled header's.
    flags.add_all(_common_flags(ctx))

    # Bazel keeps it current, whatever the files' times say.
    flags.add_all(_header_for(ctx).files, before_each = "-include-pch")
    flags.add_all(["-Xclang", "-fno-validate-pch"])
    flags.add_all(context.defines, format_each = "-D%s")
    flags.add_all(ctx.rule.attr.local_defines, format_each = "-D%s")
    flags.add_all(context.includes, format_each = "-I%s")
    flags.add_all(context.system_includes, before_each = "-isystem")

    # As system headers, generated ones are parsed but not searched for
    # findings, which saves much of the time.
    flags.add_all(["-isystem", ctx.bin_dir.path])
    return flags

def _clang_tidy(target, ctx):
    if ctx.rule.kind not in ["cc_binary", "cc_library", "cc_test"]:
        return []
    context = cc_common.merge_compilation_contexts(compilation_contexts = [
        library[CcInfo].compilation_context
        for library in [target] + getattr(ctx.rule.attr, "implementation_deps", [])
    ])
    flags = _compiler_flags(ctx, context)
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
                flags,
            ],
            inputs = depset(
                [source, ctx.file._clang_tidy, ctx.file._config],
                transitive = [context.headers, _header_for(ctx).default_runfiles.files],
            ),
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
    fragments = ["cpp"],
    attrs = {
        "_clang_tidy": attr.label(default = "@lint//:clang-tidy", allow_single_file = True),
        "_config": attr.label(default = "//:.clang-tidy", allow_single_file = True),
    } | {
        "_" + name: attr.label(default = "//tools/precompiled:clang_" + name, allow_single_file = True)
        for name in ["proto", "qt", "test"]
    },
)
