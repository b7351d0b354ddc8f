"""What the models that fit each series alone have in common: closed days, new series and normal quantiles."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import ClassVar

import numpy as np
from pydantic import Field

from tccast.core.forecast import Forecast
from tccast.core.history import History, carry_forward, windows
from tccast.core.model import Context, Forecaster, Model
from tccast.core.series import by_position, first_steps, first_values, means, observed_counts, slices, spans
from tccast.core.words import listed

CLOSED_SHARE = 0.9  # of a day's values are zero, where it counts as closed
CLOSED_EVIDENCE = 3  # zeros
CHUNK_VALUES = 30_000
THETA_VALUES = 3  # the fewest that Theta needs, which is less than the other models do


class SeriesModel(Model):
    """Fits each series that is long enough, with its closed days taken as gaps."""

    remedy: ClassVar[str]  # for a history that is too short

    closed_days: bool = Field(True, description="Keep the zeros of closed days out of the fit.")

    @abstractmethod
    def fewest_values(self, positions: int) -> int:
        """What a fit needs, where this many points of the season have values."""

    @abstractmethod
    def estimate(self, history: History, context: Context) -> Forecaster: ...

    def most_steps(self, season: int) -> int | None:
        """The most steps to estimate on."""
        return None

    def season_objection(self, season: int) -> str | None:
        """Why this season is too long, however much history there is."""
        return None

    def fewest_steps(self, history: History) -> int:
        return max(self.fewest_values(history.season), _shortest_span(history))

    def can_fit(self, values: np.ndarray, history: History) -> np.ndarray:
        """[series]. A point of the season that is always a gap, such as a closed night, needs no values."""
        starts, ends = spans(values)
        positions = (observed_counts(by_position(values, history.season).mT) > 0).sum(axis=1)
        needed = [self.fewest_values(count) for count in positions.tolist()]
        return (observed_counts(values) >= needed) & (ends - starts >= self.fewest_steps(history))

    def own_season(self, history: History) -> int:
        """The run's season if it can be fitted, or else the longest of the data's shorter cycles that can."""
        *longer, shortest = history.season, *sorted((n for n in history.seasons if n < history.season), reverse=True)
        return next((season for season in longer if not self._objection_at(history, season)), shortest)

    def objection(self, history: History, context: Context) -> str | None:
        return self._objection_at(history, self.own_season(history))

    def _objection_at(self, history: History, season: int) -> str | None:
        if reason := self.season_objection(season):
            return reason
        history = self._screen(history, season).apply(history)
        values = history.values[history.targets]
        if self.can_fit(values, history).any():
            return None
        needed, most = self.fewest_steps(history), observed_counts(values).max()
        other = "Theta" if most >= max(THETA_VALUES, _shortest_span(history)) else "Naive"
        return (
            f"It needs {needed} values to learn from, and the longest series has {most}. {self.remedy}, or use {other}."
        )

    def fit(self, history: History, context: Context) -> Forecaster:
        season = self.own_season(history)
        if season < history.season:
            context.note(f"It cannot fit the run's season of {history.season}, so it uses the cycle of {season} steps.")
        screen = self._screen(history, season)
        screened = screen.apply(history)
        if screen.since:
            context.note(f"Estimated on the latest {history.steps - screen.since:,} steps.")
        if closed := int(screen.closed[history.targets].any(axis=1).sum()):
            context.note(
                f"Closed days in {closed} series (zero at the same point of each season) are forecast as zero."
            )
        fitted = self.chosen(screened, context)
        inner = self.estimate(replace(screened, targets=history.targets[fitted]), context)
        return PanelForecaster(screen, fitted, inner, context.levels)

    def chosen(self, history: History, context: Context) -> np.ndarray:
        """[targets]: those to estimate. A note names the others."""
        fitted = self.can_fit(history.values[history.targets], history)
        note_stand_ins(history, ~fitted, context)
        return fitted

    def _screen(self, history: History, season: int) -> "Screen":
        closed = closed_positions(history.values, season) & self.closed_days
        return Screen(season, closed, max(0, history.steps - (self.most_steps(season) or history.steps)))


def _shortest_span(history: History) -> int:
    """A series that is newer than the data set must span a season and a horizon, or its trend would be a guess."""
    return min(max(history.season + 1, history.horizon), history.steps)


def note_stand_ins(history: History, unfitted: np.ndarray, context: Context) -> None:
    if names := [history.series[row] for row in history.targets[unfitted]]:
        context.note(f"Seasonal naive stands in for series that are too short to fit: {listed(names, 5)}.")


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
    """For series too short to fit: seasonal naive, with a band from the spread of the values so far.

    A point of the season that the series has not reached yet gets its mean.
    """
    values, season = history.values[history.targets], history.season
    latest = windows(carry_forward(values, season), origins - season, season)
    point = np.where(np.isnan(latest), means(latest)[..., None], latest)[..., np.arange(history.horizon) % season]
    shifted = values - first_values(values)
    counts = np.maximum(np.cumsum(~np.isnan(values), axis=1), 1)
    variance = np.nancumsum(shifted**2, axis=1) / counts - (np.nancumsum(shifted, axis=1) / counts) ** 2
    deviation = np.sqrt(2 * np.maximum(variance[:, origins - 1], 0))  # of the difference of two values
    return normal_forecast(point, deviation.T[..., None], levels)


def closed_positions(values: np.ndarray, season: int) -> np.ndarray:
    """[series, season]: the points of the season at which a series that usually sells is all but always zero."""
    cycles = by_position(values, season)
    zeros, counts = (cycles == 0).sum(axis=1), observed_counts(cycles.mT)
    closed = (zeros >= CLOSED_EVIDENCE) & (zeros >= CLOSED_SHARE * counts)
    intermittent = 4 * np.sum(zeros, axis=1, where=~closed) >= np.sum(counts, axis=1, where=~closed)
    return closed & ~intermittent[:, None]


@dataclass(frozen=True, eq=False)
class Screen:
    """Shows a model its own season, and hides the zeros of closed days and the steps before `since`."""

    season: int
    closed: np.ndarray  # [series, season]
    since: int

    def apply(self, history: History) -> History:
        steps = np.arange(history.steps)
        hidden = (self.closed[:, steps % self.season] & (history.values == 0)) | (steps < self.since)
        return replace(history, season=self.season, values=np.where(hidden, np.nan, history.values))

    def still_closed(self, history: History, origins: np.ndarray) -> np.ndarray:
        """[origins, targets, horizon]: closed days whose latest value, as of the origin, is zero."""
        season, ahead = self.season, np.arange(history.horizon)
        latest = carry_forward(history.values[history.targets], season)
        closed = self.closed[history.targets][:, np.arange(history.steps) % season] & (latest == 0)
        return windows(closed, origins - season, season)[..., ahead % season]


@dataclass(frozen=True, eq=False)
class PanelForecaster(Forecaster):
    screen: Screen
    fitted: np.ndarray  # [targets]: True where `inner` forecasts
    inner: Forecaster
    levels: tuple[float, ...]

    def predict(self, history: History, origins: np.ndarray) -> Forecast:
        forecast = self._predict_open(self.screen.apply(history), origins)
        if self.screen.closed.any():
            closed = self.screen.still_closed(history, origins)
            forecast.point[closed] = 0
            if forecast.quantiles is not None:
                forecast.quantiles[closed] = 0
        return forecast

    def _predict_open(self, history: History, origins: np.ndarray) -> Forecast:
        own = self.inner.predict(replace(history, targets=history.targets[self.fitted]), origins)
        if self.fitted.all():
            return own
        whole = stand_in(history, origins, self.levels)
        whole.point[:, self.fitted] = own.point
        if own.quantiles is None or whole.quantiles is None:
            return Forecast(whole.point)
        whole.quantiles[:, self.fitted] = own.quantiles
        return whole


def likelihood_seconds(history: History) -> float:
    """Roughly what it takes one core to fit every target by maximum likelihood."""
    return len(history.targets) * (3e-3 + 3e-7 * history.steps * (history.season + 5))


class LikelihoodModel(SeriesModel):
    """Searches for each series' most likely parameters, which takes long enough to spread over a cluster."""

    shards = True
    libraries = ("scipy.optimize",)

    def estimate_seconds(self, history: History, context: Context) -> float:
        season = self.own_season(history)
        return 0.1 + likelihood_seconds(replace(history, season=season).cut(self.most_steps(season) or history.steps))
