"""Exact maximum likelihood for a regression with seasonal ARIMA errors.

Differencing and the autoregression leave a series whose covariance is a band (Ansley 1979), so one banded
factorisation gives the likelihood that a Kalman filter would. Polynomials are coefficients of rising lags, from 1.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from tccast.models.classical.filters import divide, multiply

DIFFUSE = 1e7  # the variance of what nothing is known about, in innovation variances
EDGE = 1.56  # the largest angle: its sine keeps every root just off the unit circle
START_EDGE = 1.35  # the likelihood is flat on the unit circle, so a search must not start there
OTHER_PEAK = 0.4  # starting angles this far apart are each worth a search
NUDGE = 1e-6  # for derivatives


@dataclass(frozen=True)
class Orders:
    p: int
    d: int
    q: int
    seasonal_p: int
    seasonal_d: int
    seasonal_q: int
    season: int

    @cached_property
    def differencing(self) -> np.ndarray:
        polynomial = np.ones(1)
        for lag in [1] * self.d + [self.season] * self.seasonal_d:
            polynomial = np.convolve(polynomial, _stationary([1.0], lag))
        return polynomial

    def polynomials(self, angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The stationary AR and invertible MA polynomials whose partial autocorrelations are the angles' sines.

        The likelihood curves about equally in every angle, however close a root is to 1, so the search is short.
        """
        partials = np.sin(np.clip(angles, -EDGE, EDGE)).tolist()
        a, b, c = self.p, self.p + self.q, self.p + self.q + self.seasonal_p
        return (
            np.convolve(_stationary(partials[:a], 1), _stationary(partials[b:c], self.season)),
            np.convolve(_stationary(partials[a:b], 1), _stationary(partials[c:], self.season)),
        )

    def starts(self) -> list[np.ndarray]:
        """AR and MA terms that nearly cancel make several peaks: start at none, and at a slowly moving level."""
        plain = np.zeros(self.p + self.q + self.seasonal_p + self.seasonal_q)
        if self.seasonal_q:
            plain[-self.seasonal_q] = 0.7 * self.seasonal_d
        if not (self.p and self.q):
            return [plain]
        persistent = plain.copy()
        persistent[[0, self.p]] = 0.7, 1.25
        return [plain, persistent]


def _stationary(partials: list[float], lag: int) -> np.ndarray:
    """The Durbin-Levinson recursion, for a polynomial in multiples of `lag`."""
    weights: list[float] = []
    for partial in partials:
        weights = [a - partial * b for a, b in zip(weights, weights[::-1], strict=True)] + [-partial]
    polynomial = np.zeros(len(weights) * lag + 1)
    polynomial[::lag] = [1.0, *weights]
    return polynomial


def covariance_band(ar: np.ndarray, ma: np.ndarray, steps: int) -> np.ndarray:
    """[steps, lags]: each step's covariance with those after it, once `ar` is applied from its first full window on."""
    p, q = len(ar) - 1, len(ma) - 1
    lags = np.arange(max(p, q) + 1)
    own, mixed = np.zeros((2, len(lags)))
    own[: q + 1] = np.correlate(ma, ma, "full")[q:]
    band = np.empty((steps, len(lags)))
    band[:] = own
    if p:
        mixed[: q + 1] = np.correlate(ma, divide(ma, ar), "full")[q:]
        system, first = np.zeros((p + 1, p + 1)), lags[: p + 1, None]
        np.add.at(system, (first, np.abs(first - first.T)), ar)
        raw = np.zeros(len(lags))
        raw[: p + 1] = scipy.linalg.lapack.dgesv(system, mixed[: p + 1])[2]
        band[:p] = np.where(first[:p] + lags < p, raw, mixed)[:steps]
    return band


@dataclass(frozen=True, eq=False)
class ArimaFit:
    ar: np.ndarray
    ma: np.ndarray
    coefficients: np.ndarray  # of the regressors
    variance: float  # of the innovations
    log_likelihood: float


