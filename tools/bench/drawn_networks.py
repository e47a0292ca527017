"""Keras networks of the usual kinds, whose sizes are drawn from a seed.

Each function returns a model that ends in logits, and a batch size.
"""

import random
from collections.abc import Callable
from typing import Any

import keras
from keras import layers

type Drawn = tuple[Any, int]

VOCABULARY = 2000
CLASSES = 10


def _near(draw: random.Random, size: int, multiple: int = 8) -> int:
    return max(round(size * draw.uniform(0.75, 1.3) / multiple), 1) * multiple


def _tokens(draw: random.Random, length: int) -> Any:
    return keras.Input((_near(draw, length, 1),), dtype="int32")


def _embedded(tokens: Any, width: int) -> Any:
    return layers.Embedding(VOCABULARY, width, "random_normal")(tokens)


def _classifier(inputs: Any, features: Any) -> Any:
    return keras.Model(inputs, layers.Dense(CLASSES)(features))


def mlp(draw: random.Random) -> Drawn:
    x = inputs = keras.Input((_near(draw, 784),))
    for _ in range(3):
        x = layers.Dense(_near(draw, 1024), "relu")(x)
    return _classifier(inputs, x), _near(draw, 64)


def int8_mlp(draw: random.Random) -> Drawn:
    """The same seed gives `mlp`'s model, before it is quantised."""
    model, batch = mlp(draw)
    model.quantize("int8")
    return model, batch


def _block(x: Any, channels: int) -> Any:
    x = layers.Conv2D(channels, 3, padding="same", use_bias=False)(x)
    return layers.ReLU()(layers.BatchNormalization()(x))


def cnn(draw: random.Random) -> Drawn:
    side, channels = _near(draw, 40), _near(draw, 32)
    x = inputs = keras.Input((side, side, 3))
    for level in range(3):
        x = layers.MaxPooling2D()(
            _block(_block(x, channels << level), channels << level)
        )
    return _classifier(inputs, layers.Flatten()(x)), _near(draw, 16, 4)


def half_cnn(draw: random.Random) -> Drawn:
    keras.mixed_precision.set_global_policy("mixed_bfloat16")
    try:
        model, batch = cnn(draw)
    finally:
        keras.mixed_precision.set_global_policy("float32")
    widened = layers.Activation("linear", dtype="float32")(model.output)
    return keras.Model(model.input, widened), batch


def u_net(draw: random.Random) -> Drawn:
    side, channels = _near(draw, 96), _near(draw, 16)
    image = keras.Input((side, side, 3))
    levels = [_block(image, channels)]
    for level in (1, 2):
        levels.append(_block(layers.MaxPooling2D()(levels[-1]), channels << level))
    x = levels.pop()
    for skipped in reversed(levels):
        x = layers.Conv2DTranspose(skipped.shape[-1], 2, 2)(x)
        x = _block(layers.Concatenate()([x, skipped]), skipped.shape[-1])
    return _classifier(image, x), 2


def _application(name: str) -> Callable[[random.Random], Drawn]:
    def make(draw: random.Random) -> Drawn:
        side = _near(draw, 128, 32)
        model = getattr(keras.applications, name)(
            input_shape=(side, side, 3),
            weights=None,
            classes=CLASSES,
            classifier_activation=None,
        )
        return model, 4

    return make


def text_cnn(draw: random.Random) -> Drawn:
    tokens = _tokens(draw, 200)
    x = _embedded(tokens, _near(draw, 96))
    widths = [layers.Conv1D(128, size, activation="relu")(x) for size in (3, 4, 5)]
    pooled = layers.Concatenate()([layers.GlobalMaxPooling1D()(y) for y in widths])
    return _classifier(tokens, pooled), _near(draw, 16, 4)


def lstm(draw: random.Random) -> Drawn:
    tokens = _tokens(draw, 60)
    x = layers.LayerNormalization()(_embedded(tokens, _near(draw, 96)))
    return _classifier(tokens, layers.LSTM(_near(draw, 160))(x)), _near(draw, 24, 4)


def bidirectional_gru(draw: random.Random) -> Drawn:
    tokens = _tokens(draw, 60)
    x = layers.LayerNormalization()(_embedded(tokens, _near(draw, 96)))
    for sequences in (True, False):
        cell = layers.GRU(_near(draw, 96), return_sequences=sequences)
        x = layers.Bidirectional(cell)(x)
    return _classifier(tokens, x), _near(draw, 12, 4)


def _transformer(draw: random.Random, *, is_causal: bool) -> Drawn:
    tokens, heads = _tokens(draw, 96), draw.choice([4, 6, 8])
    x = _embedded(tokens, 32 * heads)
    for _ in range(3):
        y = layers.LayerNormalization()(x)
        x += layers.MultiHeadAttention(heads, 32)(y, y, use_causal_mask=is_causal)
        y = layers.Dense(128 * heads, "gelu")(layers.LayerNormalization()(x))
        x += layers.Dense(32 * heads)(y)
    outputs = VOCABULARY if is_causal else CLASSES
    return keras.Model(tokens, layers.Dense(outputs)(layers.LayerNormalization()(x))), 4


def recommender(draw: random.Random) -> Drawn:
    ids = _tokens(draw, 26)
    x = layers.LayerNormalization()(_embedded(ids, _near(draw, 32)))
    pairs = layers.Flatten()(layers.Dot(2)([x, x]))
    x = layers.Concatenate()([layers.Flatten()(x), pairs])
    for width in (256, 128):
        x = layers.Dense(_near(draw, width), "relu")(x)
    return _classifier(ids, x), _near(draw, 256)


TRAINABLE: dict[str, Callable[[random.Random], Drawn]] = {
    "mlp": mlp,
    "cnn": cnn,
    "u-net": u_net,
    "mobilenet": _application("MobileNetV2"),
    "efficientnet": _application("EfficientNetB0"),
    "text-cnn": text_cnn,
    "lstm": lstm,
    "bidirectional-gru": bidirectional_gru,
    "encoder": lambda draw: _transformer(draw, is_causal=False),
    "decoder": lambda draw: _transformer(draw, is_causal=True),
    "recommender": recommender,
}
NETWORKS = TRAINABLE | {"int8-mlp": int8_mlp, "bfloat16-cnn": half_cnn}
