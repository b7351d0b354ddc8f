"""The Theta method (Assimakopoulos and Nikolopoulos 2000).

It is computed as smoothing around a drift (Hyndman and Billah 2003), a form that also carries over gaps.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from pydantic import Field

from tccast.core.forecast import Forecast
from tccast.core.history import History
from tccast.core.model import Context, Forecaster
from tccast.core.series import first_values, slopes
from tccast.models.classical.filters import smooth
from tccast.models.classical.panel import THETA_VALUES, SeriesModel, in_chunks
from tccast.models.classical.seasons import seasonal_pattern

GROWTH = 1.05  # the season and the drift are averages, taken anew whenever the history is this much longer
WEIGHTS = np.array([1e-4, 0.003, 0.01, 0.03, 0.1, 0.2, 0.4, 0.7, 1.0])  # to bracket the best one
HALVINGS = 6  # of that bracket


class Theta(SeriesModel):
    remedy = "Choose a shorter season or horizon"
    libraries = ("scipy.linalg",)

    theta: float = Field(2.0, ge=1, le=100, description="The forecast keeps 1 - 1/theta of the linear trend.")
    short_seasons: bool = Field(
        True, description="Also find a season in one to five cycles, which are too few for the usual test."
    )

    def fewest_values(self, positions: int) -> int:
        return THETA_VALUES

    def estimate_seconds(self, history: History, context: Context) -> float:
        return 0.1 + 1e-6 * len(history.targets) * history.steps

    def estimate(self, history: History, context: Context) -> Forecaster:
        return ThetaForecaster(history, context, self.theta, self.short_seasons)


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
