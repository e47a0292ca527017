"""The benchmark's workloads, each a folder in the form of the test corpus."""

import json
import random
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow.python.framework import convert_to_constants

from tests.corpus.case import Case
from tests.keras_models.weights import fit_batch_norms, vary_constant_weights
from tools.bench import drawn_networks, networks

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
# The same graphs, with their loops lowered to Switch and Merge.
LOWERED = {f"{name}-lowered": name for name in ["loop-10k", "lstm-128x100"]}
DRAWN = [
    *drawn_networks.NETWORKS,
    *(f"{name}/training" for name in drawn_networks.TRAINABLE),
]
PRETRAINED = {
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "distilgpt2": "distilbert/distilgpt2",
}
TRAINING = "cnn-training"
UNFROZEN = "mobilenet-v2-unfrozen"
FROZEN_TWIN = "mobilenet-v2"
PUBLISHED = ["dtln", "basic-pitch", "detext-bert", "mtcnn", "chicago-taxi"]

# Outputs may differ from TensorFlow's by this share of their largest magnitude.
_TOLERANCE = 1e-4
# Where a network rounds to few bits, a last bit can tip a whole unit.
_COARSE_TOLERANCES = {"int8-mlp": 2e-2, "bfloat16-cnn": 4e-2}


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
        "atol": _COARSE_TOLERANCES.get(folder.name, _TOLERANCE)
        * float(np.abs(want).max()),
    }
    (folder / "case.json").write_text(json.dumps(case | fields))


def _network(name: str) -> tuple[Any, Any]:
    maker, *arguments = FROZEN[name]
    network, shape = getattr(networks, maker)(*arguments)
    return network, _uniform(shape)


def _freeze(name: str, folder: Path) -> None:
    network, value = _network(LOWERED.get(name, name))
    function = tf.function(lambda x: network(x), autograph=False)
    frozen = convert_to_constants.convert_variables_to_constants_v2(
        function.get_concrete_function(tf.TensorSpec(value.shape)),
        lower_control_flow=name in LOWERED,
    )
    (folder / "graph.pb").write_bytes(frozen.graph.as_graph_def().SerializeToString())
    want = frozen(tf.constant(value))[0].numpy()
    _write_case(folder, {frozen.inputs[0].name: value}, frozen.outputs[0].name, want)


def _describe_saved_model(folder: Path, values: dict[str, Any]) -> None:
    """`values` has the feeds by the names of the signature's inputs."""
    saved = saved_model_pb2.SavedModel.FromString(
        (folder / "saved_model.pb").read_bytes()
    )
    signature = saved.meta_graphs[0].signature_def["serving_default"]
    (fetch,) = signature.outputs.values()
    loaded = tf.saved_model.load_v2(folder)
    (want,) = loaded.signatures["serving_default"](**values).values()
    feeds = {signature.inputs[key].name: value for key, value in values.items()}
    _write_case(
        *(folder, feeds, fetch.name, want.numpy()),
        format="saved_model",
        path=".",
        tags=["serve"],
        signature="serving_default",
    )


def _export(model: Any, value: Any, folder: Path) -> None:
    spec = tf.TensorSpec((None, *value.shape[1:]), value.dtype, name="x")
    model.export(folder, verbose=False, input_signature=[spec])
    _describe_saved_model(folder, {"x": value})


def _export_pretrained(name: str, seed: int, folder: Path) -> None:
    script = Path(__file__).with_name("pretrained.py")
    subprocess.run([sys.executable, script, PRETRAINED[name], folder], check=True)
    draw = np.random.default_rng(seed)
    tokens = draw.integers(1000, 9000, (2, draw.integers(48, 129)), np.int32)
    mask = np.ones_like(tokens)
    mask[1, -9:] = 0
    _describe_saved_model(folder, {"tokens": tokens, "mask": mask})


def _train(make: Callable[[], tuple[Any, Any]], folder: Path) -> None:
    """`make` builds the model, and returns it with a batch of inputs."""
    with tf.Graph().as_default() as graph, tf.Session() as session:
        model, value = make()
        inputs, labels, loss = networks.training_step(model, value)
        initialise = tf.global_variables_initializer()
        count = np.arange(labels.shape.num_elements(), dtype=np.int64)
        feeds = {inputs.name: value, labels.name: count.reshape(labels.shape) % 10}
        session.run(initialise)
        want = np.asarray(session.run(loss, feeds))
    (folder / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    _write_case(folder, feeds, loss.name, want, init_targets=[initialise.name])


def _drawn(name: str, seed: int) -> tuple[Any, Any]:
    model, batch = drawn_networks.NETWORKS[name](random.Random(seed))
    (first,) = model.inputs
    shape = (batch, *first.shape[1:])
    if first.dtype != "int32":
        return model, _uniform(shape)
    draw = np.random.default_rng(seed)
    return model, draw.integers(0, drawn_networks.VOCABULARY, shape, np.int32)


def _build_drawn(name: str, seed: int, folder: Path) -> None:
    network, _, is_training = name.partition("/")
    if is_training:
        _train(lambda: _drawn(network, seed), folder)
        return
    model, value = _drawn(network, seed)
    vary_constant_weights(model)
    fit_batch_norms(model, value)
    _export(model, value, folder)


def build(name: str, root: Path, seed: int = 1) -> Case:
    """Writes a workload that is not published into `root`, unless it is there.

    The seed decides the sizes of the drawn and the pretrained workloads.
    """
    is_seeded = name in DRAWN or name in PRETRAINED
    folder = (root / f"seed-{seed}" if is_seeded else root) / name.replace("/", "-")
    if not (folder / "case.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        keras.utils.set_random_seed(1)
        if name in DRAWN:
            _build_drawn(name, seed, folder)
        elif name in PRETRAINED:
            _export_pretrained(name, seed, folder)
        elif name == TRAINING:
            _train(lambda: (networks.classifier(), _uniform((32, 32, 32, 3))), folder)
        elif name == UNFROZEN:
            _export(*_network(FROZEN_TWIN), folder)
        else:
            _freeze(name, folder)
    return Case(folder)
