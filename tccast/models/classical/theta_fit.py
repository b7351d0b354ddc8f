"""Theta as smoothing around a drift (Hyndman and Billah 2003), a form that also carries over gaps."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from tccast.core.forecast import Forecast
from tccast.core.history import History
from tccast.core.model import Context, Forecaster
from tccast.core.series import slopes
from tccast.models.classical.panel import in_chunks
from tccast.models.classical.seasons import seasonal_pattern
from tccast.models.classical.smoothing import best_start, best_weights, smooth

GROWTH = 1.05  # the season and the drift are averages, taken anew whenever the history is this much longer


@dataclass(frozen=True, eq=False)
class Pattern:
    """The season and the drift of some series."""

    factors: np.ndarray  # [series, season]
    offsets: np.ndarray  # [series, season]
    drift: np.ndarray  # [series, 1]

    @classmethod
    def of(cls, values: np.ndarray, season: int, theta: float, short_seasons: bool) -> Self:
        factors, offsets = seasonal_pattern(values, season, short_seasons)
        adjusted = cls(factors, offsets, np.zeros((len(values), 1))).removed(values)
        return cls(factors, offsets, (1 - 1 / theta) * slopes(adjusted))

    @property
    def seasonal(self) -> np.ndarray:
        return ((self.factors != 1) | (self.offsets != 0)).any(axis=1)

    def removed(self, values: np.ndarray) -> np.ndarray:
        steps = np.arange(values.shape[1])
        positions = steps % self.factors.shape[1]
        return (values - self.offsets[:, positions]) / self.factors[:, positions] - self.drift * steps

    def restored(self, levels: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """From levels [series, origins] to their forecasts of steps [origins, horizon]."""
        positions = steps % self.factors.shape[1]
        trend = levels[..., None] + self.drift[..., None] * steps
        return trend * self.factors[:, positions] + self.offsets[:, positions]


class ThetaForecaster(Forecaster):
    def __init__(self, history: History, context: Context, theta: float, short_seasons: bool) -> None:
        values = history.values[history.targets]
        self.pattern_of = partial(Pattern.of, season=history.season, theta=theta, short_seasons=short_seasons)
        self.fitted_steps, self.chunks = history.steps, in_chunks(values)
        patterns = [self.pattern_of(values[rows]) for rows in self.chunks]
        pairs = zip(self.chunks, patterns, strict=True)
        self.weights = [best_weights(pattern.removed(values[rows])) for rows, pattern in pairs]
        if history.season > 1 and (plain := sum(int((~pattern.seasonal).sum()) for pattern in patterns)):
            context.note(f"At the first origin it finds no season in {plain} of {len(values)} series.")
        self.latest: dict[int, list[tuple[Pattern, np.ndarray]]] = {}  # kept for the next batch of origins

    def predict(self, history: History, origins: np.ndarray) -> Forecast:
        values, point = history.values[history.targets], np.empty((len(history.targets), len(origins), history.horizon))
        growths = np.floor(np.log(origins / self.fitted_steps) / np.log(GROWTH))
        ends = np.minimum(np.ceil(self.fitted_steps * GROWTH**growths), origins).astype(int)
        for end in np.unique(ends).tolist():
            if end not in self.latest:
                self.latest = {end: list(self._renewed(values[:, :end]))}
            own = origins[ends == end]
            for rows, weights, (pattern, start) in zip(self.chunks, self.weights, self.latest[end], strict=True):
                levels = start + smooth(pattern.removed(values[rows, : own[-1]]) - start, weights)[:, own]
                point[rows, ends == end] = pattern.restored(levels, own[:, None] + np.arange(history.horizon))
        return Forecast(point.swapaxes(0, 1))

    def _renewed(self, values: np.ndarray) -> Iterator[tuple[Pattern, np.ndarray]]:
        """Each chunk's pattern and first levels."""
        for rows, weights in zip(self.chunks, self.weights, strict=True):
            pattern = self.pattern_of(values[rows])
            yield pattern, best_start(pattern.removed(values[rows]), weights)[0]
