"""Finds a CUDA toolkit with cuDNN, and makes it the repository @cuda."""

_BUILD = """
package(default_visibility = ["//visibility:public"])

exports_files(["nvcc"])

constraint_setting(name = "toolkit")

# No platform has this, so a target that asks for it is skipped.
constraint_value(name = "missing", constraint_setting = ":toolkit")

config_setting(name = "all_architectures", define_values = {"gpus": "all"})

cc_library(name = "runtime", hdrs = glob(["include/**"], allow_empty = True), includes = ["include"], linkopts = %r)

cc_library(name = "libraries", deps = [":runtime"], linkopts = ["-lcublasLt", "-lcudnn"])
"""

def _first(paths, marker):
    for path in paths:
        if path.get_child(marker).exists:
            return path.realpath
    return None

def _cuda_repository(ctx):
    named = ctx.getenv("CUDA_HOME")
    root = _first([ctx.path(each) for each in ([named] if named else ["/usr/local/cuda", "/opt/cuda"])], "bin/nvcc")

    # Debian's and Ubuntu's packages of cuDNN are outside the toolkit.
    cudnn_headers = root and _first([root.get_child("include"), ctx.path("/usr/include/x86_64-linux-gnu"), ctx.path("/usr/include")], "cudnn.h")
    cudnn = root and _first([root.get_child("lib64"), ctx.path("/usr/lib/x86_64-linux-gnu"), ctx.path("/usr/lib")], "libcudnn.so")
    found = bool(cudnn_headers and cudnn)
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
    compiler = ctx.getenv("STEPSCOPE_TOOLCHAIN") + "/bin/x86_64-conda-linux-gnu-g++"
    ctx.file("nvcc", '#!/bin/sh\nexec "%s/bin/nvcc" -ccbin "%s" "$@"\n' % (root, compiler))
    ctx.file("BUILD", _BUILD % linkopts)
    ctx.file("toolkit.bzl", "NEEDS_CUDA = %r\n" % ([] if found else ["@cuda//:missing"]))

cuda_repository = repository_rule(
    doc = "The toolkit in $CUDA_HOME, or else in its usual place. It may be absent.",
    implementation = _cuda_repository,
    configure = True,
)
