"""Times and weighs one preset at one input length, through the step that really trains it."""

import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, cast

import torch
from torch import Tensor, nn

from tccast.core.errors import InputError
from tccast.core.processes import usable_cores
from tccast.models.catalogue import find
from tccast.models.neural.step import Batch, TrainingStep, synthetic_batch
from tccast.models.tcct import Tcct
from tccast.nets.device import (
    MissingDevice,
    autocast,
    choose_device,
    choose_precision,
    device_name,
    is_out_of_memory,
    precision_name,
    spare_a_core,
)
from tccast.nets.inputs import Inputs, Shape
from tccast.nets.layers import MOST_UNFUSED
from tccast.nets.replay import warmed
from tccast.nets.tcct.architecture import Architecture, probsparse_count
from tccast.nets.tcct.attention import self_attention
from tccast.nets.tcct.geometry import stages
from tccast.nets.tcct.inspection import kernels_behind
from tccast.profiling.flops import FlopCounter
from tccast.profiling.memory import added_peak, spare_bytes
from tccast.profiling.points import Point, Probe, check_preset

CHANNELS = 7  # as in ETT, on which the paper measures
CALENDAR = ("calendar",) * 4
REPEATS = {3: math.inf, 5: 0.5, 25: 0.1}  # up to this many, while they have taken less than these seconds in all
SPARE_SHARE = 0.7  # of free memory, the most that a probe may be expected to take


class Block(nn.Module):
    """One encoder self-attention block, dressed as a network so that the trainer's step can drive it."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.attention = self_attention(architecture)

    def forward(self, inputs: Inputs) -> Tensor:
        # Inside a network, the block also passes gradients to its input.
        x = inputs.values.detach().requires_grad_(self.training)
        return self.attention(x, x.shape[1]).mean(dim=2, keepdim=True)


@dataclass(frozen=True)
class Bench:
    probe: Probe
    model: Tcct
    device: torch.device
    precision: torch.dtype

    @property
    def architecture(self) -> Architecture:
        return self.model.architecture(self.probe.length, self.probe.horizon, CHANNELS, CHANNELS, len(CALENDAR))

    @property
    def shape(self) -> Shape:
        if self.probe.subject == "attention":
            return Shape(self.probe.length, horizon=self.probe.length, channels=self.model.width)
        return Shape(self.probe.length, self.probe.horizon, CHANNELS, CHANNELS, calendar=CALENDAR)

    def build(self, shape: Shape) -> nn.Module:
        return Block(self.architecture) if self.probe.subject == "attention" else self.model.build(shape)

    def parameters(self) -> int:
        """They do not depend on the length, so a network that would not fit is never built to count them."""
        network = self.build(replace(self.shape, lookback=1, horizon=1))
        return sum(weights.numel() for weights in network.parameters())

    def expected_bytes(self) -> int:
        """More than a training step takes, in float32: weights with Adam's state, then what each block keeps."""
        architecture = self.architecture
        blocks = [stage.steps for stage in stages(architecture) if ".blocks." in stage.name]
        blocks += [architecture.start_token + architecture.horizon] * architecture.decoder_blocks
        values, unfused = 0, MOST_UNFUSED[self.precision]
        for steps in [self.probe.length] if self.probe.subject == "attention" else blocks:
            # MPS has no fused backward pass, so there full attention keeps its whole square.
            square = self.device.type == "mps" and architecture.attention != "probsparse"
            scores = steps if square else max(min(steps, unfused), probsparse_count(steps, architecture.factor))
            values += steps * (32 * architecture.width + 4 * architecture.heads * scores)
        return 4 * (5 * self.parameters() + self.probe.batch * values)

    def figures(self) -> dict[str, Any]:
        network = self.build(self.shape).to(self.device)
        batch = synthetic_batch(self.shape, self.probe.batch, self.device)
        step = TrainingStep(self.model, network, self.precision)
        with FlopCounter() as counter:
            kernel = kernels_behind(self._forward(network, batch))

        def learn() -> Tensor:
            return step(batch, self.model.learning_rate)

        def infer() -> Tensor:
            return self._forward(network, batch)

        # The counted and the weighed pass are also the warm-up.
        if self.device.type == "cuda":
            learn()  # or the first point would be charged for cuBLAS's workspace
        added = added_peak(learn, self.device)
        step_ms, step_spread_ms = self._time(learn)
        network.eval()
        with torch.no_grad():
            infer()
            inference_ms, inference_spread_ms = self._time(infer)
        held = [*network.parameters(), *network.buffers(), *sum(step.moments, ()), *batch.inputs, *batch[1:]]
        return {
            "step_ms": step_ms,
            "step_spread_ms": step_spread_ms,
            "inference_ms": inference_ms,
            "inference_spread_ms": inference_spread_ms,
            "peak_mb": None if added is None else (added + sum(tensor.nbytes for tensor in held)) / 2**20,
            "gflop": counter.flops / 1e9,
            "kernel": kernel,
        }

    def _forward(self, network: nn.Module, batch: Batch) -> Tensor:
        with autocast(self.device, self.precision):
            return network(batch.inputs)

    def _time(self, work: Callable[[], Tensor]) -> tuple[float, float]:
        """The median of the repeats, and the distance between their quartiles, in milliseconds."""
        work = warmed(work, self.device)
        synchronise = torch.get_device_module(self.device).synchronize
        seconds: list[float] = []
        while any(len(seconds) < count and sum(seconds) < limit for count, limit in REPEATS.items()):
            synchronise()
            started = time.perf_counter()
            work()
            synchronise()
            seconds.append(time.perf_counter() - started)
        lower, median, upper = statistics.quantiles(seconds, method="inclusive")
        return 1000 * median, 1000 * (upper - lower)


def measure(probe: Probe) -> Point:
    bench = bench_for(probe)
    spare_a_core(bench.model.width, usable_cores())
    known: dict[str, Any] = {
        **probe.model_dump(include={"model", "subject", "length", "batch"}),
        "parameters": bench.parameters(),
        "width": bench.model.width,
        "precision": precision_name(bench.precision),
        "device": device_name(bench.device),
    }
    # CUDA refuses an allocation cleanly. Main memory does not: the system swaps, or kills something.
    if bench.device.type != "cuda" and bench.expected_bytes() > SPARE_SHARE * spare_bytes():
        return Point(**known, status="out_of_memory")
    try:
        with torch.cuda.device(bench.device if bench.device.type == "cuda" else -1):
            return Point(**known, **bench.figures())
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        return Point(**known, status="out_of_memory")


def bench_for(probe: Probe) -> Bench:
    check_preset(probe.model)
    model = cast(Tcct, find(probe.model).configure(probe.effort))
    try:
        device = choose_device(probe.device)
    except MissingDevice as error:
        raise InputError(str(error)) from None
    return Bench(probe, model, device, choose_precision(probe.precision, device, model.width, model.bfloat16_width))
