"""The three ways to attend, and the canonical and CSP blocks around them.

A mechanism maps queries, keys and values [batch, heads, steps, depth] to the outputs of the last `rows` steps.
"""

from functools import lru_cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from tccast.nets.layers import softmax_attention
from tccast.nets.tcct.architecture import Architecture, logsparse_distances, probsparse_count
from tccast.nets.tcct.kernels import Pointwise, TimeConvolution

# Above this length, LogSparse computes only its own diagonals, and no longer masks the whole square.
LONGEST_MASKED = 512
CAUSAL_TAPS = (-2, -1, 0)


class Full(nn.Module):
    def __init__(self, masked: bool) -> None:
        super().__init__()
        self.masked = masked

    def forward(self, q: Tensor, k: Tensor, v: Tensor, rows: int) -> Tensor:
        return softmax_attention(last(q, rows), k, v, causal=self.masked)


class ProbSparse(nn.Module):
    """The queries whose scores are furthest from uniform attend in full. The others take the mean of the values."""

    def __init__(self, masked: bool, factor: int) -> None:
        super().__init__()
        self.masked, self.factor = masked, factor

    def forward(self, q: Tensor, k: Tensor, v: Tensor, rows: int) -> Tensor:
        steps = q.shape[-2]
        count = probsparse_count(steps, self.factor)
        if count == steps:
            return softmax_attention(last(q, rows), k, v, causal=self.masked)
        active = self._dominant_queries(q.detach(), k.detach(), count).unsqueeze(-1)
        positions = torch.arange(steps, device=q.device)
        allowed = positions <= active if self.masked else None
        attended = softmax_attention(pick_steps(q, active), k, v, allowed)
        if self.masked:
            lazy = (v.cumsum(dim=-2) / (positions[:, None] + 1)).to(v.dtype)
        else:
            lazy = (v.sum(dim=-2, keepdim=True) / steps).to(v.dtype).expand_as(v)
        return last(lazy.scatter(-2, active.expand_as(attended), attended), rows)

    def _dominant_queries(self, q: Tensor, k: Tensor, count: int) -> Tensor:
        """[batch, heads, count] positions. One sample of keys serves all queries, so scoring is one product."""
        steps = k.shape[-2]
        if self.training:
            sample = torch.randint(steps, (count,), device=k.device)
        else:
            sample = inference_sample(steps, count, k.device)
        keys = k.index_select(-2, sample)
        # Against centred keys, a query's maximum is already its maximum less its mean.
        sparsity = ((keys - keys.mean(dim=-2, keepdim=True)) @ q.mT).amax(dim=-2)
        return sparsity.topk(count, sorted=False).indices


