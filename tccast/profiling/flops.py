"""Counts the arithmetic of products, convolutions and attention, at two operations to a multiply-add."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode


def _attention(output: Tensor, q: Tensor, k: Tensor, v: Tensor, *_: Any) -> int:
    """Masked pairs count too, as they do in Theorem 1."""
    return (q.numel() + output.numel()) * k.shape[-2]


# Multiply-adds, from a call's output and arguments.
MULTIPLY_ADDS: dict[Callable[..., Any], Callable[..., int]] = {
    functional.linear: lambda output, x, *_: output.numel() * x.shape[-1],
    Tensor.matmul: lambda output, x, *_: output.numel() * x.shape[-1],
    torch.linalg.vecdot: lambda output, x, *_: x.numel(),
    torch.addcmul: lambda output, *_: output.numel(),
    functional.conv2d: lambda output, x, weight, *_: output.numel() * weight[0].numel(),
    functional.scaled_dot_product_attention: _attention,
}


class FlopCounter(TorchFunctionMode):
    """Counts calls, not kernels: torch's own counter takes the CPU's fused attention for free."""

    flops = 0

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        output = function(*args, **(kwargs or {}))
        if function in MULTIPLY_ADDS:
            self.flops += 2 * MULTIPLY_ADDS[function](output, *args)
        return output
