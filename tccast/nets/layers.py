"""Parts that several networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from tccast.nets.inputs import Inputs, Shape

# Measured on a CPU in bfloat16, the fused kernel is 2 to 6 times slower up to here. Beyond, its memory counts for more.
LONGEST_FOR_PLAIN_PRODUCTS = 384


class Dropout(nn.Module):
    """Dropout with cheap masks on a CPU, where one random draw decides eight values. Rates go in steps of 1/256."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.threshold = min(round(256 * rate), 255)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or self.threshold == 0:
            return x
        if x.device.type != "cpu":
            return functional.dropout(x, self.threshold / 256)
        draws = torch.empty(-(-x.numel() // 8), dtype=torch.int64).random_(-(2**63), None)
        kept = draws.view(torch.uint8)[: x.numel()].view(x.shape).ge_(self.threshold)
        return (x * kept).mul_(256 / (256 - self.threshold))


def attend(query: Tensor, key: Tensor, value: Tensor, causal: bool) -> Tensor:
    """Attention over [batch, heads, steps, width], by the fused kernel except where plain products are faster."""
    steps = query.shape[2]
    if query.device.type != "cpu" or query.dtype != torch.bfloat16 or steps > LONGEST_FOR_PLAIN_PRODUCTS:
        return functional.scaled_dot_product_attention(query, key, value, is_causal=causal)
    mask = query.new_full((steps, key.shape[2]), -torch.inf).triu(1) if causal else query.new_zeros(())
    scores = torch.baddbmm(mask, query.flatten(0, 1), key.flatten(0, 1).mT, alpha=query.shape[3] ** -0.5)
    return (scores.softmax(dim=2) @ value.flatten(0, 1)).unflatten(0, query.shape[:2])


class SelfAttention(nn.Module):
    """Multi-head attention over [batch, steps, width], with one product for queries, keys and values."""

    def __init__(self, width: int, heads: int, causal: bool) -> None:
        super().__init__()
        self.heads, self.causal = heads, causal
        self.project = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)

    def forward(self, x: Tensor) -> Tensor:
        parts = self.project(x).unflatten(2, (3, self.heads, -1)).unbind(2)
        query, key, value = (part.transpose(1, 2) for part in parts)
        attended = attend(query, key, value, self.causal)
        return self.merge(attended.transpose(1, 2).flatten(2))


def lookback_columns(shape: Shape) -> int:
    """The width of `lookback_steps`."""
    return shape.channels + len(shape.calendar + shape.known + shape.past + shape.static)


def lookback_steps(inputs: Inputs) -> Tensor:
    """[batch, lookback, columns]: the values and every other input, side by side."""
    lookback = inputs.values.shape[1]
    static = inputs.static[:, None].expand(-1, lookback, -1)
    return torch.cat([inputs.values, inputs.calendar[:, :lookback], inputs.known[:, :lookback], inputs.past, static], 2)


class DenseHead(nn.Module):
    """Emits the whole horizon from a summary [batch, width] of the lookback.

    If anything is known of the future, each step is corrected from its own known inputs and the summary.
    """

    def __init__(self, shape: Shape, width: int) -> None:
        super().__init__()
        self.horizon = shape.horizon
        self.dense = nn.Linear(width, shape.horizon * shape.emitted)
        columns = len(shape.calendar + shape.known)
        self.correction = _Correction(columns, width, shape.emitted) if columns else None

    def forward(self, summary: Tensor, inputs: Inputs) -> Tensor:
        forecast = self.dense(summary).unflatten(1, (self.horizon, -1))
        if self.correction is None:
            return forecast
        future = torch.cat([inputs.calendar[:, -self.horizon :], inputs.known[:, -self.horizon :]], 2)
        return forecast + self.correction(summary, future)


class _Correction(nn.Module):
    def __init__(self, columns: int, width: int, emitted: int) -> None:
        super().__init__()
        self.future = nn.Linear(columns, width)
        self.summary = nn.Linear(width, width, bias=False)
        self.emit = nn.Linear(width, emitted, bias=False)

    def forward(self, summary: Tensor, future: Tensor) -> Tensor:
        return self.emit(functional.elu(self.future(future) + self.summary(summary)[:, None]))
