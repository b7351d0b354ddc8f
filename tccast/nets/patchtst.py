"""PatchTST (Nie et al. 2023): a Transformer encoder over patches of one series."""

import torch
from torch import Tensor, nn

from tccast.nets.inputs import Inputs, Shape
from tccast.nets.layers import Dropout, SelfAttention


def patches(values: Tensor, length: int, stride: int) -> Tensor:
    """[batch, steps] to [batch, patches, length], after repeating the last value for one stride.

    That way the latest step is in a patch, whether or not the stride divides the lookback.
    """
    return torch.cat([values, values[:, -1:].expand(-1, stride)], dim=1).unfold(1, length, stride)


class PatchBlock(nn.Module):
    """An encoder block with batch normalisation, which at inference uses the statistics kept from training."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.attention = SelfAttention(width, heads, causal=False)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, 2 * width), nn.GELU(), Dropout(dropout), nn.Linear(2 * width, width)
        )
        self.attention_norm, self.feed_forward_norm = nn.BatchNorm1d(width), nn.BatchNorm1d(width)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor) -> Tensor:
        rows = self.attention_norm((x + self.dropout(self.attention(x))).flatten(0, 1))
        return self.feed_forward_norm(rows + self.dropout(self.feed_forward(rows))).view_as(x)


class PatchTstNetwork(nn.Module):
    def __init__(
        self, shape: Shape, width: int, heads: int, layers: int, dropout: float, patch: int, stride: int
    ) -> None:
        super().__init__()
        self.horizon = shape.horizon
        self.patch = min(patch, shape.lookback)
        self.stride = min(stride, self.patch)
        count = (shape.lookback - self.patch) // self.stride + 2
        self.embed = nn.Linear(self.patch, width)
        self.positions = nn.Parameter(torch.empty(count, width).uniform_(-0.02, 0.02))
        self.dropout = Dropout(dropout)
        self.blocks = nn.Sequential(*(PatchBlock(width, heads, dropout) for _ in range(layers)))
        self.head = nn.Linear(count * width, shape.horizon * shape.emitted)

    def forward(self, inputs: Inputs) -> Tensor:
        x = self.embed(patches(inputs.values[..., 0], self.patch, self.stride)) + self.positions
        return self.head(self.blocks(self.dropout(x)).flatten(1)).unflatten(1, (self.horizon, -1))
