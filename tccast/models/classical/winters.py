"""Holt-Winters over a panel: the choice of form, and forecasts with their variances."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.signal import fftconvolve

from tccast.core.forecast import Forecast
from tccast.core.history import History
from tccast.core.model import Context, Forecaster, Progress
from tccast.models.classical.panel import normal_forecast, observed_counts
from tccast.models.classical.parallel import map_fits, worker_count
from tccast.models.classical.winters_estimation import Additive, estimate_multiplicative
from tccast.models.classical.winters_recursion import SEASON, SHARES, Recursion, weights

BLOCK_ENTRIES = 6_000_000  # errors and their slopes held at once by a worker


@dataclass(frozen=True, eq=False)
class WintersFit:
    """One form of one series."""

    parameters: np.ndarray
    squared_error: float
    count: int

    @property
    def variance(self) -> float:
        return self.squared_error / max(self.count - len(self.parameters) + 1, self.count / 4)


Forms = tuple[WintersFit, WintersFit | None]  # additive, and multiplicative where that is the one to use


def fit_winters(history: History, context: Context, form: str, damped: bool) -> Forecaster:
    values, season = history.values[history.targets], history.season
    scale = np.nanmean(np.abs(values), axis=1, keepdims=True)
    scale[scale == 0] = 1
    seconds = len(values) * (3e-3 + 3e-7 * history.steps * (season + 5))
    count = max(worker_count(seconds), -(-values.size * (season + 7) // BLOCK_ENTRIES))
    blocks = np.array_split(values / scale, min(count, len(values)))
    fits: list[Forms] = []
    for block in map_fits(partial(estimate, season=season, form=form, damped=damped), blocks, seconds):
        fits += block
        context.report(Progress(len(fits) / len(values)))
    context.details["multiplicative_series"] = chosen = sum(fit is not None for _, fit in fits)
    if chosen and form == "auto":
        context.note(f"The season is multiplicative in {chosen} of {len(fits)} series, where that fitted better.")
    if chosen < len(fits) and form == "multiplicative" and season > 1:
        context.note(f"The season is additive in {len(fits) - chosen} series that are not positive throughout.")
    return WintersForecaster(fits, scale, context)


def estimate(values: np.ndarray, season: int, form: str, damped: bool) -> list[Forms]:
    """The two forms have as many parameters, so the smaller error decides between them."""
    counts = observed_counts(values)
    additive = [WintersFit(*Additive(row, season).estimate(damped), n) for row, n in zip(values, counts, strict=True)]
    multiplicative: list[WintersFit | None] = [None] * len(values)
    rows = np.flatnonzero(np.nanmin(values, axis=1) > 0)
    if len(rows) and season > 1 and form != "additive":
        starts = np.array([additive[row].parameters for row in rows])
        for row, parameters, error in zip(rows, *estimate_multiplicative(values[rows], starts, damped), strict=True):
            if form == "multiplicative" or error < additive[row].squared_error - 1e-12:
                multiplicative[row] = WintersFit(parameters, error, counts[row])
    return list(zip(additive, multiplicative, strict=True))


@dataclass(frozen=True, eq=False)
class WintersForecaster(Forecaster):
    fits: list[Forms]
    scale: np.ndarray
    context: Context

    def predict(self, history: History, origins: np.ndarray) -> Forecast:
        values, horizon = history.values[history.targets] / self.scale, history.horizon
        moments = _moments([fit for fit, _ in self.fits], False, values, origins, horizon)
        if chosen := {row: fit for row, (_, fit) in enumerate(self.fits) if fit}:
            rows = list(chosen)
            positive = ~np.maximum.accumulate(values[rows] <= 0, axis=1)
            own = _moments(list(chosen.values()), True, np.where(positive, values[rows], np.nan), origins, horizon)
            moments[:, :, rows] = np.where(positive[:, origins - 1].T[..., None], own, moments[:, :, rows])
            if not positive.all():
                self.context.note("A multiplicative series turns additive from its first value of zero or less.")
        return normal_forecast(self.scale * moments[0], self.scale * np.sqrt(moments[1]), self.context.levels)


def _moments(
    fits: list[WintersFit], multiplicative: bool, values: np.ndarray, origins: np.ndarray, horizon: int
) -> np.ndarray:
    """Means and variances, [2, origins, series, horizon]."""
    parameters = np.array([fit.parameters for fit in fits]).T
    recursion, ahead = Recursion(parameters, multiplicative), np.arange(horizon)
    reach = np.cumsum(parameters[3][:, None] ** (ahead + 1), axis=1)
    places = {int(origin): place for place, origin in enumerate(origins)}
    base, seasons = np.ones((2, len(origins), len(fits), horizon))
    for step, _ in recursion.errors(values):
        if step + 1 in places:
            base[places[step + 1]] = recursion.level[:, None] + reach * recursion.trend[:, None]
            seasons[places[step + 1]] = recursion.seasons[(step + 1 + ahead) % len(recursion.seasons)].T
    latest = np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(values.shape[1])), axis=1)
    unseen = (origins - 1 - latest[:, origins - 1]).T
    growth = _variance_growth(parameters, unseen, horizon, seasons if multiplicative else None)
    return np.array([base * seasons if multiplicative else base + seasons, growth * [[fit.variance] for fit in fits]])


def _variance_growth(
    parameters: np.ndarray, unseen: np.ndarray, horizon: int, factors: np.ndarray | None
) -> np.ndarray:
    """The variance in one-step variances, after `unseen` [origins, series] steps without a value.

    Exact for the additive form. With seasonal `factors` it is the first-order approximation.
    """
    season = len(parameters[SEASON])
    alpha, beta, gamma, phi = (weight[:, None] for weight in weights(parameters[SHARES], season))
    lags = np.arange(horizon + unseen.max())
    through_level = (alpha + beta * (np.cumsum(phi**lags, axis=1) - 1)) * (lags > 0)
    total = 1 + np.cumsum((through_level + gamma * (lags % season == 0) * (lags > 0)) ** 2, axis=1)
    growth = total[np.arange(len(total))[:, None], unseen[..., None] + np.arange(horizon)]
    if factors is not None:  # an error reaches the level divided by its own factor, and returns times a later one
        squares = through_level[None, :, :horizon] ** 2
        growth += factors**2 * fftconvolve(factors**-2, squares, axes=2)[..., :horizon] - np.cumsum(squares, axis=2)
    return np.maximum(growth, 1)
