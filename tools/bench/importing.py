"""Times the import of large profiles against XProf's overview of the same files.

A profile is a real one of a Keras training job, whose steps are repeated until the
file has the wanted size.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from tensorflow.tsl.profiler.protobuf import xplane_pb2

from tests.cli.other_readers import read_with
from tests.harness.daemon import STEPSCOPE, Daemon

_STEPS = 20
# These tie the events of one step together, so each copy needs its own values.
_IDS = {"id", "step_id", "step_num", "_p", "_c"}
_PEAK_OF_CHILD = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def _real_profile(folder: Path) -> xplane_pb2.XSpace:
    model = keras.applications.MobileNetV2((32, 32, 3), weights=None, classes=10)
    model.compile("adam", "sparse_categorical_crossentropy")
    images, labels = np.zeros([4, 32, 32, 3], np.float32), np.zeros([4], np.int32)
    model.train_on_batch(images, labels)
    with tf.profiler.experimental.Profile(str(folder)):
        for step in range(_STEPS):
            with tf.profiler.experimental.Trace("train", step_num=step, _r=1):
                model.train_on_batch(images, labels)
    (path,) = folder.rglob("*.xplane.pb")
    return xplane_pb2.XSpace.FromString(path.read_bytes())


def _repeat(real: xplane_pb2.XSpace, megabytes: int, path: Path) -> int:
    """Writes the larger profile, and returns the number of its events."""
    space = xplane_pb2.XSpace()
    space.CopyFrom(real)
    for plane in space.planes:
        lines = [(line, list(line.events)) for line in plane.lines]
        events = [event for _, own in lines for event in own]
        if not events:
            continue
        period = max(event.offset_ps + event.duration_ps for event in events)
        ids = {key for key, stat in plane.stat_metadata.items() if stat.name in _IDS}
        copies = round(megabytes * 1e6 / sum(e.ByteSize() + 2 for e in events))
        for copy in range(1, copies):
            for line, own in lines:
                for event in own:
                    added = line.events.add()
                    added.CopyFrom(event)
                    added.offset_ps += copy * period
                    for stat in added.stats:
                        if stat.metadata_id in ids:
                            field = stat.WhichOneof("value")
                            setattr(stat, field, getattr(stat, field) ^ (copy << 20))
    path.write_bytes(space.SerializeToString())
    return sum(len(line.events) for plane in space.planes for line in plane.lines)


def _import(path: Path) -> tuple[float, float]:
    """Returns the seconds, and the peak bytes of the client and the daemon together."""
    with Daemon() as daemon:
        start = time.perf_counter()
        # A child of this large process would inherit its peak, so a small one starts it.
        done = subprocess.run(
            [sys.executable, "-c", _PEAK_OF_CHILD, STEPSCOPE, "import", path],
            env=os.environ | {"STEPSCOPE_STATE_DIR": str(daemon.state_dir)},
            capture_output=True,
            text=True,
            check=True,
        )
        seconds = time.perf_counter() - start
        return seconds, int(done.stdout) + daemon.memory("VmHWM")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, nargs="+", default=[50, 500])
    sizes = parser.parse_args().megabytes
    with tempfile.TemporaryDirectory() as scratch:
        real = _real_profile(Path(scratch, "real"))
        for megabytes in sizes:
            path = Path(scratch, str(megabytes), "host.xplane.pb")
            path.parent.mkdir()
            events = _repeat(real, megabytes, path)
            ours, peak = _import(path)
            print(
                f"{path.stat().st_size / 1e6:.0f} MB, {events} events: {ours:.1f} s,"
                f" {peak / 2**20:.0f} MiB, {peak / events:.0f} bytes an event",
                flush=True,
            )
            start = time.perf_counter()
            try:
                read_with("overview_page", path)
                ending = "finished"
            except RuntimeError as error:
                ending = f"failed ({error})"
            theirs = time.perf_counter() - start
            print(f"  XProf {ending} after {theirs:.1f} s: {ours / theirs:.2f} x")


if __name__ == "__main__":
    main()
