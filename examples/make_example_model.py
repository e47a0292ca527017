"""Prints the example model as a GraphDef in text format.

The model is a small frozen image classifier in the style of Inception. Its
weights are seeded noise, so its answers mean nothing. Its shape is the point:
each block has parallel branches of unequal cost, which makes the effect of
inter-op threads easy to see in the timeline.
"""

import json
import math
import random
import struct
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

IMAGE_SHAPE = (1, 96, 96, 3)
NUM_CLASSES = 10
SEED = 1
# The GraphDef version that TensorFlow 2.19 writes.
PRODUCER = 2129

FLOAT = "type: DT_FLOAT"
INT32 = "type: DT_INT32"


@dataclass(frozen=True)
class Activations:
    """A node's output, whose last dimension holds the channels."""

    node: str
    channels: int


def dims(shape: Iterable[int]) -> str:
    return " ".join(f"dim {{ size: {size} }}" for size in shape)


def string(value: str) -> str:
    return f"s: {json.dumps(value)}"


def window(height: int, width: int) -> str:
    return f"list {{ i: [1, {height}, {width}, 1] }}"


def tensor(dtype: str, shape: Sequence[int], content: bytes) -> str:
    escaped = "".join(f"\\x{byte:02x}" for byte in content)
    return (
        f"tensor {{ dtype: {dtype} tensor_shape {{ {dims(shape)} }}"
        f' tensor_content: "{escaped}" }}'
    )


class GraphBuilder:
    """Appends layers to a graph. Images are NHWC, and padding is SAME."""

    def __init__(self) -> None:
        self._nodes: list[str] = []
        self._random = random.Random(SEED)

    def text(self) -> str:
        return "\n".join([*self._nodes, f"versions {{ producer: {PRODUCER} }}\n"])

    def placeholder(self, name: str, shape: Sequence[int]) -> Activations:
        self._node(
            name, "Placeholder", [], dtype=FLOAT, shape=f"shape {{ {dims(shape)} }}"
        )
        return Activations(name, shape[-1])

    def conv(
        self,
        scope: str,
        x: Activations,
        size: tuple[int, int],
        channels: int,
        stride: int = 1,
    ) -> Activations:
        """A convolution with its bias and ReLU."""
        # ReLU halves the signal's power, and a gain of 2 restores it.
        weights = self._weights(scope, [*size, x.channels, channels], gain=2)
        y = self._node(
            f"{scope}/conv",
            "Conv2D",
            [x.node, weights],
            T=FLOAT,
            strides=window(stride, stride),
            padding=string("SAME"),
        )
        y = self._add_bias(scope, y, channels)
        return Activations(self._node(f"{scope}/relu", "Relu", [y], T=FLOAT), channels)

    def pool(self, name: str, op: str, x: Activations, stride: int) -> Activations:
        self._node(
            name,
            op,
            [x.node],
            T=FLOAT,
            ksize=window(3, 3),
            strides=window(stride, stride),
            padding=string("SAME"),
        )
        return Activations(name, x.channels)

    def concat(self, scope: str, branches: Sequence[Activations]) -> Activations:
        axis = self._integers(f"{scope}/axis", [], [3])
        y = self._node(
            f"{scope}/concat",
            "ConcatV2",
            [*(branch.node for branch in branches), axis],
            N=f"i: {len(branches)}",
            T=FLOAT,
            Tidx=INT32,
        )
        return Activations(y, sum(branch.channels for branch in branches))

    def spatial_mean(self, scope: str, x: Activations) -> Activations:
        axes = self._integers(f"{scope}/axes", [2], [1, 2])
        y = self._node(f"{scope}/mean", "Mean", [x.node, axes], T=FLOAT, Tidx=INT32)
        return Activations(y, x.channels)

    def dense(self, scope: str, x: Activations, channels: int) -> Activations:
        weights = self._weights(scope, [x.channels, channels], gain=1)
        y = self._node(f"{scope}/matmul", "MatMul", [x.node, weights], T=FLOAT)
        return Activations(self._add_bias(scope, y, channels), channels)

    def softmax(self, name: str, x: Activations) -> None:
        self._node(name, "Softmax", [x.node], T=FLOAT)

    def _node(self, name: str, op: str, inputs: list[str], **attrs: str) -> str:
        fields = [f'name: "{name}" op: "{op}" input: {json.dumps(inputs)}']
        fields += [f'attr {{ key: "{k}" value {{ {v} }} }}' for k, v in attrs.items()]
        self._nodes.append(f"node {{ {' '.join(fields)} }}")
        return name

    def _integers(self, name: str, shape: list[int], values: list[int]) -> str:
        value = tensor("DT_INT32", shape, struct.pack(f"<{len(values)}i", *values))
        return self._node(name, "Const", [], dtype=INT32, value=value)

    def _noise(self, name: str, shape: list[int], limit: float) -> str:
        values = [self._random.uniform(-limit, limit) for _ in range(math.prod(shape))]
        value = tensor("DT_FLOAT", shape, struct.pack(f"<{len(values)}f", *values))
        return self._node(name, "Const", [], dtype=FLOAT, value=value)

    def _weights(self, scope: str, shape: list[int], gain: float) -> str:
        """Weights that multiply the power of their input by about `gain`."""
        variance = gain / math.prod(shape[:-1])
        return self._noise(f"{scope}/weights", shape, math.sqrt(3 * variance))

    def _add_bias(self, scope: str, node: str, channels: int) -> str:
        biases = self._noise(f"{scope}/biases", [channels], 0.05)
        return self._node(f"{scope}/bias_add", "BiasAdd", [node, biases], T=FLOAT)


