"""The flags of an ordinary C++ compilation, for rules that run Clang themselves."""

# What such a rule or aspect declares.
NEEDS_TOOLCHAIN = {
    "fragments": ["cpp"],
    "toolchains": ["@bazel_tools//tools/cpp:toolchain_type"],
}

def cc_toolchain(ctx):
    return ctx.toolchains["@bazel_tools//tools/cpp:toolchain_type"].cc

def compile_flags(ctx, copts, context):
    """Returns the flags that a cc_library would be compiled with, apart from its files' names.

    Args:
      ctx: The context of a rule or aspect that has NEEDS_TOOLCHAIN.
      copts: The target's own flags.
      context: The CompilationContext of what it includes.
    """
    toolchain = cc_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    return cc_common.get_memory_inefficient_command_line(
        feature_configuration = features,
        action_name = "c++-compile",
        variables = cc_common.create_compile_variables(
            cc_toolchain = toolchain,
            feature_configuration = features,
            user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + copts,
            preprocessor_defines = context.defines,
            include_directories = context.includes,
            quote_include_directories = depset(["."]),
            # As system headers, generated ones are not searched for findings,
            # which saves clang-tidy much of its time.
            system_include_directories = depset([ctx.bin_dir.path], transitive = [context.system_includes]),
            use_pic = True,
        ),
    )
