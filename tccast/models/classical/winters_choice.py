"""The choice of Holt-Winters' form and weights, from training data alone.

The likelihood looks one step ahead. On smooth data its peak follows every value and freezes the season, which forecasts
a long horizon badly. So the peak has to hold its own against a grid of weights, on whole horizons of the training data.
"""

from dataclasses import dataclass, replace
from itertools import count, product
from math import gcd
from typing import Self

import numpy as np

from tccast.core.series import first_steps, observed_counts
from tccast.models.classical.winters_estimation import estimate_additive, estimate_in_step, first_states
from tccast.models.classical.winters_recursion import SEASON, SHARES, Recursion, share_bounds, variance_growth

GRID = tuple(product((0.003, 0.02, 0.06, 0.15, 0.4, 0.8), (0.0,), (0.03, 0.15, 0.4, 0.9), (0.9,)))
HANDICAP = 1.05  # on the grid's errors, so that chance does not unseat the peak
TRIAL_ORIGINS, TRIAL_STEPS = 100, 24  # about how many origins, and steps of each horizon, are tried
FEWEST_HORIZONS = 3  # in the training data, for the trial to count


@dataclass(frozen=True, eq=False)
class WintersFit:
    """One form of one series."""

    parameters: np.ndarray
    variance: float  # of the one-step error
    loss: float  # comparable between the forms: the squared one-step errors or, after a trial, the horizon's error
    from_grid: bool = False

    @classmethod
    def most_likely(cls, parameters: np.ndarray, squared_error: float, values: int) -> Self:
        return cls(parameters, squared_error / max(values - len(parameters) + 1, values / 4), squared_error)


Forms = tuple[WintersFit, WintersFit | None]  # additive, and multiplicative where that is the one to use


def estimate(values: np.ndarray, season: int, form: str, damped: bool, horizon: int | None = None) -> list[Forms]:
    """Without a horizon, by likelihood alone. The forms have as many parameters, so the smaller error decides."""
    counts = observed_counts(values)
    peaks, errors = estimate_additive(values, season, damped)
    additive = _after_trial(values, list(map(WintersFit.most_likely, peaks, errors, counts)), False, damped, horizon)
    chosen: list[WintersFit | None] = [None] * len(values)
    rows = np.flatnonzero(np.nanmin(values, axis=1) > 0)
    if len(rows) and season > 1 and form != "additive":
        estimates = estimate_in_step(values[rows], peaks[rows, SHARES], season, True, damped)
        fits = list(map(WintersFit.most_likely, *estimates, counts[rows]))
        for row, fit in zip(rows, _after_trial(values[rows], fits, True, damped, horizon), strict=True):
            if form == "multiplicative" or fit.loss < additive[row].loss - 1e-9:
                chosen[row] = fit
    return list(zip(additive, chosen, strict=True))


def _after_trial(
    values: np.ndarray, fits: list[WintersFit], multiplicative: bool, damped: bool, horizon: int | None
) -> list[WintersFit]:
    if horizon is None:
        return fits
    season = len(fits[0].parameters[SEASON])
    states = first_states(values, season, multiplicative)
    grid = np.clip(GRID, *share_bounds(season, damped).T)
    rivals = [np.hstack([np.tile(shares, (len(values), 1)), states]) for shares in grid]
    candidates = np.array([[fit.parameters for fit in fits], *rivals])
    absolute, squared, points = _horizon_errors(values, candidates, multiplicative, horizon)
    absolute[1:] *= HANDICAP
    enough = (points > 0) & (observed_counts(values) >= 2 * season + FEWEST_HORIZONS * horizon)
    result = list(fits)
    for row in np.flatnonzero(enough):
        best = int(absolute[:, row].argmin())
        result[row] = replace(fits[row], loss=absolute[best, row])
        if best:  # its one-step errors are correlated, so the band is sized by the errors over the horizon
            growth = variance_growth(candidates[best, row, :, None], np.zeros((1, 1), int), horizon, None).mean()
            result[row] = WintersFit(candidates[best, row], squared[best, row] / growth, absolute[best, row], True)
    return result


def _horizon_errors(
    values: np.ndarray, candidates: np.ndarray, multiplicative: bool, horizon: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The MAE and MSE of [candidates, series, parameters] on the training data, and the points behind them."""
    recursion = Recursion(np.ascontiguousarray(candidates.transpose(2, 0, 1)), multiplicative, horizon)
    season, ahead = len(recursion.seasons), np.unique(np.linspace(0, horizon - 1, TRIAL_STEPS).astype(int))
    stride = next(n for n in count(max(1, values.shape[1] // TRIAL_ORIGINS)) if gcd(n, season) == 1)
    settled = first_steps(values) + 2 * season  # the first states were read from these steps
    truth = np.pad(values.T, ((0, horizon), (0, 0)), constant_values=np.nan)
    absolute, squared, points = *np.zeros((2, *candidates.shape[:2])), np.zeros(len(values))
    for step, _ in recursion.errors(values):
        if (origin := step + 1) % stride == 0:
            actual = truth[origin + ahead]
            counted = ~np.isnan(actual) & (origin >= settled)
            errors = np.abs(recursion.forecast(origin, ahead) - np.nan_to_num(actual)[:, None]) * counted[:, None]
            absolute += errors.sum(axis=0)
            squared += np.square(errors).sum(axis=0)
            points += counted.sum(axis=0)
    return absolute / np.maximum(points, 1), squared / np.maximum(points, 1), points
