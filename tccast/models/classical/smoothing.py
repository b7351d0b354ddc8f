"""Simple exponential smoothing, and the two methods that are built on it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize_scalar

from tccast.core.forecast import Forecast
from tccast.core.history import History
from tccast.core.model import Forecaster
from tccast.models.classical.filters import divide
from tccast.models.classical.panel import by_position, observed_counts

SEASON_THRESHOLD = 2.705543  # chi-squared with one degree of freedom, at 90%
WEIGHTS = np.array([1e-4, 0.003, 0.01, 0.03, 0.1, 0.2, 0.4, 0.7, 1.0])  # to bracket the best one


def smooth(values: np.ndarray, weight: float) -> np.ndarray:
    """The level after each value, starting from the first."""
    return weight * divide(values - values[0], np.array([1, weight - 1])) + values[0]


def levels_at(values: np.ndarray, weight: float, origins: np.ndarray) -> np.ndarray:
    """One series' level at each origin. Gaps leave it as it is; before any value it is zero."""
    steps = np.flatnonzero(~np.isnan(values))
    if not len(steps):
        return np.zeros(len(origins))
    return np.append(0, smooth(values[steps], weight))[np.searchsorted(steps, origins)]


def best_weight(values: np.ndarray) -> float:
    """The weight with the least squared one-step error."""

    def loss(weight: float) -> float:
        errors = divide(changes, np.array([1, weight - 1]))
        return float(errors @ errors)

    changes = np.diff(values, prepend=values[0])
    best = int(np.argmin([loss(weight) for weight in WEIGHTS]))
    bounds = WEIGHTS[max(best - 1, 0)], WEIGHTS[min(best + 1, len(WEIGHTS) - 1)]
    return float(minimize_scalar(loss, bounds=bounds, method="bounded", options={"xatol": 1e-4}).x)


@dataclass(frozen=True)
class CrostonForecaster(Forecaster):
    weight: float
    variant: str

    def predict(self, history: History, origins: np.ndarray) -> Forecast:
        rates = np.array([self._rates(values, origins) for values in history.values[history.targets]])
        return Forecast(np.repeat(rates.T[..., None], history.horizon, axis=2))

    def _rates(self, values: np.ndarray, origins: np.ndarray) -> np.ndarray:
        observed = ~np.isnan(values)
        demand = observed & (values != 0)
        size = levels_at(np.where(demand, values, np.nan), self.weight, origins)
        if self.variant == "tsb":
            return size * levels_at(np.where(observed, demand, np.nan), self.weight, origins)
        intervals = np.full(len(values), np.nan)
        intervals[demand] = np.diff(np.cumsum(observed)[demand], prepend=0)  # a gap is not a step without demand
        rate = size / np.maximum(levels_at(intervals, self.weight, origins), 1)
        return rate * (1 - self.weight / 2) if self.variant == "sba" else rate


def is_seasonal(values: np.ndarray, season: int) -> bool:
    """Whether the autocorrelation one season back stands out from those before it."""
    count = observed_counts(values)
    if season == 1 or count < 2 * season or np.nanmin(values) == np.nanmax(values):
        return False
    centred = np.nan_to_num(values - np.nanmean(values))
    products = np.correlate(np.pad(centred, (0, season)), centred, "valid")
    correlations = products[1:] / products[0]
    return bool(count * correlations[-1] ** 2 / (1 + 2 * np.sum(correlations[:-1] ** 2)) > SEASON_THRESHOLD)


def seasonal_indices(values: np.ndarray, season: int, multiplicative: bool) -> np.ndarray:
    """[season], by classical decomposition around a centred moving average."""
    kernel = np.ones(season) if season % 2 else np.convolve(np.ones(season), [0.5, 0.5])
    observed, edge = ~np.isnan(values), len(kernel) // 2
    totals, weights = (np.convolve(x, kernel, "same") for x in (np.nan_to_num(values), observed * 1.0))
    trend = totals / np.where(weights > 0, weights, np.nan)
    seen = np.flatnonzero(observed)
    trend[: seen[0] + edge] = trend[seen[-1] + 1 - edge :] = np.nan
    cycles = by_position((values / trend - 1 if multiplicative else values - trend)[None], season)[0]
    effects = np.nansum(cycles, axis=0) / np.maximum(observed_counts(cycles.T), 1)
    return (1 + effects) / (1 + effects.mean()) if multiplicative else effects - effects.mean()


@dataclass(frozen=True, eq=False)
class ThetaFit:
    """One series. Theta is smoothing around a drift (Hyndman and Billah 2003), a form that also carries over gaps."""

    factors: np.ndarray  # [season]
    offsets: np.ndarray  # [season]
    drift: float
    weight: float

    @classmethod
    def of(cls, values: np.ndarray, season: int, theta: float) -> Self:
        factors, offsets = np.ones(season), np.zeros(season)
        if is_seasonal(values, season):
            if np.nanmin(values) > 0:
                factors = seasonal_indices(values, season, multiplicative=True)
            else:
                offsets = seasonal_indices(values, season, multiplicative=False)
        steps = np.flatnonzero(~np.isnan(values))
        adjusted = (values[steps] - offsets[steps % season]) / factors[steps % season]
        centred = steps - steps.mean()
        slope = centred @ (adjusted - adjusted[0]) / (centred @ centred)
        return cls(factors, offsets, (1 - 1 / theta) * slope, best_weight(adjusted))

    def forecast(self, values: np.ndarray, origins: np.ndarray, horizon: int) -> np.ndarray:
        steps = np.arange(len(values) + horizon)
        factors = self.factors[steps % len(self.factors)]
        shape = self.drift * steps * factors + self.offsets[steps % len(self.offsets)]
        levels = levels_at((values - shape[:-horizon]) / factors[:-horizon], self.weight, origins)
        ahead = origins[:, None] + np.arange(horizon)
        return levels[:, None] * factors[ahead] + shape[ahead]


@dataclass(frozen=True)
class ThetaForecaster(Forecaster):
    fits: list[ThetaFit]

    def predict(self, history: History, origins: np.ndarray) -> Forecast:
        pairs = zip(self.fits, history.values[history.targets], strict=True)
        return Forecast(np.stack([fit.forecast(values, origins, history.horizon) for fit, values in pairs], axis=1))
