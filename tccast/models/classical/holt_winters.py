"""Holt-Winters: exponential smoothing of a level, a trend and a season."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from tccast.core.forecast import Forecast
from tccast.core.history import History
from tccast.core.model import Context, Forecaster, Progress
from tccast.models.classical.panel import LikelihoodModel, likelihood_seconds, normal_forecast
from tccast.models.classical.parallel import map_fits, worker_count
from tccast.models.classical.winters_choice import Forms, WintersFit, estimate
from tccast.models.classical.winters_recursion import Recursion, variance_growth

BLOCK_ENTRIES = 6_000_000  # errors and their slopes held at once by a worker
RESTLESS_TREND = 10  # how many times over one error moves the end of the forecast, through the trend
LONGEST_SEASON = 400  # each point of the season has a first state to estimate


class HoltWinters(LikelihoodModel):
    remedy = "Choose a shorter season"

    seasonality: Literal["auto", "additive", "multiplicative"] = Field(
        "additive", description="auto takes the form that fits each series' training data better."
    )
    damped: bool = Field(False, description="Let the trend fade over the horizon.")
    criterion: Literal["likelihood", "horizon"] = Field(
        "likelihood",
        description="likelihood: the least one-step error, as in the textbook. horizon: tries whole horizons too.",
    )
    steady_trend: bool = Field(
        True, description="Pass over a peak of the likelihood at which the trend follows the last few values."
    )
    training_steps: int = Field(20_000, ge=1000, le=10_000_000, description="Estimate on at most this many steps.")

    def most_steps(self, season: int) -> int:
        return self.training_steps

    def season_objection(self, season: int) -> str | None:
        if season > LONGEST_SEASON:
            return (
                f"Holt-Winters estimates every point of the season, and {season} is over its limit of "
                f"{LONGEST_SEASON}. Choose a shorter season, or use Theta or LightGBM."
            )
        return None

    def objection(self, history: History, context: Context) -> str | None:
        if self.seasonality == "multiplicative" and (history.values[history.targets] < 0).any(axis=1).all():
            return "A multiplicative season needs positive values. Set `holt_winters.seasonality` to additive or auto."
        return super().objection(history, context)

    def fewest_values(self, positions: int) -> int:
        """Two seasons, and more values than parameters."""
        return max(2 * positions, positions + 6)

    def estimate(self, history: History, context: Context) -> Forecaster:
        values = history.values[history.targets]
        scale = np.nanmean(np.abs(values), axis=1, keepdims=True)
        scale[scale == 0] = 1
        seconds = likelihood_seconds(history)
        count = max(worker_count(seconds), math.ceil(values.size * (history.season + 7) / BLOCK_ENTRIES))
        search = partial(
            estimate,
            season=history.season,
            form=self.seasonality,
            damped=self.damped,
            horizon=history.horizon if self.criterion == "horizon" else None,
            most_beta=self._restless_beta(history) if self.steady_trend else np.inf,
        )
        fits: list[Forms] = []
        for block in map_fits(search, np.array_split(values / scale, min(count, len(values))), seconds):
            fits += block
            context.report(Progress(len(fits) / len(values)))
        self._describe(fits, history, context)
        return WintersForecaster(fits, scale, context)

    def _restless_beta(self, history: History) -> float:
        """Damping, and the trial on whole horizons, each guard against a restless trend in their own way."""
        return np.inf if self.damped or self.criterion == "horizon" else RESTLESS_TREND / history.horizon

    def _describe(self, fits: list[Forms], history: History, context: Context) -> None:
        used = [multiplicative or additive for additive, multiplicative in fits]
        context.details["multiplicative_series"] = chosen = sum(fit is not None for _, fit in fits)
        if history.season == 1:
            context.note("Without a season this is Holt's method: a level and a trend.")
        elif chosen and self.seasonality == "auto":
            context.note(f"The season is multiplicative in {chosen} of {len(fits)} series, where that fitted better.")
        elif chosen < len(fits) and self.seasonality == "multiplicative":
            context.note(f"The season is additive in {len(fits) - chosen} series that are not positive throughout.")
        if tuned := sum(fit.from_grid for fit in used):
            context.note(
                f"In {tuned} of {len(fits)} series the weights are not the most likely ones: others forecast whole "
                "horizons of the training data better."
            )
        if steadied := sum(additive.steadied for additive, _ in fits):
            context.note(
                f"In {steadied} of {len(fits)} series the likeliest trend follows the last few values, which leads far "
                "astray over this horizon. The next peak of the likelihood is used."
            )
        if restless := sum(fit.beta > self._restless_beta(history) for fit in used):
            context.note(
                f"In {restless} of {len(fits)} series the trend follows the last few values, which can lead far astray "
                "over this horizon. Try `holt_winters.criterion='horizon'`."
            )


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
    recursion, ahead = Recursion(parameters, multiplicative, horizon), np.arange(horizon)
    places = {int(origin): place for place, origin in enumerate(origins)}
    means, seasons = np.ones((2, len(origins), len(fits), horizon))
    for step, _ in recursion.errors(values):
        if step + 1 in places:
            means[places[step + 1]] = recursion.forecast(step + 1, ahead).T
            seasons[places[step + 1]] = recursion.seasons[(step + 1 + ahead) % len(recursion.seasons)].T
    latest = np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(values.shape[1])), axis=1)
    unseen = (origins - 1 - latest[:, origins - 1]).T
    growth = variance_growth(parameters, unseen, horizon, seasons if multiplicative else None)
    return np.array([means, growth * [[fit.variance] for fit in fits]])
