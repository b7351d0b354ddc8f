"""The network's arithmetic, routed to whichever kernel is fastest."""

import weakref
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

# From this many weights, oneDNN's float32 convolution beats the BLAS product that `linear` calls.
MANY_WEIGHTS = 128 * 128
NARROWEST_TO_RECOMPUTE = 256


def as_image(x: Tensor) -> Tensor:
    """[batch, steps, channels] as a channels-last [batch, channels, 1, steps], without a copy."""
    return x.unsqueeze(1).permute(0, 3, 1, 2)


def as_sequence(image: Tensor) -> Tensor:
    return image.permute(0, 2, 3, 1).squeeze(1)


class Pointwise(nn.Linear):
    """A 1x1 convolution, which is a linear layer on each step."""

    def forward(self, x: Tensor) -> Tensor:
        large_on_cpu = x.is_cpu and self.weight.numel() >= MANY_WEIGHTS and torch.backends.mkldnn.is_available()
        if large_on_cpu and not torch.is_autocast_enabled("cpu"):
            return as_sequence(functional.conv2d(as_image(x), self.weight[..., None, None], self.bias))
        return functional.linear(x, self.weight, self.bias)


class TimeConvolution(nn.Linear):
    """A convolution along time that reads the steps at `taps` from the one it writes, and zeros off either end."""

    def __init__(self, inputs: int, outputs: int, taps: tuple[int, ...], bias: bool = True) -> None:
        # Weights are kept flat, tap by tap, which is the channels-last order that the kernel wants.
        super().__init__(len(taps) * inputs, outputs, bias)
        self.taps = taps

    def forward(self, x: Tensor) -> Tensor:
        padded = functional.pad(x, (0, 0, -self.taps[0], self.taps[-1]))
        weight = as_image(self.weight.unflatten(1, (len(self.taps), -1)))
        dilation = (1, self.taps[1] - self.taps[0])
        return as_sequence(functional.conv2d(as_image(padded), weight, self.bias, dilation=dilation))


class FeedForward(nn.Module):
    """A 4x GELU layer. A wide one computes the GELU again in backward: a fifth less memory for 2% more time."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.widen, self.narrow = Pointwise(width, 4 * width), Pointwise(4 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        widened = self.widen(x)
        active = functional.gelu(widened)
        if x.shape[-1] < NARROWEST_TO_RECOMPUTE:
            return self.narrow(active)
        storage = weakref.ref(active.untyped_storage())  # the hooks live until backward, and must not hold it

        def pack(saved: Tensor) -> Any:
            return (saved.shape, saved.stride()) if saved.untyped_storage() is storage() else saved

        def unpack(packed: Any) -> Tensor:
            return packed if isinstance(packed, Tensor) else functional.gelu(widened.detach()).as_strided(*packed)

        with torch.autograd.graph.saved_tensors_hooks(pack, unpack):
            return self.narrow(active)
