"""Croston's method for intermittent demand."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from tccast.core.forecast import Forecast
from tccast.core.history import History
from tccast.core.model import Context, Forecaster, Model
from tccast.core.series import first_values
from tccast.models.classical.filters import smooth
from tccast.models.classical.panel import in_chunks


class Croston(Model):
    libraries = ("scipy.linalg",)

    variant: Literal["classic", "sba", "tsb"] = Field(
        "classic", description="classic: size over interval. sba: less its bias. tsb: fades when demand stops."
    )
    smoothing: float = Field(0.1, gt=0, le=1, description="The weight of the newest size and interval.")

    def fit(self, history: History, context: Context) -> Forecaster:
        return CrostonForecaster(self.smoothing, self.variant)


@dataclass(frozen=True)
class CrostonForecaster(Forecaster):
    weight: float
    variant: str

    def predict(self, history: History, origins: np.ndarray) -> Forecast:
        values = history.values[history.targets]
        rates = np.concatenate([self._rates(values[rows], origins) for rows in in_chunks(values)])
        return Forecast(np.repeat(rates.T[..., None], history.horizon, axis=2))

    def _rates(self, values: np.ndarray, origins: np.ndarray) -> np.ndarray:
        def levels(series: np.ndarray, where: np.ndarray) -> np.ndarray:
            """From the first value on, and zero before it."""
            series = np.where(where, series, np.nan)
            first = first_values(series)
            return (first + smooth(series - first, self.weight)[:, origins]) * (where.cumsum(1)[:, origins - 1] > 0)

        observed = ~np.isnan(values)
        demand = observed & (values != 0)
        size = levels(values, demand)
        if self.variant == "tsb":
            return size * levels(demand, observed)
        clock = observed.cumsum(axis=1)  # a gap is not a step without demand
        intervals = np.diff(np.maximum.accumulate(clock * demand, axis=1), prepend=0)
        rate = size / np.maximum(levels(intervals, demand), 1)
        return rate * (1 - self.weight / 2) if self.variant == "sba" else rate
