"""What the models that fit each series alone have in common: closed days, short series and normal quantiles."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from tccast.core.forecast import Forecast
from tccast.core.history import History, carry_forward, windows
from tccast.core.model import Context, Forecaster
from tccast.core.series import by_position, first_steps, first_values, observed_counts, slices
from tccast.models.baselines import Repeater

CLOSED_SHARE = 0.9  # of a day's values are zero, where it counts as closed
CLOSED_EVIDENCE = 3  # zeros
CHUNK_VALUES = 30_000


def too_short(history: History, fewest: int, remedy: str) -> str | None:
    """The objection when no series has `fewest` values."""
    most = int(observed_counts(history.values[history.targets]).max())
    if most >= fewest:
        return None
    return f"It needs {fewest} values to learn from, and the longest series has {most}. {remedy}"


def in_chunks(values: np.ndarray) -> list[slice]:
    """The rows, so few at a time that they stay in the processor's cache."""
    return slices(len(values), CHUNK_VALUES // values.shape[1])


def rows_by_start(starts: np.ndarray) -> dict[int, np.ndarray]:
    return {int(step): np.flatnonzero(starts == step) for step in np.unique(starts)}


def observed_span(values: np.ndarray) -> slice:
    """From the first value of one series to its last."""
    return slice(int(first_steps(values)), len(values) - int(first_steps(values[::-1])))


def normal_forecast(point: np.ndarray, deviation: np.ndarray, levels: tuple[float, ...]) -> Forecast:
    scores = np.array([NormalDist().inv_cdf(level) for level in levels])
    return Forecast(point, point[..., None] + deviation[..., None] * scores)


def stand_in(history: History, origins: np.ndarray, levels: tuple[float, ...]) -> Forecast:
    """For series too short to fit: seasonal naive, with a band from the spread of the values so far."""
    values = history.values[history.targets]
    shifted = values - first_values(values)
    counts = np.maximum(np.cumsum(~np.isnan(values), axis=1), 1)
    variance = np.nancumsum(shifted**2, axis=1) / counts - (np.nancumsum(shifted, axis=1) / counts) ** 2
    deviation = np.sqrt(2 * np.maximum(variance[:, origins - 1], 0))  # of the difference of two values
    return normal_forecast(Repeater(history.season).predict(history, origins).point, deviation.T[..., None], levels)


def closed_positions(values: np.ndarray, season: int) -> np.ndarray:
    """[series, season]: the points of the season at which a series that usually sells is all but always zero."""
    cycles = by_position(values, season)
    zeros, counts = (cycles == 0).sum(axis=1), observed_counts(cycles.mT)
    closed = (zeros >= CLOSED_EVIDENCE) & (zeros >= CLOSED_SHARE * counts)
    intermittent = 4 * np.sum(zeros, axis=1, where=~closed) >= np.sum(counts, axis=1, where=~closed)
    return closed & ~intermittent[:, None]


@dataclass(frozen=True, eq=False)
class Screen:
    """Hides what a model should not learn from: the zeros of closed days, and steps before `since`."""

    closed: np.ndarray  # [series, season]
    since: int

    def apply(self, history: History) -> History:
        steps = np.arange(history.steps)
        hidden = (self.closed[:, steps % history.season] & (history.values == 0)) | (steps < self.since)
        return replace(history, values=np.where(hidden, np.nan, history.values))

    def still_closed(self, history: History, origins: np.ndarray) -> np.ndarray:
        """[origins, targets, horizon]: closed days whose latest value, as of the origin, is zero."""
        season, ahead = history.season, np.arange(history.horizon)
        latest = carry_forward(history.values[history.targets], season)
        closed = self.closed[history.targets][:, np.arange(history.steps) % season] & (latest == 0)
        return windows(closed, origins - season, season)[..., ahead % season]


@dataclass(frozen=True, eq=False)
class PanelForecaster(Forecaster):
    screen: Screen
    fitted: np.ndarray  # [targets]: True where `inner` forecasts
    inner: Forecaster | None
    levels: tuple[float, ...]

    def predict(self, history: History, origins: np.ndarray) -> Forecast:
        forecast = self._predict_open(history, origins)
        if self.screen.closed.any():
            closed = self.screen.still_closed(history, origins)
            forecast.point[closed] = 0
            if forecast.quantiles is not None:
                forecast.quantiles[closed] = 0
        return forecast

    def _predict_open(self, history: History, origins: np.ndarray) -> Forecast:
        if self.inner is None:
            return stand_in(history, origins, self.levels)
        own = self.inner.predict(replace(self.screen.apply(history), targets=history.targets[self.fitted]), origins)
        if self.fitted.all():
            return own
        whole = stand_in(history, origins, self.levels)
        whole.point[:, self.fitted] = own.point
        if own.quantiles is None or whole.quantiles is None:
            return Forecast(whole.point)
        whole.quantiles[:, self.fitted] = own.quantiles
        return whole


def fit_panel(
    fit: Callable[[History, Context], Forecaster],
    history: History,
    context: Context,
    fewest: int,
    longest: int | None = None,
) -> Forecaster:
    """Fit the series that have `fewest` values in the latest `longest` steps, with closed days taken as gaps."""
    since = max(0, history.steps - (longest or history.steps))
    screen = Screen(closed_positions(history.values, history.season), since)
    fitted = observed_counts(history.values[history.targets, since:]) >= fewest
    screened = screen.apply(history)
    fitted &= observed_counts(screened.values[history.targets]) >= fewest // 4 + min(fewest, 2)  # besides closed days
    if since:
        context.note(f"Estimated on the latest {longest:,} steps.")
    if closing := int(screen.closed[history.targets].any(axis=1).sum()):
        context.note(f"Closed days in {closing} series (zero at the same point of each season) are forecast as zero.")
    if not fitted.all():
        context.note(f"Seasonal naive stands in for {(~fitted).sum()} series with fewer than {fewest} values to fit.")
    inner = fit(replace(screened, targets=history.targets[fitted]), context) if fitted.any() else None
    return PanelForecaster(screen, fitted, inner, context.levels)


def likelihood_seconds(history: History) -> float:
    """Roughly what it takes one core to fit every target by maximum likelihood."""
    return len(history.targets) * (3e-3 + 3e-7 * history.steps * (history.season + 5))
