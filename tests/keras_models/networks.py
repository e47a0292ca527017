"""Small Keras models of the usual kinds. Each ends in logits."""

from typing import Any

import keras
from keras import layers

VOCABULARY = 50
CLASSES = 5


def application(name: str) -> Any:
    return getattr(keras.applications, name)(
        input_shape=(64, 64, 3), weights=None, classifier_activation=None
    )


def u_net() -> Any:
    def block(x: Any, channels: int) -> Any:
        x = layers.Conv2D(channels, 3, padding="same")(x)
        return layers.ReLU()(layers.BatchNormalization()(x))

    image = keras.Input((48, 40, 3))
    fine = block(image, 8)
    medium = block(layers.MaxPooling2D()(fine), 16)
    coarse = block(layers.MaxPooling2D()(medium), 32)
    x = layers.Conv2DTranspose(16, 3, strides=2, padding="same")(coarse)
    x = block(layers.Concatenate()([x, medium]), 16)
    x = layers.UpSampling2D(interpolation="bilinear")(x)
    x = block(layers.Concatenate()([x, fine]), 8)
    return keras.Model(image, layers.Conv2D(CLASSES, 1)(x))


def _embedded(tokens: Any, width: int) -> Any:
    """Token 0 is padding, which later layers mask."""
    return layers.Embedding(VOCABULARY, width, "random_normal", mask_zero=True)(tokens)


def bidirectional_gru() -> Any:
    tokens = keras.Input((12,), dtype="int32")
    x = layers.LayerNormalization()(_embedded(tokens, 16))
    x = layers.Bidirectional(layers.GRU(24, return_sequences=True))(x)
    x = layers.Bidirectional(layers.GRU(16))(x)
    return keras.Model(tokens, layers.Dense(CLASSES)(x))


def transformer() -> Any:
    tokens = keras.Input((12,), dtype="int32")
    x = layers.LayerNormalization()(_embedded(tokens, 32))
    for _ in range(2):
        attended = layers.MultiHeadAttention(4, 8)(x, x, use_causal_mask=True)
        x = layers.LayerNormalization()(layers.Add()([x, attended]))
        widened = layers.Dense(32)(layers.Dense(64, "gelu")(x))
        x = layers.LayerNormalization()(layers.Add()([x, widened]))
    return keras.Model(tokens, layers.Dense(VOCABULARY)(x))


def cnn() -> Any:
    return keras.Sequential(
        [
            keras.Input((12, 12, 3)),
            layers.Conv2D(8, 3, padding="same", use_bias=False),
            layers.BatchNormalization(),
            layers.ReLU(),
            layers.MaxPooling2D(),
            layers.SeparableConv2D(12, 3, activation="tanh"),
            layers.AveragePooling2D(2),
            layers.Flatten(),
            layers.Dropout(0.1),
            layers.Dense(CLASSES),
        ]
    )


def lstm() -> Any:
    tokens = keras.Input((12,), dtype="int32")
    x = layers.LSTM(16)(layers.LayerNormalization()(_embedded(tokens, 8)))
    return keras.Model(tokens, layers.Dense(CLASSES)(x))
