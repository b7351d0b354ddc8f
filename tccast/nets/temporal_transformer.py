"""A small causal Transformer whose steps are averaged into one summary of the lookback."""

import torch
from torch import Tensor, nn

from tccast.nets.inputs import Inputs, Shape
from tccast.nets.layers import DenseHead, Dropout, SelfAttention, lookback_columns, lookback_steps


class CausalBlock(nn.Module):
    """Attention and a feed-forward layer, each with a residual and a LayerNorm after it."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.attention = SelfAttention(width, heads, causal=True)
        self.widen, self.narrow = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.attention_norm, self.feed_forward_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor) -> Tensor:
        x = self.attention_norm(x + self.dropout(self.attention(x)))
        # On a matrix, the ReLU can work in place; on a view of one, autograd would copy it back.
        fed = self.narrow(self.widen(x.flatten(0, 1)).relu_()).view_as(x)
        return self.feed_forward_norm(x + self.dropout(fed))


class TemporalTransformerNetwork(nn.Module):
    def __init__(self, shape: Shape, width: int, heads: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.embed = nn.Linear(lookback_columns(shape), width, bias=False)
        self.positions = nn.Parameter(_first_positions(shape, width))
        # From zero, so that a series that is seldom or never trained on is forecast as a typical one.
        self.series = nn.Parameter(torch.zeros(shape.series, width)) if shape.series > 1 else None
        self.blocks = nn.Sequential(*(CausalBlock(width, heads, dropout) for _ in range(layers)))
        self.head = DenseHead(shape, width)

    def encode(self, inputs: Inputs) -> Tensor:
        """[batch, lookback, width]; each step has seen only itself and earlier ones."""
        x = self.embed(lookback_steps(inputs)) + self.positions
        if self.series is not None:
            x = x + nn.functional.embedding(inputs.series, self.series)[:, None]
        return self.blocks(x)

    def forward(self, inputs: Inputs) -> Tensor:
        return self.head(self.encode(inputs).mean(dim=1), inputs)


def _first_positions(shape: Shape, width: int) -> Tensor:
    """Where the learned positions start: steps a season apart are alike, so attention finds the season early."""
    period = shape.season if shape.season > 1 else shape.lookback
    phases = torch.randn(min(period, shape.lookback), width)[torch.arange(shape.lookback) % period]
    return phases + torch.linspace(-0.7, 0.7, shape.lookback)[:, None] * torch.randn(width)
