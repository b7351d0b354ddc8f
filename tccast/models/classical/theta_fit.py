"""Theta as smoothing around a drift (Hyndman and Billah 2003), a form that also carries over gaps."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tccast.core.forecast import Forecast
from tccast.core.history import History
from tccast.core.model import Forecaster
from tccast.models.classical.panel import by_position, first_steps, first_values, in_chunks, observed_counts
from tccast.models.classical.smoothing import best_start, best_weights, smooth

SEASON_THRESHOLD = 2.705543  # chi-squared with one degree of freedom, at 90%
GROWTH = 1.05  # the season and the drift are averages, taken anew whenever the history is this much longer


@dataclass(frozen=True, eq=False)
class Pattern:
    """The season and the drift of some series."""

    factors: np.ndarray  # [series, season]
    offsets: np.ndarray  # [series, season]
    drift: np.ndarray  # [series, 1]

    @classmethod
    def of(cls, values: np.ndarray, season: int, theta: float) -> Self:
        factors, offsets = np.ones((len(values), season)), np.zeros((len(values), season))
        seasonal, positive = is_seasonal(values, season), np.fmin.reduce(values, axis=1) > 0
        if (rows := seasonal & positive).any():
            effects = _mean_by_position(values[rows] / _moving_average(values[rows], season) - 1, season)
            factors[rows] = (1 + effects) / (1 + effects.mean(axis=1, keepdims=True))
        if (rows := seasonal & ~positive).any():
            effects = _mean_by_position(values[rows] - _moving_average(values[rows], season), season)
            offsets[rows] = effects - effects.mean(axis=1, keepdims=True)
        adjusted = cls(factors, offsets, np.zeros((len(values), 1))).removed(values)
        return cls(factors, offsets, (1 - 1 / theta) * _slopes(adjusted))

    def removed(self, values: np.ndarray) -> np.ndarray:
        steps = np.arange(values.shape[1])
        positions = steps % self.factors.shape[1]
        return (values - self.offsets[:, positions]) / self.factors[:, positions] - self.drift * steps

    def restored(self, levels: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """From levels [series, origins] to their forecasts of steps [origins, horizon]."""
        positions = steps % self.factors.shape[1]
        return (levels[..., None] + self.drift[..., None] * steps) * self.factors[:, positions] + self.offsets[
            :, positions
        ]


def is_seasonal(values: np.ndarray, season: int) -> np.ndarray:
    """[series]: whether the autocorrelation one season back stands out from those before it."""
    counts = observed_counts(values)
    possible = (season > 1) & (counts >= 2 * season) & (np.fmin.reduce(values, axis=1) < np.fmax.reduce(values, axis=1))
    centred = _centred(values)
    lagged = sliding_window_view(np.pad(centred, ((0, 0), (0, season))), values.shape[1], axis=1)
    products = np.vecdot(lagged, centred[:, None])
    squares = (products[:, 1:] / np.where(possible, products[:, 0], np.inf)[:, None]) ** 2
    return counts * squares[:, -1] / (1 + 2 * squares[:, :-1].sum(axis=1)) > SEASON_THRESHOLD


def _moving_average(values: np.ndarray, season: int) -> np.ndarray:
    """Centred, over the observed values, and NaN where it would reach past either end of a series."""
    kernel = np.ones(season) if season % 2 else np.convolve(np.ones(season), [0.5, 0.5])
    edge, steps = len(kernel) // 2, np.arange(values.shape[1])
    totals, weights = (
        np.convolve(part.ravel(), kernel, "same").reshape(values.shape)
        for part in (np.nan_to_num(values), ~np.isnan(values))
    )
    inside = (steps >= first_steps(values)[:, None] + edge) & (
        steps[::-1] >= first_steps(values[:, ::-1])[:, None] + edge
    )
    return totals / np.where(inside & (weights > 0), weights, np.nan)


def _mean_by_position(values: np.ndarray, season: int) -> np.ndarray:
    cycles = by_position(values, season)
    return np.nansum(cycles, axis=1) / np.maximum(observed_counts(cycles.mT), 1)


def _slopes(values: np.ndarray) -> np.ndarray:
    steps = _centred(np.where(np.isnan(values), np.nan, np.arange(values.shape[1])))
    rises = np.nan_to_num(values - first_values(values))
    return (np.vecdot(steps, rises) / np.maximum(np.vecdot(steps, steps), 0.5))[:, None]


def _centred(values: np.ndarray) -> np.ndarray:
    """With zeros in the gaps."""
    return np.nan_to_num(values - (np.nansum(values, axis=1) / np.maximum(observed_counts(values), 1))[:, None])


@dataclass(frozen=True, eq=False)
class ThetaForecaster(Forecaster):
    theta: float
    fitted_steps: int
    weights: np.ndarray  # [targets, 1]

    @classmethod
    def fit(cls, history: History, theta: float) -> Self:
        values = history.values[history.targets]
        parts = (values[rows] for rows in in_chunks(values))
        weights = [best_weights(Pattern.of(part, history.season, theta).removed(part)) for part in parts]
        return cls(theta, history.steps, np.concatenate(weights))

    def predict(self, history: History, origins: np.ndarray) -> Forecast:
        values, point = history.values[history.targets], np.empty((len(history.targets), len(origins), history.horizon))
        growths = np.floor(np.log(origins / self.fitted_steps) / np.log(GROWTH))
        ends = np.minimum(np.ceil(self.fitted_steps * GROWTH**growths), origins).astype(int)
        for end in np.unique(ends):
            own = origins[ends == end]
            for rows in in_chunks(values):
                pattern = Pattern.of(values[rows, :end], history.season, self.theta)
                plain = pattern.removed(values[rows, : own[-1]])
                start, _ = best_start(plain[:, :end], self.weights[rows])
                levels = start + smooth(plain - start, self.weights[rows])[:, own]
                point[rows, ends == end] = pattern.restored(levels, own[:, None] + np.arange(history.horizon))
        return Forecast(point.swapaxes(0, 1))
