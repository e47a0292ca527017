"""The benchmark's workloads, each a folder in the form of the test corpus."""

import json
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow.python.framework import convert_to_constants

from tests.corpus.case import Case
from tools.bench import networks

# By name, a function of networks.py and its arguments.
BASIC: dict[str, tuple[Any, ...]] = {
    "one-op": ("one_op",),
    "10k-small-ops": ("small_ops",),
    "loop-10k": ("loop",),
    "lstm-128x100": ("lstm",),
    "mobilenet-v2": ("application", "MobileNetV2"),
    "resnet-50": ("application", "ResNet50"),
    "encoder-6x384": ("encoder",),
}
FROZEN = BASIC | {
    "mobilenet-v2-batch-16": ("application", "MobileNetV2", 16),
    "12-mib-feed": ("large_feed",),
}
TRAINING = "cnn-training"
UNFROZEN = "mobilenet-v2-unfrozen"
FROZEN_TWIN = "mobilenet-v2"
PUBLISHED = ["dtln", "basic-pitch", "detext-bert", "mtcnn", "chicago-taxi"]

# Outputs may differ from TensorFlow's by this share of their largest magnitude.
_TOLERANCE = 1e-4


def _uniform(shape: Any) -> Any:
    return np.random.default_rng(1).uniform(-1, 1, shape).astype(np.float32)


def _write_case(
    folder: Path, feeds: dict[str, Any], fetch: str, want: Any, **fields: Any
) -> None:
    if want.size > 100 and want.std() < 0.01:
        raise ValueError("the expected output is flat, so a match would mean nothing")
    files = {name: f"in{i}.npy" for i, name in enumerate(feeds)}
    for name, file in files.items():
        np.save(folder / file, feeds[name])
    np.save(folder / "out0.npy", want)
    case: dict[str, Any] = {
        "format": "graphdef",
        "path": "graph.pb",
        "tags": [],
        "signature": None,
        "checkpoint": None,
        "init_targets": [],
        "feeds": files,
        "fetches": {fetch: "out0.npy"},
        "rtol": 0,
        "atol": _TOLERANCE * float(np.abs(want).max()),
    }
    (folder / "case.json").write_text(json.dumps(case | fields))


def _network(name: str) -> tuple[Any, Any]:
    maker, *arguments = FROZEN[name]
    network, shape = getattr(networks, maker)(*arguments)
    return network, _uniform(shape)


def _freeze(name: str, folder: Path) -> None:
    network, value = _network(name)
    function = tf.function(lambda x: network(x), autograph=False)
    frozen = convert_to_constants.convert_variables_to_constants_v2(
        function.get_concrete_function(tf.TensorSpec(value.shape)),
        lower_control_flow=False,
    )
    (folder / "graph.pb").write_bytes(frozen.graph.as_graph_def().SerializeToString())
    want = frozen(tf.constant(value))[0].numpy()
    _write_case(folder, {frozen.inputs[0].name: value}, frozen.outputs[0].name, want)


def _export(folder: Path) -> None:
    model, value = _network(FROZEN_TWIN)
    model.export(folder, verbose=False)
    saved = saved_model_pb2.SavedModel.FromString(
        (folder / "saved_model.pb").read_bytes()
    )
    signature = saved.meta_graphs[0].signature_def["serving_default"]
    (feed,), (fetch,) = signature.inputs.values(), signature.outputs.values()
    _write_case(
        *(folder, {feed.name: value}, fetch.name, model(value).numpy()),
        format="saved_model",
        path=".",
        tags=["serve"],
        signature="serving_default",
    )


def _train(folder: Path) -> None:
    with tf.Graph().as_default() as graph, tf.Session() as session:
        images, labels, loss = networks.training_step()
        initialise = tf.global_variables_initializer()
        feeds = {
            images.name: _uniform(images.shape),
            labels.name: np.arange(labels.shape[0], dtype=np.int64) % 10,
        }
        session.run(initialise)
        want = np.asarray(session.run(loss, feeds))
    (folder / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    _write_case(folder, feeds, loss.name, want, init_targets=[initialise.name])


def build(name: str, root: Path) -> Case:
    """Writes a workload that is not published into `root`, unless it is there."""
    folder = root / name
    if not (folder / "case.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        keras.utils.set_random_seed(1)
        if name == TRAINING:
            _train(folder)
        elif name == UNFROZEN:
            _export(folder)
        else:
            _freeze(name, folder)
    return Case(folder)
