"""Times Stepscope against PyTorch on one GPU. It needs only NumPy and PyTorch.

Both take their input from main memory and bring the output back, in float32. They
take turns, so that a change of the GPU's clock hits them alike.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from tools.gpu import models
from tools.gpu.graph_writer import GraphWriter
from tools.gpu.torch_peer import TorchPeer

_TOLERANCE = 1e-3


def _stepscope(flags: argparse.Namespace, *words: object) -> Any:
    command = [flags.stepscope, *words, "--json", "--state-dir", flags.folder / "state"]
    done = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def _milliseconds(peer: TorchPeer, example: models.Floats) -> float:
    start = time.perf_counter()
    peer.run(example)
    return (time.perf_counter() - start) * 1000


def _race(flags: argparse.Namespace, name: str, batch: int) -> None:
    example = models.example(name, batch)
    writer, peer = GraphWriter(example.shape), TorchPeer(flags.device)
    for backend in (writer, peer):
        models.MODELS[name](backend, backend.input)
    (flags.folder / "model.pb").write_bytes(writer.serialized())
    np.save(flags.folder / "input.npy", example)
    model = [
        flags.folder / "model.pb",
        f"--feed={writer.input}={flags.folder}/input.npy",
    ]

    _stepscope(flags, "run", *model, "--out", flags.folder)
    want = peer.run(example)
    difference = np.abs(np.load(flags.folder / "out0.npy") - want).max()
    if not difference <= _TOLERANCE * np.abs(want).max():
        raise SystemExit(f"{name}: the outputs differ by {difference:.1e}")

    ours, theirs = [], []
    for _ in range(flags.rounds):
        run = _stepscope(flags, "profile", *model, "--steps", flags.steps)
        ours.append(run["step_ms"]["median"])
        theirs.append(
            statistics.median(_milliseconds(peer, example) for _ in range(flags.steps))
        )
    ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
    print(
        f"{name}, batch {batch}: Stepscope {statistics.median(ours):.2f} ms,"
        f" PyTorch {statistics.median(theirs):.2f} ms,"
        f" {statistics.median(ratios):.2f} x ({min(ratios):.2f} to {max(ratios):.2f})",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stepscope", type=Path, help="the command line's program")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 32])
    parser.add_argument("--rounds", type=int, default=3, help="turns of each")
    parser.add_argument("--steps", type=int, default=50, help="timed steps a turn")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        flags.folder = Path(folder)
        try:
            device = _stepscope(flags, "devices")[-1]
            if (device["type"] == "GPU") != (flags.device == "cuda"):
                raise SystemExit(f"the daemon would run on {device['name']}")
            print(device["description"])
            for name in models.MODELS:
                for batch in flags.batches:
                    _race(flags, name, batch)
        finally:
            _stepscope(flags, "daemon", "stop")


if __name__ == "__main__":
    main()
