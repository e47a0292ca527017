"""Makes throwaway certificates for 127.0.0.1."""

import subprocess
import sys
from pathlib import Path


def certificate(folder: Path, authority: Path | None = None) -> Path:
    """A folder for --tls-dir. Without an authority, it is one."""
    folder.mkdir()
    command: list[str | Path] = [Path(sys.executable).with_name("openssl"), "req"]
    command += ["-x509", "-noenc", "-days", "2", "-subj", f"/CN={folder.name}"]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"]
    command += ["-addext", "subjectAltName=IP:127.0.0.1"]
    command += ["-keyout", folder / "tls.key", "-out", folder / "tls.crt"]
    if authority:
        command += ["-CA", authority / "tls.crt", "-CAkey", authority / "tls.key"]
    subprocess.run(command, check=True, capture_output=True)
    (folder / "ca.crt").write_bytes(((authority or folder) / "tls.crt").read_bytes())
    return folder
