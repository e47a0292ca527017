"""Which CUDA toolkits the build takes, tried on folders that only look like one."""

import subprocess
from pathlib import Path

import pytest

CHECK = Path(__file__).absolute().parents[2] / "tools/rules/check_cuda_toolkit"
WAY_OUT = "install CUDA 12.8 to 13.x with cuDNN 9, or set CUDA_HOME"


def write(path, text="", mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


def make_toolkit(root, release="13.0", cudnn=9, compiling="exit 0"):
    version = f"Cuda compilation tools, release {release}, V{release}.88"
    nvcc = f'[ "$1" != --version ] || exec echo "{version}"\n{compiling}'
    write(root / "bin/nvcc", f"#!/bin/sh\n{nvcc}\n", 0o755)
    write(root / "bin/g++", "#!/bin/sh\necho 14.3.0\n", 0o755)
    write(root / "include/cudnn_version.h", f"#define CUDNN_MAJOR {cudnn}\n")
    for name in ["cublasLt.h", "cudnn.h"]:
        write(root / "include" / name)
    for name in ["libcublasLt.so", "libcudart_static.a", "libcudnn.so"]:
        write(root / "lib64" / name)


def why_refused(root, *flags):
    """Is empty if the toolkit is taken."""
    command = [CHECK, root, root / "include", root / "lib64", root / "bin/g++", *flags]
    result = subprocess.run(command, capture_output=True, check=False, text=True)
    assert result.stderr == ""
    assert (result.returncode != 0) == (WAY_OUT in result.stdout)
    return result.stdout


@pytest.fixture
def root(tmp_path):
    return tmp_path / "my cuda"


@pytest.mark.parametrize("release", ["12.8", "12.10", "13.0", "13.2"])
def test_a_supported_release_is_taken(root, release):
    make_toolkit(root, release)
    assert why_refused(root) == ""


@pytest.mark.parametrize(
    ("release", "fault"),
    [
        ("11.8", "too old"),
        ("12.5", "too old"),
        ("12.6", "too old"),
        ("14.0", "too new"),
    ],
)
def test_another_release_is_named(root, release, fault):
    make_toolkit(root, release)
    why = why_refused(root)
    assert f"CUDA {release} in '{root}' is {fault}" in why
    assert "GCC 14.3.0" in why


def test_a_toolkit_that_refuses_the_compiler_is_quoted(root):
    error = "error: #error -- unsupported GNU version!"
    lines = f"In file included from cuda_runtime.h:82\\nhost_config.h:143:2: {error}"
    make_toolkit(root, compiling=f"printf '{lines}\\n' >&2; exit 1")
    assert f"({error})" in why_refused(root)


def test_the_trial_has_the_flags_of_the_build(root):
    error = "nvcc fatal : Unsupported gpu architecture"
    make_toolkit(root, compiling=f'case "$*" in *_75*) echo "{error}"; exit 1;; esac')
    assert why_refused(root, "-gencode=arch=compute_80") == ""
    assert "Unsupported gpu" in why_refused(root, "-gencode=arch=compute_75")


@pytest.mark.parametrize(
    ("part", "reason"),
    [
        ("bin/nvcc", "there is no CUDA toolkit in"),
        ("include/cudnn.h", "has no cuDNN"),
        ("lib64/libcudnn.so", "has no cuDNN"),
        ("lib64/libcublasLt.so", "lacks lib64/libcublasLt.so"),
        ("lib64/libcudart_static.a", "lacks lib64/libcudart_static.a"),
    ],
)
def test_a_missing_part_is_named(root, part, reason):
    make_toolkit(root)
    (root / part).unlink()
    assert reason in why_refused(root)


@pytest.mark.parametrize("version", [8, 10])
def test_another_cudnn_is_named(root, version):
    make_toolkit(root, cudnn=version)
    assert f"is of version {version}" in why_refused(root)


def test_an_nvcc_that_does_not_run_is_named(root):
    make_toolkit(root)
    (root / "bin/nvcc").chmod(0o644)
    assert "does not run" in why_refused(root)
