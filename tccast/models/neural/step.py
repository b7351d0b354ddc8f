"""One step of training: what the trainer repeats, and what the profiler measures."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from tccast.models.neural.settings import NetworkSettings, Objective
from tccast.nets.device import autocast
from tccast.nets.inputs import Inputs, Shape


class Batch(NamedTuple):
    inputs: Inputs
    centre: Tensor  # [batch, 1, outputs]; with `scale`, it undoes the window normalisation
    scale: Tensor
    truth: Tensor  # [batch, horizon, outputs], z-scores
    observed: Tensor  # the same shape: 1 where `truth` is a real value that may be learnt from, else 0


def forecast(network: nn.Module, batch: Batch, precision: torch.dtype = torch.float32) -> Tensor:
    """z-scores [batch, horizon, outputs, the objective's values]."""
    with autocast(batch.truth.device, precision):
        emitted = network(batch.inputs)
    emitted = emitted.float().unflatten(2, (batch.truth.shape[2], -1))
    return torch.addcmul(batch.centre[..., None], emitted, batch.scale[..., None])


class TrainingStep:
    """Calling it updates the network from one batch, and returns the loss without waiting for the device."""

    def __init__(
        self, model: NetworkSettings, network: nn.Module, precision: torch.dtype, objective: Objective | None = None
    ) -> None:
        self.model, self.network, self.precision = model, network, precision
        self.weights = list(network.parameters())
        device = self.weights[0].device
        self.objective = objective or model.objective()
        self.levels = torch.tensor(self.objective.levels, device=device)
        self.moments = [
            (torch.zeros_like(w), torch.zeros_like(w), torch.zeros((), device=device)) for w in self.weights
        ]

    def __call__(self, batch: Batch, learning_rate: float | Tensor) -> Tensor:
        loss = self.summed_loss(batch) / batch.observed.sum().clamp(min=1)
        loss.backward()
        self._update(learning_rate)
        return loss.detach()

    def summed_loss(self, batch: Batch) -> Tensor:
        error = batch.truth[..., None] - forecast(self.network, batch, self.precision)
        losses = []
        if self.objective.levels:
            missed = error[..., : len(self.levels)]
            # Doubled, so that at the median it is the absolute error.
            losses.append(2 * torch.maximum(self.levels * missed, (self.levels - 1) * missed).mean(dim=3))
        if self.objective.mean:
            losses.append(error[..., -1].square())
        return (sum(losses[1:], losses[0]) * batch.observed).sum()

    @torch.no_grad()
    def _update(self, learning_rate: float | Tensor) -> None:
        """Fused Adam, as a function: the optimiser classes import torch._dynamo, which takes a second."""
        if self.model.clip is not None:
            nn.utils.clip_grad_norm_(self.weights, self.model.clip)
        used = [
            (w, w.grad, *moments) for w, moments in zip(self.weights, self.moments, strict=True) if w.grad is not None
        ]
        weights, gradients, means, squares, counts = map(list, zip(*used, strict=True))
        adam(
            weights,
            gradients,
            means,
            squares,
            [],
            counts,
            fused=True,
            decoupled_weight_decay=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=learning_rate,
            weight_decay=self.model.weight_decay,
            eps=1e-8,
            maximize=False,
        )
        for weight in weights:
            weight.grad = None


def synthetic_batch(shape: Shape, size: int, device: torch.device) -> Batch:
    """Random windows, for measuring a step without data."""

    def noise(*dimensions: int) -> Tensor:
        return torch.randn(size, *dimensions, device=device)

    span = shape.lookback + shape.horizon
    inputs = Inputs(
        values=noise(shape.lookback, shape.channels),
        calendar=noise(span, len(shape.calendar)),
        known=noise(span, len(shape.known)),
        past=noise(shape.lookback, len(shape.past)),
        static=noise(len(shape.static)),
        series=torch.arange(size, device=device) % shape.series,
    )
    truth = noise(shape.horizon, shape.outputs)
    return Batch(inputs, torch.zeros_like(truth[:, :1]), torch.ones_like(truth[:, :1]), truth, torch.ones_like(truth))
