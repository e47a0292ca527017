"""Keras 3's layers, activations, losses and optimisers, each in a small setting."""

from collections.abc import Callable
from functools import partial
from typing import Any

import keras
from keras import layers

_VECTOR = (6,)
_SEQUENCE = (6, 4)
_IMAGE = (8, 6, 4)
_VOLUME = (4, 6, 4, 2)

# A layer's maker, and the shape of each of its inputs without the batch.
type Setting = tuple[Callable[[], Any], list[tuple[int, ...]]]


def _each(shapes: list[tuple[int, ...]], **arguments: Any) -> dict[str, Setting]:
    """Takes a layer's name and its arguments, of which a last dict is keywords."""
    settings: dict[str, Setting] = {}
    for name, words in arguments.items():
        keywords = words.pop() if words and isinstance(words[-1], dict) else {}
        maker = partial(getattr(layers, name.partition("_")[0]), *words, **keywords)
        settings[name] = maker, shapes
    return settings


_SAME = {"padding": "same"}
_ACTIVATIONS = """
    celu elu exponential gelu glu hard_shrink hard_sigmoid hard_silu hard_tanh
    leaky_relu log_sigmoid log_softmax mish relu relu6 selu sigmoid silu soft_shrink
    softmax softplus softsign sparse_plus sparsemax squareplus tanh tanh_shrink
"""

LAYERS: dict[str, Setting] = {
    **{
        name: (partial(layers.Activation, name), [_VECTOR])
        for name in _ACTIVATIONS.split()
    },
    **_each(
        [_VECTOR],
        Dense=[3],
        PReLU=[],
        ReLU=[1.5, 0.1, 0.2],
        RepeatVector=[3],
        UnitNormalization=[],
        Dropout=[0.3],
        AlphaDropout=[0.3],
        GaussianDropout=[0.3],
        GaussianNoise=[0.3],
    ),
    **_each([_SEQUENCE] * 2, Attention=[True], AdditiveAttention=[], Dot=[2]),
    **_each([_SEQUENCE] * 2, Average=[], Maximum=[], Minimum=[], Multiply=[]),
    **_each([_SEQUENCE] * 2, Concatenate=[], Subtract=[]),
    **_each([_SEQUENCE] * 2, MultiHeadAttention=[2, 3], GroupQueryAttention=[3, 4, 2]),
    **_each(
        [_SEQUENCE],
        Conv1D=[3, 2, {"padding": "causal", "dilation_rate": 2}],
        Conv1DTranspose=[3, 3, 2],
        SeparableConv1D=[3, 2],
        MaxPooling1D=[],
        GlobalMaxPooling1D=[],
        Cropping1D=[],
        UpSampling1D=[],
        Permute=[(2, 1)],
        EinsumDense=["abc,cde->abde", (6, 2, 3)],
        LayerNormalization=[],
        RMSNormalization=[],
        Masking=[],
        SimpleRNN=[3],
        GRU=[3, {"return_sequences": True, "dropout": 0.2}],
        LSTM=[3, {"go_backwards": True}],
        SpatialDropout1D=[0.3],
    ),
    **_each(
        [_IMAGE],
        Conv2D=[3, 3, 2, _SAME],
        Conv2D_dilated=[3, 2, {"dilation_rate": 2}],
        Conv2D_grouped=[6, 3, {"groups": 2}],
        Conv2DTranspose=[3, 3, 2, _SAME],
        Conv2DTranspose_dilated=[3, 2, {"dilation_rate": 2}],
        DepthwiseConv2D=[3, 2, {"depth_multiplier": 2}],
        SeparableConv2D=[3, 2, {"dilation_rate": 2}],
        ConvLSTM1D=[2, 3],
        MaxPooling2D=[3, 2, _SAME],
        AveragePooling2D=[3, 2, _SAME],
        GlobalAveragePooling2D=[],
        BatchNormalization=[],
        GroupNormalization=[2],
        ZeroPadding2D=[],
        UpSampling2D=[],
        UpSampling2D_bilinear=[{"interpolation": "bilinear"}],
        UpSampling2D_bicubic=[{"interpolation": "bicubic"}],
        Resizing=[5, 7, "nearest"],
        Resizing_lanczos=[5, 7, "lanczos3"],
        CenterCrop=[4, 4],
    ),
    **_each(
        [_VOLUME],
        Conv3D=[3, 2, _SAME],
        Conv3DTranspose=[3, 2, 2],
        ConvLSTM2D=[2, 2],
        MaxPooling3D=[],
        AveragePooling3D=[2],
        UpSampling3D=[],
    ),
}

# These change the inputs of a model, so nothing needs their gradients.
PREPROCESSING: dict[str, Setting] = {
    **_each(
        [(8, 8, 3)],
        RandomBrightness=[0.2],
        RandomContrast=[0.2],
        RandomCrop=[4, 4],
        RandomFlip=[],
        RandomHue=[0.2],
        RandomRotation=[0.2],
        RandomSaturation=[0.2],
        RandomTranslation=[0.2, 0.2],
        RandomZoom=[0.2],
    ),
    **_each([_VECTOR], Discretization=[[0.2, 0.5]]),
    **_each([(256,)], MelSpectrogram=[64, 32, {"num_mel_bins": 8}]),
}


def _subclasses(module: Any, base: type, but: set[str]) -> list[str]:
    return [
        name
        for name, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, base)
        if value is not base and name not in but
    ]


# Those left out take other arguments than the rest.
LOSSES = _subclasses(keras.losses, keras.losses.Loss, but={"CTC", "Circle"})
OPTIMISERS = _subclasses(
    keras.optimizers,
    keras.optimizers.Optimizer,
    but={"LossScaleOptimizer", "MultiOptimizer"},
)
