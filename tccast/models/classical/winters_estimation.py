"""Least squares, which is maximum likelihood, for the weights and the first states of Holt-Winters."""

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from tccast.core.series import first_steps, location_and_scale, means_by_position, observed_counts
from tccast.models.classical.filters import multiply
from tccast.models.classical.panel import observed_span
from tccast.models.classical.winters_recursion import LEVEL, SEASON, SHARES, Recursion, weights

NUDGE = 1e-7  # for derivatives
# The likelihood often has a peak near each: little moves; the season moves; both move; the level follows every value.
STARTS = ((0.03, 0.1, 0.01, 0.95), (0.15, 0.01, 0.8, 0.9), (0.5, 0.05, 0.4, 0.95), (0.99, 0.3, 0.0, 0.85))
LOSS_SCALE = 0.05  # the search's first step is as long as the slope, and must not leap to another peak
LONGEST_IN_STEP = 100
MOST_ROUNDS = 30
SETTLED = 0.01  # a gain in log-likelihood that is not worth another round

Estimates = tuple[np.ndarray, np.ndarray]  # parameters, and their sums of squared errors


class Additive:
    """The additive form of one series is linear: ma(B) errors = ar(B) values - a term for the first states.

    So one banded solve gives all errors, the first states have a closed form, and only the shares are searched.
    """

    def __init__(self, values: np.ndarray, season: int) -> None:
        span = observed_span(values)
        self.season, self.start, self.mean = season, span.start, float(np.nanmean(values))
        values = np.pad(values[span], (0, max(0, season + 2 - len(values[span]))), constant_values=np.nan)
        self.gaps, self.values = np.flatnonzero(np.isnan(values)), np.nan_to_num(values - self.mean)

    def peak(self, start: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, float]:
        """The parameters that a search from these shares ends at, and their sum of squared errors."""
        options = {"ftol": LOSS_SCALE * 2e-3 / len(self.values), "gtol": 1e-7, "maxiter": 60}
        best = scipy.optimize.minimize(
            self._loss_and_slope, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        ).x
        errors, _, _, plain, echoes = self._solve(*self._polynomials(best))
        # The level is left in the season, where it cannot be told from the season's mean.
        season_effects = scipy.linalg.convolution_matrix([1, -best[3]], self.season)
        effects = np.column_stack([np.append(np.full(self.season, best[3]), 0), season_effects])
        trend, seasons = np.split(_ridge_solve(echoes @ effects, plain), [1])
        level = np.mean(seasons)
        return np.r_[best, level + self.mean, trend, np.roll(seasons - level, self.start)], float(errors @ errors)

    def _polynomials(self, shares: np.ndarray) -> np.ndarray:
        """Shares [4, ...] to ar and ma, [2, season + 2, ...]."""
        alpha, beta, gamma, phi = weights(shares, self.season)
        ar, ma = polynomials = np.zeros((2, self.season + 2, *shares.shape[1:]))
        ar[0], ar[1], ar[-1] = 1, -phi, phi
        ar[-2] -= 1
        ma[1:-1] = alpha + beta * phi
        ma[2:] -= alpha * phi
        ma[-2] += gamma
        ma[-1] -= gamma * phi
        ma += ar
        return polynomials

    def _solve(self, ar: np.ndarray, ma: np.ndarray) -> tuple[np.ndarray, ...]:
        """The errors; the values with forecasts in their gaps; the band; and the regression on the first states."""
        steps, size = len(self.values), self.season + 1
        band = np.empty((steps, size + 1))
        band[:] = ma
        band[self.gaps] = ar  # at a gap the error is zero, and the unknown is minus the value
        impulses = size if len(self.gaps) else 1  # without gaps, the others are the first one delayed
        sides = np.full((steps, 1 + impulses), 1e-100, order="F")  # not zero: subnormal numbers are slow
        sides[:, 0] = multiply(self.values, ar)
        np.fill_diagonal(sides[:, 1:], 1)
        solved = scipy.linalg.lapack.dtbtrs(band.T, sides, uplo="L", diag="U", overwrite_b=1)[0]
        plain, echoes = solved[:, 0], solved[:, 1:]
        if not len(self.gaps):
            echoes = sliding_window_view(np.append(np.zeros(size - 1), echoes), steps)[::-1].copy().T
        plain_gaps, echo_gaps = plain[self.gaps], echoes[self.gaps]
        plain[self.gaps] = echoes[self.gaps] = 0
        first, completed = _ridge_solve(echoes, plain), self.values.copy()
        completed[self.gaps] = echo_gaps @ first - plain_gaps
        return plain - echoes @ first, completed, band.T, plain, echoes

    def _loss_and_slope(self, shares: np.ndarray) -> tuple[float, np.ndarray]:
        """The first states are at their best, so their own change adds nothing to the slope."""
        trials = self._polynomials(shares[:, None] + NUDGE * np.eye(4, 5, k=1))
        errors, completed, band, _, _ = self._solve(*trials[..., 0])
        adjoint = scipy.linalg.lapack.dtbtrs(band, errors[:, None], uplo="L", trans="T", diag="U")[0]
        adjoint = np.append(adjoint, np.zeros(self.season + 1))
        by_lag = np.array([np.correlate(adjoint, completed), -np.correlate(adjoint, errors)])
        total = errors @ errors + 1e-20
        slope = by_lag.ravel() @ (trials[..., 1:] - trials[..., :1]).reshape(-1, 4) / NUDGE / total
        return LOSS_SCALE * 0.5 * np.log(total), LOSS_SCALE * slope


