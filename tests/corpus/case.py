"""A model, with its inputs and TensorFlow's outputs.

Each is a folder whose case.json names the model, its feeds, the expected value of
each fetch, and the tolerances.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from google.protobuf import text_format
from tensorflow.core.framework import tensor_pb2
from tensorflow.core.protobuf import meta_graph_pb2, saved_model_pb2


def read_tensor(file: Path) -> np.ndarray:
    """Strings come as objects, which is how a session takes and gives them."""
    if file.name.endswith(".tensor.pb"):
        return tf.make_ndarray(tensor_pb2.TensorProto.FromString(file.read_bytes()))
    value = np.load(file)
    return value.astype(object) if value.dtype.kind == "S" else value


def _parse(file: Path, message: Any, *, is_text: bool = False) -> Any:
    if is_text:
        return text_format.Parse(file.read_text(), message)
    return message.FromString(file.read_bytes())


class Case:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        case = json.loads((self.folder / "case.json").read_text())
        self.format = case["format"]
        self.model = self.folder / case["path"]
        self.tags = case["tags"]
        self.signature = case["signature"]
        self.checkpoint = case["checkpoint"] and self.folder / case["checkpoint"]
        self.init_targets = case["init_targets"]
        self.feeds = {k: self.folder / v for k, v in case["feeds"].items()}
        self.fetches = {k: self.folder / v for k, v in case["fetches"].items()}
        self.tolerances = {"rtol": case["rtol"], "atol": case["atol"]}

    def flags(self) -> list[str]:
        """The command line's words for all that the case says."""
        values = {
            "--tags": [",".join(self.tags)] if self.tags else [],
            "--signature": [self.signature] if self.signature else [],
            "--checkpoint": [str(self.checkpoint)] if self.checkpoint else [],
            "--init": self.init_targets,
            "--feed": [f"{name}={file}" for name, file in self.feeds.items()],
            "--fetch": list(self.fetches),
        }
        return [w for flag, words in values.items() if words for w in [flag, *words]]

    def meta_graph(self) -> Any:
        """The model as a MetaGraphDef, whatever its format."""
        if self.format == "metagraph":
            return _parse(self.model, tf.MetaGraphDef())
        if self.format == "saved_model":
            (file,) = self.folder.glob("saved_model.pb*")
            is_text = file.suffix == ".pbtxt"
            saved = _parse(file, saved_model_pb2.SavedModel(), is_text=is_text)
            tags = set(self.tags)
            return next(
                m for m in saved.meta_graphs if set(m.meta_info_def.tags) == tags
            )
        is_text = self.format == "graphdef_text"
        return tf.MetaGraphDef(
            graph_def=_parse(self.model, tf.GraphDef(), is_text=is_text)
        )

    def load(self, session: tf.Session, meta_graph: Any) -> None:
        """Restores the stored state, as TensorFlow's own loaders do."""
        checkpoint, assets, init_ops = self.checkpoint, {}, []
        if self.format == "saved_model":
            checkpoint = self.folder / "variables" / "variables"
            assets = self._assets(meta_graph)
            init_ops = _init_ops(meta_graph)
        if checkpoint:
            saver = meta_graph.saver_def
            paths = assets | {saver.filename_tensor_name: str(checkpoint)}
            session.run(saver.restore_op_name, paths)
        for node in init_ops:
            session.run(node, assets)
        for node in self.init_targets:
            session.run(node)

    def check(self, outputs: Sequence[Any]) -> None:
        for output, (name, file) in zip(outputs, self.fetches.items(), strict=True):
            got = np.asarray(output, object if isinstance(output, bytes) else None)
            want = read_tensor(file)
            assert (got.dtype, got.shape) == (want.dtype, want.shape), name
            if want.dtype.kind in "fc":
                np.testing.assert_allclose(got, want, err_msg=name, **self.tolerances)
            else:
                np.testing.assert_array_equal(got, want, err_msg=name)

    def _assets(self, meta_graph: Any) -> dict[str, str]:
        packed = meta_graph.collection_def["saved_model_assets"].any_list.value
        assets = meta_graph.asset_file_def or [
            meta_graph_pb2.AssetFileDef.FromString(each.value) for each in packed
        ]
        folder = self.folder / "assets"
        return {a.tensor_info.name: str(folder / a.filename) for a in assets}


def _init_ops(meta_graph: Any) -> list[str]:
    outputs = meta_graph.signature_def["__saved_model_init_op"].outputs
    names = [output.name for output in outputs.values()]
    for collection in ["saved_model_main_op", "legacy_init_op"]:
        names += meta_graph.collection_def[collection].node_list.value
    return names[:1]
