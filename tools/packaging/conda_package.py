"""Writes what Bazel built as a conda package, and adds it to a local channel.

Run from the root of the checkout: conda_package.py TOOLCHAIN CHANNEL
"""

import hashlib
import io
import json
import re
import subprocess
import sys
import tarfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Record = dict[str, Any]

_BUILT = Path("bazel-bin")
_HERE = Path("tools/packaging")
_PROGRAMS = ["daemon/stepscoped", "tools/cli/stepscope", "gui/stepscope-gui"]
_PLUGIN = _BUILT / "runtime/devices/cuda/libstepscope_cuda.so"
# They are compiled in, so only their notices go with the package.
_HEADER_LIBRARIES = ["eigen", "cli11", "nlohmann_json", "libboost-headers"]
# So is this one, into the plug-in. It comes from a wheel.
_FRONTEND = "nvidia_cudnn_frontend"
# An installer replaces this by the environment's path.
_PLACEHOLDER = "/opt/anaconda1anaconda2anaconda3"


def _output(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, check=True, text=True).stdout


def _relocated(binary: Path, toolchain: Path) -> bytes:
    """Points its search path at the environment that it will be installed in."""
    old = bytes(toolchain / "lib")
    return binary.read_bytes().replace(old, b"$ORIGIN/../lib".ljust(len(old), b"/"))


def _providers(
    binaries: Iterable[Path], toolchain: Path, installed: dict[str, Record]
) -> list[Record]:
    """The packages whose libraries the binaries name."""
    readelf = toolchain / "bin/x86_64-conda-linux-gnu-readelf"
    names = re.findall(r"\(NEEDED\).*\[(.+)\]", _output(readelf, "-d", *binaries))
    paths = {f"lib/{name}" for name in names}
    return [each for each in installed.values() if paths & set(each["files"])]


def _notices(packages: list[Record], frontend: Path | None) -> dict[str, bytes]:
    """Their licence texts are in the installer's cache, unless that was cleaned."""
    files = {}
    lines = ["Stepscope is built with these libraries.", ""]
    for package in packages:
        lines.append("{name} {version}: {license}".format(**package))
        folder = Path(package["extracted_package_dir"], "info/licenses")
        if not folder.parent.is_dir():
            print(f"The licence text of {package['name']} is missing", file=sys.stderr)
        for text in filter(Path.is_file, folder.rglob("*")):
            files[f"{package['name']}/{text.relative_to(folder)}"] = text.read_bytes()
    for folder in frontend.rglob(f"{_FRONTEND}-*.dist-info") if frontend else []:
        lines.append(f"{folder.stem.replace('-', ' ')}: MIT")
        for text in (folder / "licenses").iterdir():
            files[f"{_FRONTEND}/{text.name}"] = text.read_bytes()
    files["README"] = "\n".join([*lines, ""]).encode()
    files["stepscope/LICENSE"] = Path("LICENSE").read_bytes()
    return {f"share/stepscope/licenses/{name}": data for name, data in files.items()}


def _desktop_files() -> dict[str, bytes]:
    sources = {
        "share/applications/stepscope.desktop": "stepscope.desktop",
        "share/icons/hicolor/scalable/apps/stepscope.svg": "stepscope.svg",
        "share/systemd/user/stepscoped.service": "stepscoped.service",
    }
    for program in _PROGRAMS:
        path = f"share/bash-completion/completions/{Path(program).name}"
        sources[path] = "completion.sh"
    return {
        path: (_HERE / source).read_text().replace("@PREFIX@", _PLACEHOLDER).encode()
        for path, source in sources.items()
    }


def _archive(files: dict[str, bytes], index: Record) -> bytes:
    paths = [
        {
            "_path": path,
            "path_type": "hardlink",
            "sha256": hashlib.sha256(data).hexdigest(),
            "size_in_bytes": len(data),
        }
        | (
            {"prefix_placeholder": _PLACEHOLDER, "file_mode": "text"}
            if _PLACEHOLDER.encode() in data
            else {}
        )
        for path, data in files.items()
    ]
    info = {
        "info/index.json": json.dumps(index).encode(),
        "info/paths.json": json.dumps({"paths": paths, "paths_version": 1}).encode(),
        "info/files": "\n".join([*files, ""]).encode(),
    }
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:bz2") as archive:
        for path, data in (info | files).items():
            member = tarfile.TarInfo(path)
            member.size = len(data)
            member.mtime = index["timestamp"] // 1000
            member.mode = 0o755 if path.startswith(("bin/", "lib/")) else 0o644
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def _publish(package: bytes, index: Record, channel: Path) -> Path:
    file = channel / "linux-64" / "{name}-{version}-{build}.tar.bz2".format(**index)
    # A channel must have a noarch folder, even an empty one.
    for subdir in ("noarch", "linux-64"):
        listing = channel / subdir / "repodata.json"
        listing.parent.mkdir(parents=True, exist_ok=True)
        repodata = json.loads(listing.read_text()) if listing.exists() else {}
        repodata["info"] = {"subdir": subdir}
        packages = repodata.setdefault("packages", {})
        if listing.parent == file.parent:
            file.write_bytes(package)
            packages[file.name] = index | {
                "size": len(package),
                "sha256": hashlib.sha256(package).hexdigest(),
            }
        listing.write_text(json.dumps(repodata, indent=1))
    return file


def main(toolchain: Path, channel: Path) -> None:
    records = [
        json.loads(meta.read_text())
        for meta in sorted(toolchain.glob("conda-meta/*.json"))
    ]
    installed = {record["name"]: record for record in records}
    binaries = {f"bin/{Path(path).name}": _BUILT / path for path in _PROGRAMS}
    frontend = None
    if _PLUGIN.exists():
        frontend = Path(_output("tools/env/ensure", "cudnn_frontend").strip())
        binaries[f"lib/{_PLUGIN.name}"] = _PLUGIN
    libraries = _providers(binaries.values(), toolchain, installed)

    files = {path: _relocated(built, toolchain) for path, built in binaries.items()}
    files["share/stepscope/example.pb"] = (_BUILT / "examples/example.pb").read_bytes()
    for page in sorted((_BUILT / "docs").glob("manual/**/*.*")):
        files[f"share/stepscope/{page.relative_to(_BUILT / 'docs')}"] = (
            page.read_bytes()
        )
    files |= _desktop_files()
    files |= _notices(
        libraries + [installed[name] for name in _HEADER_LIBRARIES], frontend
    )

    now = int(time.time())
    index = {
        "name": "stepscope",
        "version": _output(binaries["bin/stepscope"], "--version").split()[1],
        # Installers cache a package by its name, so each build has its own.
        "build": str(now),
        "build_number": now,
        "timestamp": 1000 * now,
        "subdir": "linux-64",
        "license": "Apache-2.0",
        "depends": ["{name} {version} {build}".format(**each) for each in libraries],
    }
    print(_publish(_archive(files, index), index, channel))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