def _ridge_solve(columns: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Least squares, with just enough ridge for a point of the season that is never observed."""
    gram = columns.T @ columns
    gram.flat[:: len(gram) + 1] += 1e-13 * gram.trace()
    return scipy.linalg.lapack.dgesv(gram, columns.T @ target)[2]


def estimate_additive(values: np.ndarray, season: int, bounds: np.ndarray) -> Estimates:
    """The peaks [series, starts, parameters] of the likelihood, and their errors.

    A long series is searched alone. For short ones Python's overhead would be most of that, so they go in step.
    """
    starts = np.unique(np.clip(STARTS, *bounds.T), axis=0)
    values, shares = values.repeat(len(starts), axis=0), np.tile(starts, (len(values), 1))
    if values.shape[1] > LONGEST_IN_STEP:
        found = [Additive(row, season).peak(start, bounds) for row, start in zip(values, shares, strict=True)]
        peaks, errors = map(np.array, zip(*found, strict=True))
    else:
        mean, scale = location_and_scale(values)  # the search's tolerances are absolute
        peaks, errors = estimate_in_step((values - mean) / scale, shares, season, False, bounds)
        peaks[:, LEVEL:] *= scale
        peaks[:, LEVEL] += mean[:, 0]
        errors = errors * scale[:, 0] ** 2
    return peaks.reshape(-1, len(starts), peaks.shape[1]), errors.reshape(-1, len(starts))


def estimate_in_step(
    values: np.ndarray, shares: np.ndarray, season: int, multiplicative: bool, bounds: np.ndarray
) -> Estimates:
    """Levenberg-Marquardt from these shares, on all series at once, each with its own damping and end."""
    parameters = np.hstack([shares, first_states(values, season, multiplicative)])
    low, high = np.full((2, parameters.shape[1]), [[-np.inf], [np.inf]])
    low[SHARES], high[SHARES] = bounds.T
    if multiplicative:
        low[LEVEL] = low[SEASON] = 1e-4
    counts, caution, active = observed_counts(values), np.full(len(values), 1e-3), np.arange(len(values))
    gram = _error_gram(values, parameters, multiplicative)
    for _ in range(MOST_ROUNDS):
        trial = _stepped(parameters[active], gram[active], caution[active], low, high)
        trial_gram = _error_gram(values[active], trial, multiplicative)
        gain = 0.5 * counts[active] * (1 - trial_gram[:, 0, 0] / (gram[active, 0, 0] + 1e-20))
        better = gain > 0
        parameters[active[better]], gram[active[better]] = trial[better], trial_gram[better]
        caution[active] *= np.where(better, 0.2, 20)
        active = active[(np.abs(gain) > SETTLED) & (caution[active] < 1e4) & (gram[active, 0, 0] > 1e-16)]
        if not len(active):
            break
    return parameters, gram[:, 0, 0]


def first_states(values: np.ndarray, season: int, multiplicative: bool) -> np.ndarray:
    """[series, 2 + season]: the level, no trend, and the season that the first two cycles show."""
    early = np.where(np.cumsum(~np.isnan(values), axis=1) <= 2 * season, values, np.nan)
    level = np.nanmean(early, axis=1, keepdims=True)
    effects = means_by_position(early - level, season)
    return np.hstack([level, np.zeros_like(level), 1 + effects / level if multiplicative else effects])


def _error_gram(values: np.ndarray, parameters: np.ndarray, multiplicative: bool) -> np.ndarray:
    """[series, 1 + parameters, 1 + parameters]: products of the errors and their slopes, from one pass."""
    size = parameters.shape[1]
    trials = parameters.T[:, None] + NUDGE * np.eye(size, size + 1, k=1)[..., None]
    start = first_steps(values).min()
    errors = np.empty((len(values), values.shape[1] - start, size + 1))
    with np.errstate(all="ignore"):  # a trial that overflows is turned down
        for step, error in Recursion(trials, multiplicative).errors(values):
            errors[:, step - start] = error.T
        errors[..., 1:] -= errors[..., :1]
        units = np.append(1, np.full(size, NUDGE))
        gram = errors.swapaxes(1, 2) @ errors / np.outer(units, units)
    gram[~np.isfinite(gram).all(axis=(1, 2))] = 1e100 * np.eye(size + 1)
    return gram


def _stepped(
    parameters: np.ndarray, gram: np.ndarray, caution: np.ndarray, low: np.ndarray, high: np.ndarray
) -> np.ndarray:
    """One damped Gauss-Newton step, in the parameters that are not pressed against a bound."""
    slope, curvature = gram[:, 1:, 0], gram[:, 1:, 1:]
    free = ~(((parameters <= low) & (slope > 0)) | ((parameters >= high) & (slope < 0))) & (low < high)
    diagonal = curvature.diagonal(axis1=1, axis2=2)
    ridge = (caution[:, None] + 1e-8) * (diagonal + gram[:, :1, 0]) + 1e-12
    system = curvature * free[:, None] * free[..., None] + ridge[..., None] * np.eye(len(low))
    return np.clip(parameters - np.linalg.solve(system, (slope * free)[..., None])[..., 0], low, high)