def stem(graph: GraphBuilder, x: Activations) -> Activations:
    x = graph.conv("stem/down_3x3", x, (3, 3), 32, stride=2)
    return graph.conv("stem/expand_1x1", x, (1, 1), 64)


def first_block(graph: GraphBuilder, x: Activations) -> Activations:
    """Four branches on 48 x 48 pixels."""
    point = graph.conv("block1/point/1x1", x, (1, 1), 64)

    near = graph.conv("block1/near/reduce_1x1", x, (1, 1), 32)
    near = graph.conv("block1/near/3x3", near, (3, 3), 32)

    far = graph.conv("block1/far/reduce_1x1", x, (1, 1), 16)
    far = graph.conv("block1/far/5x5", far, (5, 5), 48)

    pooled = graph.pool("block1/pooled/avg_pool", "AvgPool", x, stride=1)
    pooled = graph.conv("block1/pooled/1x1", pooled, (1, 1), 48)

    return graph.concat("block1/join", [point, near, far, pooled])


def second_block(graph: GraphBuilder, x: Activations) -> Activations:
    """Three branches on 24 x 24 pixels."""
    point = graph.conv("block2/point/1x1", x, (1, 1), 96)

    near = graph.conv("block2/near/reduce_1x1", x, (1, 1), 48)
    near = graph.conv("block2/near/3x3", near, (3, 3), 64)

    far = graph.conv("block2/far/reduce_1x1", x, (1, 1), 48)
    far = graph.conv("block2/far/1x7", far, (1, 7), 64)
    far = graph.conv("block2/far/7x1", far, (7, 1), 96)

    return graph.concat("block2/join", [point, near, far])


def main() -> None:
    graph = GraphBuilder()
    x = stem(graph, graph.placeholder("image", IMAGE_SHAPE))
    x = first_block(graph, x)
    x = graph.pool("downsample/max_pool", "MaxPool", x, stride=2)
    x = second_block(graph, x)
    x = graph.spatial_mean("head/average", x)
    graph.softmax("probabilities", graph.dense("head/logits", x, NUM_CLASSES))
    sys.stdout.write(graph.text())


if __name__ == "__main__":
    main()
