"""A trained network, as the backtest sees it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from torch import nn

from tccast.core.errors import Unsuitable
from tccast.core.forecast import Forecast
from tccast.core.history import History
from tccast.core.model import Context, Forecaster
from tccast.models.neural.encoding import Encoding
from tccast.models.neural.settings import NetworkSettings
from tccast.models.neural.step import forecast
from tccast.models.neural.windows import DeviceWindows
from tccast.nets.device import is_out_of_memory

Outcome = TypeVar("Outcome")

INFERENCE_BATCHES = 4  # without gradients, this many training batches take no more memory than one with them


def emitted_levels(model: NetworkSettings, context: Context) -> list[float]:
    """The quantile levels that the network emits. The one at 0.5 is the point forecast."""
    return sorted({*context.levels, 0.5}) if model.loss == "quantile" else [0.5]


def within_memory(work: Callable[[int], Outcome], batch: int, what: str, context: Context) -> Outcome:
    """`work(batch)`, tried again with half the batch for as long as the device runs out of memory."""
    for size in (batch >> halvings for halvings in range(batch.bit_length())):
        try:
            outcome = work(size)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            continue
        if size < batch:
            context.note(f"The device ran out of memory, so {what} took batches of {size} windows, not {batch}.")
        return outcome
    raise Unsuitable("One window does not fit in the device's memory. Shorten the lookback, or narrow the network.")


@dataclass(frozen=True)
class NetworkForecaster(Forecaster):
    model: NetworkSettings
    network: nn.Module
    encoding: Encoding
    device: torch.device
    batch: int
    context: Context

    def predict(self, history: History, origins: np.ndarray) -> Forecast:
        encoding, targets = self.encoding, history.targets
        windows = DeviceWindows(encoding, history, self.context.lookback, self.model.normalise, self.device)
        groups = np.zeros(1, int) if encoding.joint else targets
        pairs = windows.place(np.column_stack([np.tile(groups, len(origins)), origins.repeat(len(groups))]))
        scores = within_memory(
            lambda size: self._z_scores(windows, pairs, size),
            INFERENCE_BATCHES * self.batch,
            "forecasting",
            self.context,
        )
        scores = scores.swapaxes(1, 2).reshape(len(origins), -1, history.horizon, scores.shape[3])[:, : len(targets)]
        rows = np.arange(len(targets)) if encoding.joint else targets
        values = np.sort(scores, axis=3) * encoding.scale[rows, None] + encoding.location[rows, None]
        if self.model.loss != "quantile":
            return Forecast(values[..., 0])
        levels = emitted_levels(self.model, self.context)
        return Forecast(values[..., levels.index(0.5)], values[..., np.searchsorted(levels, self.context.levels)])

    @torch.no_grad()
    def _z_scores(self, windows: DeviceWindows, pairs: torch.Tensor, size: int) -> np.ndarray:
        """Always in float32: bfloat16's rounding would show which other windows shared the batch."""
        self.network.eval()
        return torch.cat([forecast(self.network, windows.gather(part, 0)) for part in pairs.split(size)]).cpu().numpy()
