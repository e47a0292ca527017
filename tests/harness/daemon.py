"""Runs the real daemon and command line, in a temporary state directory.

with Daemon(listen=True) as daemon:
    session = tf.compat.v1.Session(daemon.target)
    print(daemon.cli("runs", "--json").stdout)
"""

import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

Argument = str | float | os.PathLike[str]

_PATIENCE_SECONDS = 60


def built_file(path: str) -> Path:
    """Finds a build output, whether this runs under Bazel or in a checkout."""
    root = Path(__file__).absolute().parents[2]
    return root / path if (root / path).exists() else root / "bazel-bin" / path


STEPSCOPED = built_file("daemon/stepscoped")
STEPSCOPE = built_file("tools/cli/stepscope")
# The flags that give a daemon one simulated GPU. Its sessions prefer that GPU, because
# the tests' graphs are so small that their costs would put them on the CPU.
SIMULATED_GPU = (
    "--gpu-plugin",
    built_file("runtime/devices/simulated/libsimulated_gpu.so"),
    "--config",
    built_file("tests/harness/prefer_gpu.pbtxt"),
)
# AddressSanitizer slows our kernels but not the libraries', and holds on to 256 MiB of
# freed memory, which hides a daemon's size. It looks for leaks itself, at the exit.
SANITIZED = "ASAN_OPTIONS" in os.environ


def _environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """Keeps the user's own daemon, cluster and kernel cache out of the tests."""
    own = (
        "STEPSCOPE_TARGET",
        "STEPSCOPE_STATE_DIR",
        "STEPSCOPE_TLS_DIR",
        "TF_CONFIG",
        "LD_PRELOAD",
    )
    kept = {k: v for k, v in os.environ.items() if k not in own}
    if "TEST_TMPDIR" in kept:
        kept["XDG_CACHE_HOME"] = str(Path(kept["TEST_TMPDIR"], "cache"))
    return kept | dict(extra or {})


def run_cli(
    *arguments: Argument,
    state_dir: Argument,
    check: bool = True,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> subprocess.CompletedProcess[str]:
    """Runs `stepscope`, which starts a daemon in `state_dir` if it needs one.

    With `check`, a status other than 0 raises, showing the standard error.
    """
    result = subprocess.run(
        [str(STEPSCOPE), *map(str, arguments)],
        capture_output=True,
        check=False,
        cwd=cwd,
        encoding="utf-8",
        env=_environment({"STEPSCOPE_STATE_DIR": str(state_dir), **(env or {})}),
    )
    if check and result.returncode != 0:
        raise RuntimeError(f"{result.args}: {result.returncode}\n{result.stderr}")
    return result


class Daemon:
    """A running stepscoped. Leaving the `with` block stops it.

    Attributes:
      state_dir: Its state directory, temporary unless one was given.
      address: "127.0.0.1:PORT" if it listens on TCP, or else empty.
      process: The process itself.
    """

    def __init__(
        self,
        flags: Sequence[Argument] = (),
        *,
        listen: bool = False,
        state_dir: Path | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="stepscope-")
        self._log = Path(self._scratch.name) / "log"
        self.state_dir = state_dir or Path(self._scratch.name) / "state"
        command = [STEPSCOPED, "--state-dir", self.state_dir, *flags]
        if listen:
            command += ["--listen", "127.0.0.1:0"]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [str(word) for word in command],
                env=_environment(env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        threading.Thread(target=self._exit_if_it_crashes, daemon=True).start()
        try:
            self.wait_for_log(r"(?m) ready$")
        except BaseException:
            self.__exit__()
            raise
        port = re.search(r"listening on (127\.0\.0\.1:\d+)", self.log())
        self.address = port[1] if port else ""

    def _exit_if_it_crashes(self) -> None:
        """A TensorFlow client would wait for a dead server forever."""
        if -self.process.wait() in {signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS}:
            # pytest holds on to the standard streams until the test ends.
            report = os.environ.get("TEST_WARNINGS_OUTPUT_FILE", "/dev/stderr")
            test = os.environ.get("PYTEST_CURRENT_TEST", "a run")
            Path(report).write_text(f"stepscoped crashed in {test}:\n{self.log()}")
            os._exit(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
        self._scratch.cleanup()

    @property
    def target(self) -> str:
        """What a TensorFlow session connects to."""
        return f"grpc://{self.address}"

    def log(self) -> str:
        return self._log.read_text(encoding="utf-8", errors="replace")

    def memory(self, field: str) -> int:
        """The bytes of a field of the process's status, such as "VmHWM"."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition(f"{field}:")[2].split()[0]) << 10

    def wait_for_log(self, pattern: str) -> None:
        """Raises if the daemon exits, or takes too long, without logging it."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            hopeless = self.process.poll() is not None or time.monotonic() > deadline
            if re.search(pattern, self.log()):
                return
            if hopeless:
                raise RuntimeError(f"no {pattern!r} in the log:\n{self.log()}")
            time.sleep(0.01)

    def cli(
        self, *arguments: Argument, check: bool = True, cwd: Path | None = None
    ) -> subprocess.CompletedProcess[str]:
        """Runs `stepscope` against this daemon."""
        return run_cli(*arguments, state_dir=self.state_dir, check=check, cwd=cwd)

    def stop(self, signal_number: int = signal.SIGTERM) -> int:
        """Ends the daemon if it still runs, and returns its exit status."""
        self.process.send_signal(signal_number)
        try:
            return self.process.wait(_PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            raise
