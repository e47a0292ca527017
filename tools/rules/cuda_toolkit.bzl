"""Finds a CUDA toolkit with cuDNN, and makes it the repository @cuda."""

# The driver compiles the PTX for a GPU that has no code of its own here.
_PTX = "-gencode=arch=compute_75,code=compute_75"

# Made from that PTX, which spares a second pass over the source.
USUAL_CODE = [_PTX, "-gencode=arch=compute_75,code=sm_90"]
ALL_CODE = [_PTX] + ["-gencode=arch=compute_%d,code=sm_%d" % (each, each) for each in [75, 80, 86, 89, 90, 100, 120]]

# Relaxed constexpr lets kernels use std::array and std::max. With -ftz they take
# denormals for zero, and without -fmad they fuse only an explicit fma, as a step
# on the CPU and a generated kernel do.
NVCC_FLAGS = ["-std=c++20", "-O3", "-DNDEBUG", "--expt-relaxed-constexpr", "-ftz=true", "-fmad=false", "-Werror=all-warnings", "-Xcompiler=-fPIC"]

_WHY_NOT = """
#include <string_view>

// Empty if the build has the plug-in.
inline constexpr std::string_view kWhyNoCudaPlugin = R"reason(%s)reason";
"""

_BUILD = """
package(default_visibility = ["//visibility:public"])

exports_files(["nvcc"])

constraint_setting(name = "toolkit")

# No platform has this, so a target that asks for it is skipped.
constraint_value(name = "missing", constraint_setting = ":toolkit")

config_setting(name = "all_architectures", define_values = {"gpus": "all"})

cc_library(name = "availability", hdrs = ["availability/cuda_availability.h"], includes = ["availability"])

cc_library(name = "runtime", hdrs = glob(["include/**"], allow_empty = True), includes = ["include"], linkopts = %r)

cc_library(name = "libraries", deps = [":runtime"], linkopts = ["-lcublasLt", "-lcudnn"])
"""

def _first(ctx, paths, marker):
    """The first of the paths that has the marker, or else the first of all."""
    for path in paths:
        # The rule runs again when a toolkit is installed, replaced or removed.
        ctx.watch(path.get_child(marker))
        if path.get_child(marker).exists:
            return path.realpath
    return paths[0]

def _why_unusable(ctx, arguments):
    script = Label("//tools/rules:check_cuda_toolkit")
    ctx.watch(script)
    ctx.report_progress("Trying the CUDA toolkit")
    result = ctx.execute([ctx.path(script)] + arguments + USUAL_CODE + NVCC_FLAGS)
    if result.return_code == 0:
        return ""
    return result.stdout.strip() or "the toolkit could not be checked: " + result.stderr.strip()

def _cuda_repository(ctx):
    named = ctx.getenv("CUDA_HOME")
    root = _first(ctx, [ctx.path(each) for each in ([named] if named else ["/usr/local/cuda", "/opt/cuda"])], "bin/nvcc")

    # Debian's and Ubuntu's packages of cuDNN are outside the toolkit.
    cudnn_headers = _first(ctx, [root.get_child("include"), ctx.path("/usr/include/x86_64-linux-gnu"), ctx.path("/usr/include")], "cudnn.h")
    cudnn = _first(ctx, [root.get_child("lib64"), ctx.path("/usr/lib/x86_64-linux-gnu"), ctx.path("/usr/lib")], "libcudnn.so")
    compiler = ctx.getenv("STEPSCOPE_TOOLCHAIN") + "/bin/x86_64-conda-linux-gnu-g++"
    why_not = _why_unusable(ctx, [root, cudnn_headers, cudnn, compiler])
    found = not why_not
    linkopts = []
    if found:
        # Of cuDNN's folder only its own headers, since /usr/include has another C library's too.
        for folder, prefix in [(root.get_child("include"), ""), (cudnn_headers, "cudnn"), (root.get_child("extras/CUPTI/include"), "")]:
            for entry in folder.readdir() if folder.exists else []:
                link = ctx.path("include").get_child(entry.basename)
                if entry.basename.startswith(prefix) and entry.basename != "cccl" and not link.exists:
                    ctx.symlink(entry, link)
        ctx.symlink(cudnn.get_child("libcudnn.so"), "lib/libcudnn.so")
        libraries = root.get_child("lib64").realpath
        linkopts = ["-L%s" % libraries, "-L%s" % ctx.path("lib"), "-Wl,-rpath,%s" % libraries, "-Wl,-rpath,%s/extras/CUPTI/lib64" % root]
        linkopts += ["-lcudart_static", "-ldl", "-lrt", "-pthread"]
    ctx.file("nvcc", '#!/bin/sh\nexec "%s/bin/nvcc" -ccbin "%s" "$@"\n' % (root, compiler))
    ctx.file("BUILD", _BUILD % linkopts)
    ctx.file("availability/cuda_availability.h", _WHY_NOT % why_not)
    definitions = "NEEDS_CUDA = %r\n" % ([] if found else ["@cuda//:missing"])

    # Each new Bazel server prints this. A machine with no toolkit at all needs no notice.
    if why_not and (named or root.exists):
        definitions += "print(%r)\n" % ("The CUDA plug-in is left out: %s." % why_not)
    ctx.file("toolkit.bzl", definitions)

cuda_repository = repository_rule(
    doc = "The toolkit in $CUDA_HOME, or else in its usual place. It may be absent or unusable.",
    implementation = _cuda_repository,
    configure = True,
)
