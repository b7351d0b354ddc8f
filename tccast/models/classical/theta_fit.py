"""Theta as smoothing around a drift (Hyndman and Billah 2003), a form that also carries over gaps."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tccast.core.forecast import Forecast
from tccast.core.history import History
from tccast.core.model import Forecaster
from tccast.core.series import centred, means_by_position, observed_counts, slopes, spans, varies
from tccast.models.classical.panel import in_chunks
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
            effects = means_by_position(values[rows] / _moving_average(values[rows], season) - 1, season)
            factors[rows] = (1 + effects) / (1 + effects.mean(axis=1, keepdims=True))
        if (rows := seasonal & ~positive).any():
            effects = means_by_position(values[rows] - _moving_average(values[rows], season), season)
            offsets[rows] = effects - effects.mean(axis=1, keepdims=True)
        adjusted = cls(factors, offsets, np.zeros((len(values), 1))).removed(values)
        return cls(factors, offsets, (1 - 1 / theta) * slopes(adjusted))

    def removed(self, values: np.ndarray) -> np.ndarray:
        steps = np.arange(values.shape[1])
        positions = steps % self.factors.shape[1]
        return (values - self.offsets[:, positions]) / self.factors[:, positions] - self.drift * steps

    def restored(self, levels: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """From levels [series, origins] to their forecasts of steps [origins, horizon]."""
        positions = steps % self.factors.shape[1]
        trend = levels[..., None] + self.drift[..., None] * steps
        return trend * self.factors[:, positions] + self.offsets[:, positions]


def is_seasonal(values: np.ndarray, season: int) -> np.ndarray:
    """[series]: whether the autocorrelation one season back stands out from those before it."""
    counts = observed_counts(values)
    possible = (season > 1) & (counts >= 2 * season) & varies(values)
    deviations = centred(values)
    lagged = sliding_window_view(np.pad(deviations, ((0, 0), (0, season))), values.shape[1], axis=1)
    products = np.vecdot(lagged, deviations[:, None])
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
    starts, ends = spans(values)
    inside = (steps >= starts[:, None] + edge) & (steps < ends[:, None] - edge)
    return totals / np.where(inside & (weights > 0), weights, np.nan)


class ThetaForecaster(Forecaster):
    def __init__(self, history: History, theta: float) -> None:
        values = history.values[history.targets]
        self.theta, self.fitted_steps, self.chunks = theta, history.steps, in_chunks(values)
        self.weights = [
            best_weights(Pattern.of(values[rows], history.season, theta).removed(values[rows])) for rows in self.chunks
        ]
        self.latest: dict[int, list[tuple[Pattern, np.ndarray]]] = {}  # kept for the next batch of origins

    def predict(self, history: History, origins: np.ndarray) -> Forecast:
        values, point = history.values[history.targets], np.empty((len(history.targets), len(origins), history.horizon))
        growths = np.floor(np.log(origins / self.fitted_steps) / np.log(GROWTH))
        ends = np.minimum(np.ceil(self.fitted_steps * GROWTH**growths), origins).astype(int)
        for end in np.unique(ends).tolist():
            if end not in self.latest:
                self.latest = {end: list(self._renewed(values[:, :end], history.season))}
            own = origins[ends == end]
            for rows, weights, (pattern, start) in zip(self.chunks, self.weights, self.latest[end], strict=True):
                levels = start + smooth(pattern.removed(values[rows, : own[-1]]) - start, weights)[:, own]
                point[rows, ends == end] = pattern.restored(levels, own[:, None] + np.arange(history.horizon))
        return Forecast(point.swapaxes(0, 1))

    def _renewed(self, values: np.ndarray, season: int) -> Iterator[tuple[Pattern, np.ndarray]]:
        """Each chunk's pattern and first levels."""
        for rows, weights in zip(self.chunks, self.weights, strict=True):
            pattern = Pattern.of(values[rows], season, self.theta)
            yield pattern, best_start(pattern.removed(values[rows]), weights)[0]