class Likelihood:
    """Of one series [steps] with regressors [steps, columns]. Their coefficients and the variance have closed forms."""

    def __init__(self, values: np.ndarray, regressors: np.ndarray, orders: Orders) -> None:
        self.orders, self.gaps = orders, np.flatnonzero(np.isnan(values))
        columns = np.column_stack([values, regressors])
        columns[self.gaps] = 0
        self.lost = len(orders.differencing) - 1
        self.differenced = np.apply_along_axis(multiply, 0, columns, orders.differencing)[self.lost :]
        # Differencing uses up one value at each point of the season, unless that point is always a gap.
        positions = len(np.unique(np.flatnonzero(~np.isnan(values)) % orders.season))
        self.count = max(len(values) - len(self.gaps) - orders.d - orders.seasonal_d * positions, 1)

    def at(self, ar: np.ndarray, ma: np.ndarray) -> ArimaFit:
        p, steps = len(ar) - 1, len(self.differenced)
        columns = self.differenced.copy(order="F")
        for lag in np.flatnonzero(ar)[1:] if p < steps else ():
            columns[p:] += ar[lag] * self.differenced[p - lag : steps - lag]
        band = covariance_band(ar, ma, steps)
        gram, log_determinant = self._with_gaps(band, columns, ar) if len(self.gaps) else self._whole(band, columns)
        coefficients = np.zeros(0)
        if len(gram) > 1:  # the ridge settles regressors that repeat each other, or that differencing removes
            ridge = 1e-10 * np.diag(1 + gram.diagonal()[1:])
            coefficients = np.linalg.solve(gram[1:, 1:] + ridge, gram[1:, 0])
        variance = max(float(gram[0, 0] - gram[0, 1:] @ coefficients) / self.count, 1e-14)
        log_likelihood = -0.5 * (self.count * (np.log(2 * np.pi * variance) + 1) + log_determinant)
        return ArimaFit(ar, ma, coefficients, variance, float(log_likelihood))

    def _whole(self, band: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, float]:
        factor, failed = scipy.linalg.lapack.dpbtrf(band.T, lower=1, overwrite_ab=1)
        if failed:  # rounding, next to a repeated unit root
            return columns.T @ columns, 1e3 * self.count
        whitened = scipy.linalg.lapack.dtbtrs(factor, columns, uplo="L", overwrite_b=1)[0]
        return whitened.T @ whitened, 2 * np.log(factor[0]).sum()

    def _with_gaps(self, band: np.ndarray, columns: np.ndarray, ar: np.ndarray) -> tuple[np.ndarray, float]:
        """Each gap is an unknown that is integrated out. Placed among the steps that it touches, it keeps the band."""
        steps, whole = len(columns), np.convolve(ar, self.orders.differencing)
        order = np.argsort(np.append(np.arange(steps), self.gaps - self.lost + len(whole) / 2), kind="stable")
        step_places, gap_places = np.split(np.argsort(order), [steps])
        step, lag = np.nonzero((band != 0) & (np.arange(steps)[:, None] + np.arange(band.shape[1]) < steps))
        touched = self.gaps[:, None] - self.lost + np.arange(len(whole))
        effects = np.where(touched < len(ar) - 1, np.pad(self.orders.differencing, (0, len(ar) - 1)), whole)
        gap, reach = np.nonzero((effects != 0) & (touched >= 0) & (touched < steps))
        rows = np.concatenate([step_places[step], gap_places[gap], gap_places])
        others = np.concatenate([step_places[step + lag], step_places[touched[gap, reach]], gap_places])
        entries = np.concatenate([band[step, lag], effects[gap, reach], np.full(len(gap_places), -1 / DIFFUSE)])
        width = int(np.abs(rows - others).max())
        system = np.zeros((3 * width + 1, len(order)), order="F")
        system[2 * width + rows - others, others] = system[2 * width + others - rows, rows] = entries
        sides = np.zeros((len(order), columns.shape[1]), order="F")
        sides[step_places] = columns
        factor, _, solution, _ = scipy.linalg.lapack.dgbsv(width, width, system, sides, overwrite_ab=1)
        return sides.T @ solution, np.log(np.abs(factor[2 * width])).sum()

    def maximise(self) -> ArimaFit:
        starts = self.orders.starts()
        if not len(starts[0]):
            return self.at(*self.orders.polynomials(starts[0]))
        first, *others = sorted((self._least_squares(start) for start in starts), key=self._loss)
        rivals = [start for start in others if np.abs(start - first).max() > OTHER_PEAK]
        bounds, options = [(-EDGE, EDGE)] * len(first), {"ftol": 1e-5 / self.count, "gtol": 1e-5, "maxiter": 100}
        peaks = [
            scipy.optimize.minimize(
                self._loss_and_slope, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
            )
            for start in (first, *rivals)
        ]
        return self.at(*self.orders.polynomials(min(peaks, key=lambda peak: peak.fun).x))

    def _least_squares(self, start: np.ndarray) -> np.ndarray:
        """Conditional least squares: quick, and biased near a unit root, so only a starting value."""
        if len(self._rough) <= len(start):
            return start
        angles = scipy.optimize.leastsq(
            self._conditional_errors,
            start + 0.1,  # its first step is sized by the starting values
            ftol=1e-3,
            factor=1,
            maxfev=8 * (len(start) + 1),
            full_output=True,
        )[0]
        return np.clip(angles, -START_EDGE, START_EDGE)

    def _conditional_errors(self, angles: np.ndarray) -> np.ndarray:
        ar, ma = self.orders.polynomials(angles)
        return divide(multiply(self._rough, ar), ma)

    @cached_property
    def _rough(self) -> np.ndarray:
        """The differenced series less its regression, with zeros wherever a gap reaches."""
        missing = np.zeros(len(self.differenced) + self.lost)
        missing[self.gaps] = 1
        whole = self.differenced * (np.convolve(missing, np.abs(self.orders.differencing), "valid") == 0)[:, None]
        return whole[:, 0] - whole[:, 1:] @ np.linalg.lstsq(whole[:, 1:], whole[:, 0])[0]

    def _loss(self, angles: np.ndarray) -> float:
        return -self.at(*self.orders.polynomials(angles)).log_likelihood / self.count

    def _loss_and_slope(self, angles: np.ndarray) -> tuple[float, np.ndarray]:
        loss, nudges = self._loss(angles), np.where(angles > 0, -NUDGE, NUDGE)
        return loss, np.array([self._loss(angles + nudge) - loss for nudge in np.diag(nudges)]) / nudges
