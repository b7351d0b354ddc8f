"""The choice of Holt-Winters' form and weights, from training data alone.

The likelihood looks one step ahead. On smooth data its peak follows every value and freezes the season, which forecasts
a long horizon badly. So the criterion `horizon` tries the peak against a grid of weights, on whole training horizons.
"""

from dataclasses import dataclass, replace
from itertools import count, product
from math import gcd
from typing import Self

import numpy as np

from tccast.core.series import first_steps, observed_counts
from tccast.models.classical.winters_estimation import estimate_additive, estimate_in_step, first_states
from tccast.models.classical.winters_recursion import SEASON, SHARES, Recursion, share_bounds, variance_growth, weights

GRID = tuple(product((0.003, 0.02, 0.06, 0.15, 0.4, 0.8), (0.0,), (0.03, 0.15, 0.4, 0.9), (0.9,)))
HANDICAP = 1.01  # on the grid's errors, so that chance does not unseat the peak
TRIAL_ORIGINS, TRIAL_STEPS = 300, 24  # about how many origins, and steps of each horizon, are tried
FEWEST_HORIZONS = 3  # in the training data, for the trial to count


@dataclass(frozen=True, eq=False)
class WintersFit:
    """One form of one series."""

    parameters: np.ndarray
    variance: float  # of the one-step error
    loss: float  # comparable between the forms: the squared one-step errors or, after a trial, the horizon's error
    from_grid: bool = False
    steadied: bool = False  # a higher peak of the likelihood was passed over

    @property
    def beta(self) -> float:
        return float(weights(self.parameters[SHARES], len(self.parameters[SEASON]))[1])

    @classmethod
    def most_likely(cls, parameters: np.ndarray, squared_error: float, values: int) -> Self:
        return cls(parameters, squared_error / max(values - len(parameters) + 1, values / 4), squared_error)


ByRow = dict[int, WintersFit]
Forms = tuple[WintersFit, WintersFit | None]  # additive, and multiplicative where that is the one to use


def estimate(
    values: np.ndarray, season: int, form: str, damped: bool, horizon: int | None = None, most_beta: float = np.inf
) -> list[Forms]:
    """Without a horizon, by likelihood alone. The forms have as many parameters, so the smaller error decides."""
    bounds = share_bounds(season, damped)
    additive, multiplicative = _most_likely(values, season, form, bounds, most_beta)
    if horizon is not None:
        additive = _after_trial(values, additive, False, bounds, horizon)
        multiplicative = _after_trial(values, multiplicative, True, bounds, horizon)
    wins = {row for row, fit in multiplicative.items() if form != "auto" or fit.loss < additive[row].loss - 1e-9}
    return [(fit, multiplicative[row] if row in wins else None) for row, fit in additive.items()]


def _most_likely(
    values: np.ndarray, season: int, form: str, bounds: np.ndarray, most_beta: float
) -> tuple[ByRow, ByRow]:
    """The additive fits, and the multiplicative ones of the series that may have one."""
    counts = observed_counts(values)
    peaks, errors = estimate_additive(values, season, bounds)
    additive = {row: _best_peak(peaks[row], errors[row], count, most_beta) for row, count in enumerate(counts)}
    rows = np.flatnonzero(np.nanmin(values, axis=1) > 0)
    if not len(rows) or season == 1 or form == "additive":
        return additive, {}
    shares = np.array([additive[row].parameters[SHARES] for row in rows.tolist()])
    estimates = estimate_in_step(values[rows], shares, season, True, bounds)
    return additive, dict(zip(rows.tolist(), map(WintersFit.most_likely, *estimates, counts[rows]), strict=True))


def _best_peak(peaks: np.ndarray, errors: np.ndarray, count: int, most_beta: float) -> WintersFit:
    """The highest of one series' peaks with a beta up to `most_beta`, or else of them all."""
    fits = [WintersFit.most_likely(peaks[place], errors[place], count) for place in errors.argsort(kind="stable")]
    best = next((fit for fit in fits if fit.beta <= most_beta), fits[0])
    return replace(best, steadied=best is not fits[0])


def _after_trial(values: np.ndarray, fits: ByRow, multiplicative: bool, bounds: np.ndarray, horizon: int) -> ByRow:
    if not fits:
        return fits
    values, result = values[list(fits)], list(fits.values())
    season = len(result[0].parameters[SEASON])
    states = first_states(values, season, multiplicative)
    grid = np.clip(GRID, *bounds.T)
    rivals = [np.hstack([np.tile(shares, (len(values), 1)), states]) for shares in grid]
    candidates = np.array([[fit.parameters for fit in result], *rivals])
    absolute, squared, points = _horizon_errors(values, candidates, multiplicative, horizon)
    absolute[1:] *= HANDICAP
    enough = (points > 0) & (observed_counts(values) >= 2 * season + FEWEST_HORIZONS * horizon)
    for row in np.flatnonzero(enough):
        best = int(absolute[:, row].argmin())
        result[row] = replace(result[row], loss=absolute[best, row])
        if best:  # its one-step errors are correlated, so the band is sized by the errors over the horizon
            growth = variance_growth(candidates[best, row, :, None], np.zeros((1, 1), int), horizon, None).mean()
            result[row] = WintersFit(candidates[best, row], squared[best, row] / growth, absolute[best, row], True)
    return dict(zip(fits, result, strict=True))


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
