"""Looking inside a network: its attention maps, and the kernels that its attention ran on."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from tccast.nets.inputs import Inputs
from tccast.nets.tcct.attention import CanonicalAttention
from tccast.nets.tcct.network import TcctNetwork

# By the start of the name of the node that each leaves in the autograd graph.
KERNELS = {
    "ScaledDotProductFlash": "flash",
    "ScaledDotProductEfficient": "memory-efficient",
    "ScaledDotProductCudnn": "cuDNN",
    "ScaledDotProductFused": "fused",
    "SafeSoftmax": "math",
    "Softmax": "unfused",
}


def kernels_behind(output: Tensor) -> str:
    """The attention kernels that computed `output`, which must carry gradients: 'flash + unfused'."""
    names = {name for node in _graph(output) for start, name in KERNELS.items() if node.name().startswith(start)}
    return " + ".join(sorted(names))


@torch.no_grad()
def attention_maps(network: TcctNetwork, inputs: Inputs, size: int) -> list[Tensor]:
    """[batch, heads, queries, keys] for each block of the main encoder. Each row sums to 1.

    A map longer than `size` is shrunk to it, by adding up neighbouring keys and averaging neighbouring queries.
    """
    maps = []

    def record(mechanism: nn.Module, arguments: tuple[Any, ...]) -> None:
        q, k, _, steps = arguments
        cells = min(size, steps)
        # With one-hot values, attention returns its own weights, whichever fast path it takes.
        members = functional.one_hot(torch.arange(steps, device=q.device) * cells // steps, cells).to(q.dtype)
        weights = mechanism.forward(q, k, members.expand(*q.shape[:2], -1, -1), steps)
        maps.append((members / members.sum(dim=0)).T @ weights)

    blocks = [module for module in network.encoder.stacks[0].modules() if isinstance(module, CanonicalAttention)]
    hooks = [block.mechanism.register_forward_pre_hook(record) for block in blocks]
    try:
        network(inputs)
    finally:
        for hook in hooks:
            hook.remove()
    return maps


def _graph(output: Tensor) -> Iterator[Any]:
    seen, waiting = set(), [output.grad_fn]
    while waiting:
        node = waiting.pop()
        if node is not None and node not in seen:
            seen.add(node)
            waiting += [source for source, _ in node.next_functions]
            yield node
