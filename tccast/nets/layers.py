"""Parts that several networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from tccast.nets.inputs import Inputs, Shape

# On a CPU, two plain products beat the fused attention kernel up to this many queries or keys: in bfloat16 by 2 to 5
# times. Beyond, the memory of their scores counts for more.
MOST_UNFUSED = {torch.float32: 128, torch.float64: 128, torch.bfloat16: 384}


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


def softmax_attention(q: Tensor, k: Tensor, v: Tensor, allowed: Tensor | None = None, causal: bool = False) -> Tensor:
    """softmax(QK'/sqrt(d))V over [batch, heads, steps, depth]. Causal queries are the last of the keys' steps."""
    queries, keys = q.shape[-2], k.shape[-2]
    fused = not q.is_cpu or min(queries, keys) > MOST_UNFUSED.get(q.dtype, 0)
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
        attended = softmax_attention(query, key, value, causal=self.causal)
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
