"""Makes the pinned conda environments (tools/env) available as repositories."""

_ABSEIL = [
    "absl_" + name
    for name in [
        "absl_check",
        "absl_log",
        "btree",
        "check",
        "failure_signal_handler",
        "flat_hash_map",
        "flat_hash_set",
        "log",
        "log_initialize",
        "random_random",
        "status",
        "statusor",
        "str_format",
        "strings",
        "synchronization",
        "time",
    ]
]

# Target in @deps -> pkg-config modules, or linker flags where there are none.
# Headers need no entry: CPLUS_INCLUDE_PATH makes them system headers. crypto, gif, icu
# and snappy have no pin of their own: gRPC, Graphviz, Qt and LevelDB fix their versions.
_LIBRARIES = {
    "absl": _ABSEIL,
    "benchmark": ["benchmark"],
    "boost": [],
    "cli11": [],
    "crc32c": ["-lcrc32c"],
    "crypto": ["libcrypto"],
    "eigen": [],
    "gif": ["-lgif"],
    "graphviz": ["libgvc"],
    "grpc": ["grpc++"],
    "grpc_reflection": ["-lgrpc++_reflection"],
    "gtest": ["gmock"],
    "gtest_main": ["gmock_main"],
    "highway": ["libhwy"],
    "highway_sort": ["libhwy-contrib"],
    "icu": ["icu-uc"],
    "jpeg": ["libjpeg"],
    "json": [],
    "leveldb": ["-lleveldb"],
    "onednn": ["-ldnnl"],
    "openblas": ["-lopenblas"],
    "png": ["libpng"],
    "protobuf": ["protobuf"],
    "qt_concurrent": ["Qt6Concurrent"],
    "qt_core": ["Qt6Core"],
    "qt_gui": ["Qt6Gui"],
    "qt_svg": ["Qt6Svg"],
    "qt_test": ["Qt6Test"],
    "qt_widgets": ["Qt6Widgets"],
    "re2": ["re2"],
    "snappy": ["-lsnappy"],
    "sqlite": ["sqlite3"],
    "zip": ["libzip"],
    "zlib": ["zlib"],
}

_PROGRAMS = {
    "grpc_cpp_plugin": "bin/grpc_cpp_plugin",
    "moc": "lib/qt6/moc",
    "protoc": "bin/protoc",
    "python": "bin/python",
    "rcc": "lib/qt6/rcc",
}

def _run(ctx, command, **kwargs):
    result = ctx.execute(command, **kwargs)
    if result.return_code != 0:
        fail("%s failed:\n%s" % (command, result.stderr))
    return result.stdout.strip()

def _link_flags(ctx, prefix, entries):
    flags = [entry for entry in entries if entry.startswith("-")]
    modules = [entry for entry in entries if not entry.startswith("-")]
    if modules:
        flags += _run(
            ctx,
            [prefix + "/bin/pkg-config", "--libs-only-l"] + modules,
            environment = {"PKG_CONFIG_PATH": prefix + "/lib/pkgconfig"},
        ).split(" ")
    return {flag: None for flag in flags if flag}.keys()

def _toolchain_repository(ctx):
    prefix = ctx.getenv("STEPSCOPE_TOOLCHAIN")
    if not prefix:
        fail("run tools/bazel, which sets up the toolchain, instead of bazel")
    build = ['package(default_visibility = ["//visibility:public"])']
    for name, entries in _LIBRARIES.items():
        build.append("cc_library(name = %r, linkopts = %r)" % (name, _link_flags(ctx, prefix, entries)))
    for name, path in _PROGRAMS.items():
        ctx.file(name, '#!/bin/sh\nexec "%s/%s" "$@"\n' % (prefix, path))
    ctx.symlink(prefix + "/x86_64-conda-linux-gnu/sysroot/usr/lib64/locale/locale-archive", "locale_archive")
    build.append("exports_files(%r)" % (_PROGRAMS.keys() + ["locale_archive"]))
    ctx.file("BUILD", "\n".join(build))

toolchain_repository = repository_rule(
    doc = "One target for each library and code generator of the toolchain.",
    implementation = _toolchain_repository,
)

def _install(ctx, name):
    ctx.watch(Label("//tools/env:%s.yml" % name))
    ctx.report_progress("Installing the %s environment" % name)
    prefix = _run(
        ctx,
        [ctx.path(Label("//tools/env:ensure")), name],
        # Rules inherit the actions' PATH, which has no micromamba or conda.
        environment = {"PATH": ctx.os.environ["STEPSCOPE_CALLER_PATH"]},
        timeout = 3600,
    )

    # Runs the rule again if the environment is removed.
    ctx.watch(prefix + "/.complete")
    return prefix

def _python_repository(ctx):
    prefix = _install(ctx, ctx.name)
    ctx.file("python", "\n".join([
        "#!/bin/sh",
        # Without this TensorFlow looks for a cloud metadata server.
        "export NO_GCE_CHECK=true",
        "export TF_CPP_MIN_LOG_LEVEL=2 PYTHONDONTWRITEBYTECODE=1 PYTHONNOUSERSITE=1",
        # By default it depends on the processor, and so would which graphs run.
        'export TF_ENABLE_ONEDNN_OPTS="${TF_ENABLE_ONEDNN_OPTS:-1}"',
        'export PYTHONPATH="$PWD"',
        'exec "%s/bin/python" "$@"' % prefix,
    ]))
    ctx.file("BUILD", 'exports_files(["python"])')

python_repository = repository_rule(
    doc = "The Python of the environment of its name, installed only when a target needs it.",
    implementation = _python_repository,
    environ = ["STEPSCOPE_CACHE_DIR"],
)

def _lint_repository(ctx):
    # It must read the same headers as the build's compiler.
    toolchain = ctx.getenv("STEPSCOPE_TOOLCHAIN")
    flags = [
        "--gcc-toolchain=" + toolchain,
        "--sysroot=%s/x86_64-conda-linux-gnu/sysroot" % toolchain,
        "-resource-dir=%s/lib/clang/22" % toolchain,
    ]
    ctx.file("clang-tidy", '#!/bin/sh\nexec "%s/bin/clang-tidy" %s "$@"\n' % (
        _install(ctx, "lint"),
        " ".join(['"--extra-arg=%s"' % flag for flag in flags]),
    ))
    ctx.file("BUILD", 'exports_files(["clang-tidy"])')

lint_repository = repository_rule(
    doc = "clang-tidy, installed only when `--config=tidy` is used.",
    implementation = _lint_repository,
    environ = ["STEPSCOPE_CACHE_DIR"],
)

_CUDNN_FRONTEND = """
cc_library(
    name = "cudnn_frontend",
    hdrs = glob(["include/**/*.h"]),
    # Nothing here serialises a graph, and the JSON library is slow to compile.
    defines = ["CUDNN_FRONTEND_SKIP_JSON_LIB"],
    includes = ["include"],
    visibility = ["//visibility:public"],
)
"""

def _cudnn_frontend_repository(ctx):
    ctx.symlink(_install(ctx, "cudnn_frontend") + "/lib/python3.12/site-packages/include", "include")
    ctx.file("BUILD", _CUDNN_FRONTEND)

cudnn_frontend_repository = repository_rule(
    doc = "The headers of cuDNN's frontend, installed only when the CUDA plug-in is built.",
    implementation = _cudnn_frontend_repository,
    environ = ["STEPSCOPE_CACHE_DIR"],
)
