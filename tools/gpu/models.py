"""ResNet-50 and a BERT-like encoder, written once for any backend.

A GPU machine may have no TensorFlow to freeze a graph with, and the weights are
too large to bring along, so both are made there from a seed.
"""

from typing import Any, Protocol

import numpy as np

type Floats = np.typing.NDArray[np.float32]


class Backend(Protocol):
    """Images are NHWC and filters HWIO. A window is padded by half its size."""

    def convolve(self, x: Any, weights: Floats, bias: Floats, stride: int) -> Any: ...
    def dense(self, x: Any, weights: Floats, bias: Floats) -> Any: ...
    def add(self, x: Any, y: Any) -> Any: ...
    def relu(self, x: Any) -> Any: ...
    def gelu(self, x: Any) -> Any: ...
    def pool(self, x: Any) -> Any:
        """The maximum of 3 x 3 pixels, at a stride of 2."""

    def mean_pixel(self, x: Any) -> Any: ...
    def layer_norm(self, x: Any, scale: Floats, shift: Floats) -> Any: ...
    def attend(self, query: Any, key: Any, value: Any) -> Any:
        """Each is [batch * TOKENS, WIDTH], and is split into HEADS."""


TOKENS, WIDTH, HEADS = 128, 384, 12
EPSILON = 1e-3


class _Weights:
    def __init__(self) -> None:
        self._random = np.random.default_rng(1)

    def layer(self, *shape: int, gain: float = 1) -> tuple[Floats, Floats]:
        """Weights that keep the signal's size times `gain`, and a bias."""
        deviation = gain / np.sqrt(np.prod(shape[:-1]))
        weights = self._random.normal(0, deviation, shape).astype(np.float32)
        return weights, self.vector(shape[-1])

    def vector(self, size: int, around: float = 0) -> Floats:
        return self._random.normal(around, 0.1, size).astype(np.float32)


def resnet_50(on: Backend, x: Any) -> Any:
    """Its batch norms are folded already, as every runtime does for inference."""
    weights = _Weights()
    x = on.pool(on.relu(on.convolve(x, *weights.layer(7, 7, 3, 64), 2)))
    channels = 64
    for width, blocks in [(64, 3), (128, 4), (256, 6), (512, 3)]:
        for block in range(blocks):
            stride = 2 if block == 0 and width > 64 else 1
            y = on.convolve(x, *weights.layer(1, 1, channels, width, gain=1.4), stride)
            y = on.convolve(on.relu(y), *weights.layer(3, 3, width, width, gain=1.4), 1)
            y = on.convolve(
                on.relu(y), *weights.layer(1, 1, width, 4 * width, gain=0.5), 1
            )
            if block == 0:
                x = on.convolve(x, *weights.layer(1, 1, channels, 4 * width), stride)
            x, channels = on.relu(on.add(y, x)), 4 * width
    return on.dense(on.mean_pixel(x), *weights.layer(channels, 1000))


def encoder(on: Backend, x: Any) -> Any:
    weights = _Weights()

    def dense(x: Any, inputs: int = WIDTH, outputs: int = WIDTH) -> Any:
        return on.dense(x, *weights.layer(inputs, outputs))

    def normalise(x: Any) -> Any:
        return on.layer_norm(x, weights.vector(WIDTH, 1), weights.vector(WIDTH))

    for _ in range(6):
        x = normalise(on.add(dense(on.attend(dense(x), dense(x), dense(x))), x))
        widened = on.gelu(dense(x, outputs=4 * WIDTH))
        x = normalise(on.add(dense(widened, inputs=4 * WIDTH), x))
    return x


MODELS = {"resnet-50": resnet_50, "encoder-6x384": encoder}


def example(name: str, batch: int) -> Floats:
    shape = (batch, 224, 224, 3) if name == "resnet-50" else (batch * TOKENS, WIDTH)
    return np.random.default_rng(2).uniform(-1, 1, shape).astype(np.float32)
