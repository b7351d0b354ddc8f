"""A trained network, as the backtest sees it: first without the validation block, then extended over it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
import torch
from torch import nn

from tccast.core.errors import Unsuitable
from tccast.core.forecast import Forecast
from tccast.core.history import History
from tccast.core.model import Context, Forecaster, Progress
from tccast.core.processes import usable_cores
from tccast.models.neural.bias import shortfalls
from tccast.models.neural.budget import EXTENSION_SHARE, Budget, extension_steps
from tccast.models.neural.encoding import Encoding
from tccast.models.neural.settings import NetworkSettings, Objective
from tccast.models.neural.step import forecast
from tccast.models.neural.trainer import INFERENCE_BATCHES, Training
from tccast.models.neural.windows import DeviceWindows
from tccast.nets.device import MissingDevice, choose_device, is_out_of_memory, spare_a_core

Result = TypeVar("Result")

FIRST_SHARE = 1 / (1 + EXTENSION_SHARE)  # of the progress bar, where an extension follows
NEW_WEIGHT = 3  # an extension draws a window that reaches into the validation block this many times as often


def train(model: NetworkSettings, history: History, context: Context) -> "NetworkForecaster":
    """Learn from the steps before the validation block, and keep the weights that do best on it."""
    try:
        device = choose_device(context.device)
    except MissingDevice as error:
        raise Unsuitable(str(error)) from None
    spare_a_core(model.width, usable_cores())
    encoding = Encoding(model, history, context.validation_start)
    windows = DeviceWindows(encoding, history, context.lookback, model.normalise, device)
    pairs = windows.pairs(1, context.validation_start)
    if not len(pairs):
        raise Unsuitable(
            "The gaps leave no window with real values on both sides of its origin. Lengthen the lookback."
        )
    share = FIRST_SHARE if context.extends else 1.0
    terms = replace(context, report=lambda done: context.report(replace(done, fraction=share * done.fraction)))
    training = _trained(model, windows, pairs, history.steps, terms)
    training.record()
    fitted = NetworkForecaster(model, training.network, encoding, device, training.budget, training.steps, context)
    return fitted.debiased(history.cut(context.validation_start))


def _trained(
    model: NetworkSettings,
    windows: DeviceWindows,
    pairs: np.ndarray,
    end: int,
    context: Context,
    start: nn.Module | None = None,
) -> Training:
    """A new network after training, from random weights or from a copy of those of `start`."""

    def attempt(batch: int) -> Training:
        with torch.random.fork_rng(devices=[windows.device] if windows.device.type == "cuda" else []):
            torch.manual_seed(context.seed)
            training = Training(model, windows, pairs, Budget(model, len(pairs), batch), end, context)
            if start is not None:
                training.network.load_state_dict(start.state_dict())
            training.run()
        return training

    return within_memory(attempt, min(model.batch, len(pairs)), "training", context)


def within_memory(work: Callable[[int], Result], batch: int, what: str, context: Context) -> Result:
    """`work(batch)`, tried again with half the batch for as long as the device runs out of memory."""
    for size in (batch >> halvings for halvings in range(batch.bit_length())):
        try:
            result = work(size)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            continue
        if size < batch:
            context.note(f"The device ran out of memory, so {what} took batches of {size} windows, not {batch}.")
        return result
    raise Unsuitable("One window does not fit in the device's memory. Shorten the lookback, or narrow the network.")


@dataclass(frozen=True)
class NetworkForecaster(Forecaster):
    model: NetworkSettings
    network: nn.Module
    encoding: Encoding
    device: torch.device
    budget: Budget
    steps: int  # that training took of it
    context: Context
    shortfall: np.ndarray | float = 0.0  # see `debiased`

    @property
    def objective(self) -> Objective:
        return self.model.objective(self.context.aim, self.context.levels)

    def debiased(self, learnt: History) -> Self:
        """If the aim is the mean, scaled so that each series' forecasts of what it has learnt add up."""
        plain = replace(self, shortfall=0.0)
        if not self.model.debiases(self.context.aim):
            return plain
        return replace(self, shortfall=shortfalls(plain, learnt, self.context.lookback))

    def extend(self, history: History) -> Self:
        """Train a copy further, on all the windows. Nothing is left to validate on, so the last weights are kept."""
        encoding = self.encoding.extended(history)
        windows = DeviceWindows(encoding, history, self.context.lookback, self.model.normalise, self.device)
        pairs = windows.pairs(1, history.steps)
        # A recipe by epochs sets only a far limit, and relies on stopping early.
        steps = self.steps if self.model.steps is None else self.budget.steps
        if encoding.same_columns(self.encoding):
            start, steps = self.network, extension_steps(steps)
            new = pairs[:, 1] + history.horizon > self.context.validation_start
            pairs = pairs.repeat(np.where(new, NEW_WEIGHT, 1), axis=0)
        else:
            start = None
            self.context.note("The validation block brings a new input, so the network was trained again in full.")
        changes = {"steps": steps, "growth": 1, "batch": self.budget.batch, "schedule": "cosine"}
        model = self.model.model_copy(update=changes)
        terms = replace(self.context, validation_start=history.steps, report=self._report_extension)
        training = _trained(model, windows, pairs, history.steps, terms, start)
        self.context.details["extension_steps"] = training.steps
        return replace(self, network=training.network, encoding=encoding).debiased(history)

    def _report_extension(self, done: Progress) -> None:
        """The bar and the loss curve go on from where the first training left them."""
        step = None if done.step is None else self.steps + done.step
        self.context.report(replace(done, fraction=FIRST_SHARE + (1 - FIRST_SHARE) * done.fraction, step=step))

    def predict(self, history: History, origins: np.ndarray) -> Forecast:
        encoding, targets = self.encoding, history.targets
        windows = DeviceWindows(encoding, history, self.context.lookback, self.model.normalise, self.device)
        groups = np.zeros(1, int) if encoding.joint else targets
        pairs = windows.place(np.column_stack([np.tile(groups, len(origins)), origins.repeat(len(groups))]))
        scores = within_memory(
            lambda size: self._z_scores(windows, pairs, size),
            INFERENCE_BATCHES * self.budget.batch,
            "forecasting",
            self.context,
        )
        scores = scores.swapaxes(1, 2).reshape(len(origins), -1, history.horizon, scores.shape[3])[:, : len(targets)]
        rows = np.arange(len(targets)) if encoding.joint else targets
        values = scores * encoding.scale[rows, None] + encoding.location[rows, None]
        levels = self.objective.levels
        quantiles = np.sort(values[..., : len(levels)], axis=3)
        point = values[..., -1] if self.objective.mean else quantiles[..., levels.index(0.5)]
        point = point + self.shortfall * np.abs(point)
        if self.model.loss != "quantile":
            return Forecast(point)
        return Forecast(point, quantiles[..., np.searchsorted(levels, self.context.levels)])

    @torch.no_grad()
    def _z_scores(self, windows: DeviceWindows, pairs: torch.Tensor, size: int) -> np.ndarray:
        """Always in float32: bfloat16's rounding would show which other windows shared the batch."""
        self.network.eval()
        return torch.cat([forecast(self.network, windows.gather(part, 0)) for part in pairs.split(size)]).cpu().numpy()
