"""The two forecasts that every other model has to beat."""

from dataclasses import dataclass

import numpy as np

from tccast.core.forecast import Forecast
from tccast.core.history import History, fill_gaps, windows
from tccast.core.model import Context, Forecaster, Model


@dataclass(frozen=True)
class Repeater(Forecaster):
    """Repeats the last `period` values."""

    period: int

    def predict(self, history: History, origins: np.ndarray) -> Forecast:
        values = fill_gaps(history.values[history.targets], self.period)
        last_period = windows(values, origins - self.period, self.period)
        return Forecast(last_period[..., np.arange(history.horizon) % self.period])


class Naive(Model):
    def fit(self, history: History, context: Context) -> Forecaster:
        return Repeater(1)


class SeasonalNaive(Model):
    def fit(self, history: History, context: Context) -> Forecaster:
        return Repeater(history.season)