class LogSparse(nn.Module):
    """A position attends to itself, its near past and positions at doubling distances back, so it is always masked."""

    def forward(self, q: Tensor, k: Tensor, v: Tensor, rows: int) -> Tensor:
        steps = k.shape[-2]
        if steps > LONGEST_MASKED:
            return self._by_diagonals(last(q, rows), k, v)
        return softmax_attention(last(q, rows), k, v, last(logsparse_mask(steps, q.device), rows))

    def _by_diagonals(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        """O(L log L): each distance is a shifted view of the keys and values."""
        rows, steps = q.shape[-2], k.shape[-2]
        distances = logsparse_distances(steps)
        k, v = (functional.pad(x, (0, 0, distances[-1], 0)) for x in (k, v))
        starts = [k.shape[-2] - rows - distance for distance in distances]
        positions = torch.arange(steps - rows, steps, device=q.device)
        before_start = torch.stack([positions < distance for distance in distances])[:, None, None]
        scores = torch.stack([torch.linalg.vecdot(q, k.narrow(-2, start, rows)) for start in starts])
        weights = (scores * q.shape[-1] ** -0.5).masked_fill(before_start, -torch.inf).softmax(dim=0).to(v.dtype)
        output = v.new_zeros(())
        for weight, start in zip(weights.unsqueeze(-1), starts, strict=True):
            output = torch.addcmul(output, weight, v.narrow(-2, start, rows))
        return output


class CanonicalAttention(nn.Module):
    """The canonical multi-head block. Under LogSparse, queries and keys come from a causal convolution."""

    def __init__(self, architecture: Architecture, width: int, masked: bool) -> None:
        super().__init__()
        self.heads = architecture.heads
        self.mechanism: nn.Module
        if architecture.attention == "logsparse":
            self.mechanism = LogSparse()
            self.qkv = nn.ModuleList([TimeConvolution(width, 2 * width, CAUSAL_TAPS), Pointwise(width, width)])
        else:
            self.mechanism = (
                Full(masked) if architecture.attention == "full" else ProbSparse(masked, architecture.factor)
            )
            self.qkv = nn.ModuleList([Pointwise(width, 3 * width)])
        self.output = Pointwise(width, width)

    def forward(self, x: Tensor, rows: int) -> Tensor:
        q, k, v = (part for project in self.qkv for part in split_heads(project(x), x.shape[-1], self.heads))
        return self.output(merge_heads(self.mechanism(q, k, v, rows)))


class CSPAttention(nn.Module):
    """Half of the channels go through self-attention at half the width, the others through a 1x1 convolution."""

    def __init__(self, architecture: Architecture, masked: bool) -> None:
        super().__init__()
        half = architecture.width // 2
        self.convolution = Pointwise(half, half)
        self.attention = CanonicalAttention(architecture, half, masked)

    def forward(self, x: Tensor, rows: int) -> Tensor:
        bypassing, attending = x.chunk(2, dim=-1)
        return torch.cat([self.convolution(last(bypassing, rows)), self.attention(attending, rows)], dim=-1)


class CrossAttention(nn.Module):
    """From the decoder to the encoder's output: always full, and at the whole width."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        width, self.heads = architecture.width, architecture.heads
        self.q = Pointwise(width, width)
        self.kv = Pointwise(width, 2 * width)
        self.output = Pointwise(width, width)

    def forward(self, x: Tensor, memory: Tensor) -> Tensor:
        (q,) = split_heads(self.q(x), x.shape[-1], self.heads)
        k, v = split_heads(self.kv(memory), x.shape[-1], self.heads)
        return self.output(merge_heads(softmax_attention(q, k, v)))


def self_attention(architecture: Architecture, masked: bool = False) -> nn.Module:
    if architecture.csp:
        return CSPAttention(architecture, masked)
    return CanonicalAttention(architecture, architecture.width, masked)


def split_heads(x: Tensor, width: int, heads: int) -> list[Tensor]:
    """[batch, steps, n * width] to n tensors [batch, heads, steps, depth]."""
    return [part.unflatten(-1, (heads, -1)).transpose(1, 2).contiguous() for part in x.split(width, dim=-1)]


def merge_heads(x: Tensor) -> Tensor:
    return x.transpose(1, 2).flatten(2)


def pick_steps(x: Tensor, steps: Tensor) -> Tensor:
    """Each head's own `steps` [batch, heads, count, 1]. Unlike `gather`, this keeps no copy of `x` for backward."""
    firsts = torch.arange(0, x.shape[:3].numel(), x.shape[2], device=x.device).view(*x.shape[:2], 1, 1)
    return x.flatten(0, 2).index_select(0, (firsts + steps).flatten()).unflatten(0, steps.shape[:3])


def last(x: Tensor, rows: int) -> Tensor:
    """The last steps. Slicing all of them would still cost a copy in backward."""
    return x if rows == x.shape[-2] else x[..., -rows:, :].contiguous()


@lru_cache(maxsize=64)
def inference_sample(steps: int, count: int, device: torch.device) -> Tensor:
    """The same keys in every call, for every window, on every device."""
    return torch.randperm(steps, generator=torch.Generator().manual_seed(0), device="cpu")[:count].to(device)


@lru_cache(maxsize=64)
def logsparse_mask(steps: int, device: torch.device) -> Tensor:
    """[steps, steps]: whether a query (row) may see a key (column)."""
    with torch.inference_mode(False):  # the cached mask may be used for training later
        positions = torch.arange(steps, device="cpu")
        distances = torch.tensor(logsparse_distances(steps), device="cpu")
        return torch.isin(positions[:, None] - positions, distances).to(device)
