"""Simple exponential smoothing of many series at once, and Croston's method, which is built on it."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas

from tccast.core.forecast import Forecast
from tccast.core.history import History
from tccast.core.model import Forecaster
from tccast.core.series import first_values
from tccast.models.classical.panel import in_chunks

WEIGHTS = np.array([1e-4, 0.003, 0.01, 0.03, 0.1, 0.2, 0.4, 0.7, 1.0])  # to bracket the best one
HALVINGS = 6  # of that bracket


def smooth(values: np.ndarray, weights: np.ndarray | float) -> np.ndarray:
    """[series, steps + 1]: the level before each step and after the last, from zero. A gap leaves it as it is.

    The series are laid end to end, so that the recursion is one bidiagonal solve.
    """
    gains = ~np.isnan(values) * weights
    band, sides = np.zeros((len(values), values.shape[1] + 1, 2)), np.zeros((len(values), values.shape[1] + 1))
    band[:, :-1, 1] = gains - 1
    np.multiply(gains, values, out=sides[:, 1:], where=gains > 0)
    return blas.dtbsv(1, band.reshape(-1, 2).T, sides.ravel(), lower=1, diag=1, overwrite_x=1).reshape(sides.shape)


def best_start(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first level with the least squared one-step error, and that error, each [series, 1]."""
    observed, first = ~np.isnan(values), first_values(values)
    shifted = values - first
    errors = np.where(observed, shifted - smooth(shifted, weights)[:, :-1], 0)
    # What is left of the first level at each step. The floor keeps clear of subnormal numbers, which are slow.
    echoes = observed * np.exp(np.maximum((observed.cumsum(axis=1) - observed) * np.log1p(1e-12 - weights), -50))
    cross, energy = np.vecdot(errors, echoes)[:, None], np.maximum(np.vecdot(echoes, echoes), 1)[:, None]
    return first + cross / energy, np.vecdot(errors, errors)[:, None] - cross**2 / energy


def best_weights(values: np.ndarray) -> np.ndarray:
    """[series, 1]: the weights with the least squared one-step error."""

    def losses(places: np.ndarray) -> np.ndarray:
        return np.hstack([best_start(values, weights[:, None])[1] for weights in _on_scale(places).T])

    found = losses(np.tile(np.arange(len(WEIGHTS)), (len(values), 1)))
    places, least = found.argmin(axis=1, keepdims=True), found.min(axis=1, keepdims=True)
    for halving in range(1, HALVINGS + 1):
        trials = places + np.array([0, -1, 1]) / 2**halving
        found = np.hstack([least, losses(trials[:, 1:])])
        places, least = np.take_along_axis(trials, found.argmin(axis=1, keepdims=True), 1), found.min(1, keepdims=True)
    return _on_scale(places)


def _on_scale(places: np.ndarray) -> np.ndarray:
    return np.interp(places, np.arange(len(WEIGHTS)), WEIGHTS)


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
