"""Short ways to configure a stock session, and to look at what it ran."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from google.protobuf import text_format, wrappers_pb2

from tests.harness.daemon import Daemon


def session(daemon: Daemon, config: str = "") -> Any:
    return tf.Session(daemon.target, config=text_format.Parse(config, tf.ConfigProto()))


def step(
    opened: Any, fetches: Any, feeds: Any = None, options: str = ""
) -> tuple[Any, Any]:
    """The results and the RunMetadata."""
    metadata = tf.RunMetadata()
    parsed = text_format.Parse(options, tf.RunOptions())
    return opened.run(fetches, feeds, parsed, metadata), metadata


def node_stats(metadata: Any) -> list[Any]:
    return [
        node for device in metadata.step_stats.dev_stats for node in device.node_stats
    ]


def devices(metadata: Any) -> dict[str, str]:
    """Where each node ran, as in "CPU:1"."""
    return {
        node.node_name: device.device.partition("device:")[2]
        for device in metadata.step_stats.dev_stats
        for node in device.node_stats
    }


def branches(count: int) -> tuple[Any, dict[Any, Any]]:
    """A fetch with independent, costly branches, and its feeds."""
    x = tf.placeholder(tf.float32, [512, 512])
    products = [tf.matmul(x + i, x, name=f"branch_{i}") for i in range(count)]
    return tf.stack(products)[0, 0, 0], {x: np.ones(x.shape, np.float32)}


def thread_names(daemon: Daemon) -> list[str]:
    names = []
    for task in Path(f"/proc/{daemon.process.pid}/task").iterdir():
        try:
            names.append((task / "comm").read_text().strip())
        except OSError:
            continue  # It has ended.
    return names


def runs(daemon: Daemon) -> list[Any]:
    return list(json.loads(daemon.cli("runs", "--json").stdout))


def last_run(daemon: Daemon) -> Any:
    newest = max(run["run_id"] for run in runs(daemon))
    return json.loads(daemon.cli("show", newest, "--json").stdout)


def method(channel: Any, name: str) -> Any:
    return channel.unary_unary(f"/tensorflow.MasterService/{name}")


def field(number: int, payload: bytes) -> bytes:
    """Encodes a bytes field: TensorFlow has no Python master messages."""
    value: bytes = wrappers_pb2.BytesValue(value=payload).SerializeToString()
    return bytes([number << 3 | 2]) + value[1:]


def open_raw_session(channel: Any, config: str = "") -> bytes:
    """Sends the default graph. The reply is the handle, as requests encode it."""
    graph = tf.get_default_graph().as_graph_def().SerializeToString()
    encoded = text_format.Parse(config, tf.ConfigProto()).SerializeToString()
    request = field(1, graph) + (field(2, encoded) if config else b"")
    return bytes(method(channel, "CreateSession")(request))
