"""Holt-Winters over a panel: estimation in parallel, and forecasts with their variances."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from tccast.core.forecast import Forecast
from tccast.core.history import History
from tccast.core.model import Context, Forecaster, Progress
from tccast.models.classical.panel import likelihood_seconds, normal_forecast
from tccast.models.classical.parallel import map_fits, worker_count
from tccast.models.classical.winters_choice import Forms, WintersFit, estimate
from tccast.models.classical.winters_recursion import SHARES, Recursion, variance_growth, weights

BLOCK_ENTRIES = 6_000_000  # errors and their slopes held at once by a worker
RESTLESS_TREND = 10  # how many times over one error moves the end of the forecast, through the trend


def fit_winters(
    history: History, context: Context, form: str, damped: bool, horizon: int | None, steady: bool
) -> Forecaster:
    values, season = history.values[history.targets], history.season
    scale = np.nanmean(np.abs(values), axis=1, keepdims=True)
    scale[scale == 0] = 1
    seconds = likelihood_seconds(history)
    count = max(worker_count(seconds), -(-values.size * (season + 7) // BLOCK_ENTRIES))
    blocks = np.array_split(values / scale, min(count, len(values)))
    fits: list[Forms] = []
    # Damping and the trial on whole horizons each guard against a restless trend in their own way.
    restless_beta = np.inf if damped or horizon else RESTLESS_TREND / history.horizon
    search = partial(estimate, season=season, form=form, damped=damped, horizon=horizon)
    for block in map_fits(partial(search, most_beta=restless_beta if steady else np.inf), blocks, seconds):
        fits += block
        context.report(Progress(len(fits) / len(values)))
    context.details["multiplicative_series"] = chosen = sum(fit is not None for _, fit in fits)
    if chosen and form == "auto":
        context.note(f"The season is multiplicative in {chosen} of {len(fits)} series, where that fitted better.")
    if chosen < len(fits) and form == "multiplicative" and season > 1:
        context.note(f"The season is additive in {len(fits) - chosen} series that are not positive throughout.")
    if tuned := sum((multiplicative or additive).from_grid for additive, multiplicative in fits):
        context.note(
            f"In {tuned} of {len(fits)} series the weights are not the most likely ones: others forecast whole "
            "horizons of the training data better."
        )
    if steadied := sum(additive.steadied for additive, _ in fits):
        context.note(
            f"In {steadied} of {len(fits)} series the likeliest trend follows the last few values, which leads far "
            "astray over this horizon. The next peak of the likelihood is used."
        )
    betas = [weights((multiplicative or additive).parameters[SHARES], season)[1] for additive, multiplicative in fits]
    if restless := sum(beta > restless_beta for beta in betas):
        context.note(
            f"In {restless} of {len(fits)} series the trend follows the last few values, which can lead far astray "
            "over this horizon. Set criterion to horizon."
        )
    return WintersForecaster(fits, scale, context)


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
