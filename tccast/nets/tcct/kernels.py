"""The network's arithmetic, routed to whichever kernel is fastest."""

import torch
from torch import Tensor, nn
from torch.nn import functional

# On a CPU, up to this many queries or keys, two matrix products beat the fused kernel, and memory stays linear.
FEW = 128
# From this many weights, oneDNN's float32 convolution beats the BLAS product that `linear` calls.
MANY_WEIGHTS = 128 * 128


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


def softmax_attention(q: Tensor, k: Tensor, v: Tensor, allowed: Tensor | None = None, causal: bool = False) -> Tensor:
    """softmax(QK'/sqrt(d))V over [batch, heads, steps, depth]. Causal queries are the last of the keys' steps."""
    queries, keys = q.shape[-2], k.shape[-2]
    fused = not q.is_cpu or min(queries, keys) > FEW
    if causal and fused and queries == keys:
        return functional.scaled_dot_product_attention(q, k, v, is_causal=True)
    if causal:
        allowed = q.new_ones(queries, keys, dtype=torch.bool).tril(keys - queries)
    if fused:
        return functional.scaled_dot_product_attention(q, k, v, allowed)
    scores = (q * q.shape[-1] ** -0.5) @ k.mT
    if allowed is not None:
        scores = scores + torch.where(allowed, 0.0, -torch.inf).to(scores.dtype)  # a sum costs nothing in backward
    return scores.softmax(dim=-1) @ v
