"""A backend that builds PyTorch functions, in float32 with TF32 off."""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

from tools.gpu.models import EPSILON, HEADS, TOKENS, WIDTH, Floats

torch.backends.cuda.matmul.allow_tf32 = False
torch.backends.cudnn.allow_tf32 = False
torch.backends.cudnn.benchmark = True


class TorchPeer:
    """A tensor is its position in the list of a step's values."""

    def __init__(self, device: str) -> None:
        self._device = device
        self._steps: list[tuple[Callable[..., Any], tuple[int, ...]]] = []
        self.input = 0

    def run(self, example: Floats) -> Floats:
        """From main memory to main memory, like a step of the daemon."""
        with torch.inference_mode():
            x = self._resident(example)
            values = [x.permute(0, 3, 1, 2) if x.ndim == 4 else x]
            for function, inputs in self._steps:
                values.append(function(*(values[i] for i in inputs)))
            return values[-1].cpu().numpy()

    def _resident(self, value: Floats) -> Any:
        return torch.from_numpy(value).to(self._device)

    def _step(self, function: Callable[..., Any], *inputs: int) -> int:
        self._steps.append((function, inputs))
        return len(self._steps)

    def convolve(self, x: int, weights: Floats, bias: Floats, stride: int) -> int:
        w = self._resident(weights).permute(3, 2, 0, 1)
        w, b = w.contiguous(memory_format=torch.channels_last), self._resident(bias)
        padding = len(weights) // 2
        return self._step(lambda x: functional.conv2d(x, w, b, stride, padding), x)

    def dense(self, x: int, weights: Floats, bias: Floats) -> int:
        w, b = self._resident(weights), self._resident(bias)
        return self._step(lambda x: torch.addmm(b, x, w), x)

    def add(self, x: int, y: int) -> int:
        return self._step(torch.Tensor.add_, x, y)

    def relu(self, x: int) -> int:
        return self._step(torch.relu_, x)

    def gelu(self, x: int) -> int:
        return self._step(functional.gelu, x)

    def pool(self, x: int) -> int:
        return self._step(lambda x: functional.max_pool2d(x, 3, 2, 1), x)

    def mean_pixel(self, x: int) -> int:
        return self._step(lambda x: x.mean((2, 3)), x)

    def layer_norm(self, x: int, scale: Floats, shift: Floats) -> int:
        w, b = self._resident(scale), self._resident(shift)
        return self._step(lambda x: functional.layer_norm(x, [WIDTH], w, b, EPSILON), x)

    def attend(self, query: int, key: int, value: int) -> int:
        def attention(*given: Any) -> Any:
            shape = (-1, TOKENS, HEADS, WIDTH // HEADS)
            heads = (x.view(shape).transpose(1, 2) for x in given)
            mixed = functional.scaled_dot_product_attention(*heads)
            return mixed.transpose(1, 2).reshape(-1, WIDTH)

        return self._step(attention, query, key, value)
