workspace(name = "stepscope")

# Bazel's built-in workspace would download these three. The stand-ins forward
# to the native rules, and must be declared before the first load().
# buildifier: disable=load-on-top
local_repository(
    name = "rules_cc",
    path = "tools/rules/builtin/rules_cc",
)

local_repository(
    name = "rules_python",
    path = "tools/rules/builtin/rules_python",
)

local_repository(
    name = "bazel_skylib",
    path = "tools/rules/builtin/bazel_skylib",
)

load("//tools/rules:cuda_toolkit.bzl", "cuda_repository")
load("//tools/rules:environment.bzl", "cudnn_frontend_repository", "lint_repository", "python_repository", "toolchain_repository")

toolchain_repository(name = "deps")

python_repository(name = "oracle")

python_repository(name = "peers")

python_repository(name = "readers")

lint_repository(name = "lint")

cuda_repository(name = "cuda")

cudnn_frontend_repository(name = "cudnn_frontend")
