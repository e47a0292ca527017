"""Shows what a warm step of each graph asks of a GPU, on a machine without one.

The real daemon profiles each graph on a simulated GPU that accepts all work and
computes nothing. So the counts are those of a card that accepts every kernel and
library plan, and there are no times.

A graph is NAME.pb.xz in the given folder. It is fed at "x", and fetched at "Identity"
or, if it has a node "train", trained. A constant that is marked "_left_out" gets
random weights.
"""

import argparse
import json
import lzma
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tensorflow.core.framework import graph_pb2

from tests.harness.daemon import SIMULATED_GPU, Daemon

PRECISIONS = {
    "float32": "stepscope.allow_tf32=false",
    "tf32": "stepscope.allow_tf32=true",
    "float16": "graph_options.rewrite_options.auto_mixed_precision=ON",
}


def write_model(packed: Path, batch: int, folder: Path) -> list[str]:
    """Unpacks the graph into the folder, and returns the flags that run its step."""
    graph = graph_pb2.GraphDef.FromString(lzma.decompress(packed.read_bytes()))
    random = np.random.default_rng(0)
    nodes = {node.name: node for node in graph.node}
    for node in graph.node:
        if "_left_out" in node.attr:
            del node.attr["_left_out"]
            tensor = node.attr["value"].tensor
            sizes = [dim.size for dim in tensor.tensor_shape.dim]
            weights = random.random(sizes, np.float32) - np.float32(0.5)
            tensor.tensor_content = (weights / np.float32(max(sizes) ** 0.5)).tobytes()
    model = folder / "model.pb"
    model.write_bytes(graph.SerializeToString())
    dims = nodes["x"].attr["shape"].shape.dim
    shape = ",".join(str(dim.size if dim.size > 0 else batch) for dim in dims)
    step = ["--fetch", "Identity"]
    if "train" in nodes:
        step = ["--init", "init", "--run-node", "train", "--fetch", "loss"]
    return [str(model), "--shape", f"x={shape}", *step]


def profile_dry(
    packed: Path, batch: int, settings: Sequence[str], cache: Path
) -> dict[str, Any]:
    """Returns the JSON of a profile. The kernels' sources are left under `cache`."""
    env = {"STEPSCOPE_SIMULATED_DRY": "1", "XDG_CACHE_HOME": str(cache)}
    with (
        tempfile.TemporaryDirectory() as folder,
        Daemon(SIMULATED_GPU, env=env) as daemon,
    ):
        flags = write_model(packed, batch, Path(folder))
        flags += ["--set", "stepscope.prefer_gpu=true", *settings]
        done = daemon.cli("profile", *flags, "--steps", 2, "--json")
    run: dict[str, Any] = json.loads(done.stdout)
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", type=Path, help="the folder, by its absolute path")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--precision", choices=PRECISIONS, default="tf32")
    parser.add_argument(
        "--no-compiler", action="store_true", help="count the simple kernels instead"
    )
    flags = parser.parse_args()
    settings = [PRECISIONS[flags.precision]]
    if flags.no_compiler:
        settings.append("stepscope.disable_gpu_compiler=true")
    print("| graph | launches | GB outside contractions | host waits | replayed |")
    print("| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as cache:
        for packed in sorted(flags.graphs.glob("*.pb.xz")):
            name = packed.name.removesuffix(".pb.xz")
            if flags.only and name not in flags.only:
                continue
            gpu = profile_dry(packed, flags.batch, settings, Path(cache))["gpu"]
            moved = gpu["bytes_moved_outside_contractions"] / 1e9
            print(
                f"| {name} | {gpu['launches']} | {moved:.2f} | {gpu['host_waits']} |"
                f" {'yes' if gpu['replayed'] else 'no'} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
