"""Repeats GPU work as a CUDA graph: one launch in place of the hundreds that keep a small network waiting."""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

EAGER_CALLS = 2  # libraries set themselves up in these, which cannot be recorded


def replayed(work: Callable[..., Tensor], device: torch.device) -> Callable[..., Tensor]:
    """`work` itself, except on CUDA."""
    return Replay(work, device) if device.type == "cuda" else work


def warmed(work: Callable[[], Tensor], device: torch.device) -> Callable[[], Tensor]:
    """The same, already recorded, for timing."""
    replay = replayed(work, device)
    while isinstance(replay, Replay) and replay.calls <= EAGER_CALLS:
        replay()
    return replay


@cache
def _recording_stream(device: torch.device) -> torch.cuda.Stream:
    """Shared, since cuBLAS keeps 64 MB for good on each stream that it has met."""
    return torch.cuda.Stream(device)


class Replay:
    """Stands in for a function of numbers and of tensors with fixed shapes. Each result is valid until the next call.

    Only the function's kernels are repeated, not its Python, so it must not branch on values or read any back.
    """

    def __init__(self, work: Callable[..., Tensor], device: torch.device) -> None:
        self.work, self.device = work, device
        self.stream, self.graph = _recording_stream(device), torch.cuda.CUDAGraph()
        self.calls = 0
        self.slots: list[Tensor] = []  # the addresses from which the graph reads its arguments

    def __call__(self, *arguments: Tensor | float) -> Tensor:
        self._place(arguments)
        self.calls += 1
        if self.calls <= EAGER_CALLS:
            return self._eagerly()
        if self.calls == EAGER_CALLS + 1:
            with torch.cuda.graph(self.graph, stream=self.stream):
                self.result = self.work(*self.slots)
        self.graph.replay()
        return self.result

    def _place(self, arguments: tuple[Tensor | float, ...]) -> None:
        if not self.calls:
            self.slots = [torch.empty_like(torch.as_tensor(argument), device=self.device) for argument in arguments]
        for slot, argument in zip(self.slots, arguments, strict=True):
            if isinstance(argument, Tensor):
                slot.copy_(argument)
            else:
                slot.fill_(argument)

    def _eagerly(self) -> Tensor:
        """On the stream that will record, since libraries keep a workspace for each."""
        usual = torch.cuda.current_stream(self.device)
        self.stream.wait_stream(usual)
        with torch.cuda.stream(self.stream):
            result = self.work(*self.slots)
        usual.wait_stream(self.stream)
        return result
