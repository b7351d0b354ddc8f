"""SARIMA over a panel: each series is estimated once, then one Kalman filter carries them all from origin to origin."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import scipy

from tccast.core.forecast import Forecast
from tccast.core.history import History
from tccast.core.model import Context, Forecaster, Progress
from tccast.core.series import first_steps, location_and_scale, slices
from tccast.models.classical.arima_likelihood import DIFFUSE, ArimaFit, Likelihood, Orders
from tccast.models.classical.filters import divide
from tccast.models.classical.panel import likelihood_seconds, normal_forecast, observed_span, rows_by_start
from tccast.models.classical.parallel import map_fits
from tccast.models.classical.regressors import Regressors

BLOCK_ENTRIES = 60_000  # covariance entries filtered together: they stay in the processor's cache


def _estimate(job: tuple[np.ndarray, np.ndarray], orders: Orders) -> ArimaFit:
    values, regressors = job
    span = observed_span(values)
    return Likelihood(values[span], regressors[span], orders).maximise()


class KalmanFilter:
    """Several series in Harvey's form, differencing included. Variances are in units of the innovations'."""

    def __init__(self, fits: list[ArimaFit], differencing: np.ndarray, horizon: int) -> None:
        whole = [np.convolve(fit.ar, differencing) for fit in fits]
        self.size = size = max(len(whole[0]) - 1, len(fits[0].ma))
        self.feedback = np.array([-_padded(ar[1:], size) for ar in whole])
        shocks = np.array([_padded(fit.ma, size) for fit in fits])
        self.noise = shocks[:, :, None] * shocks[:, None]
        self.prior = np.array([_prior(fit, len(differencing) - 1, size) for fit in fits])
        echoes = [divide(_padded(np.ones(1), horizon), ar) for ar in whole]
        # [series, horizon, size]: the forecasts that follow from a state
        self.reading = np.array([scipy.linalg.convolution_matrix(echo, size)[:horizon] for echo in echoes])
        responses = (self.reading @ shocks[..., None])[..., 0] ** 2
        self.later_noise = np.cumsum(responses, axis=1) - responses
        self._restart()

    def _restart(self) -> None:
        self.seen = np.zeros((len(self.prior), 0))
        # Row 0 is the state and the rest its covariance, so that one product updates both. The extra row and column
        # stay zero: they are what a step shifts in.
        self.moments = np.zeros((len(self.prior), self.size + 2, self.size + 1))

    def forecasts(self, values: np.ndarray, origins: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Means and variances [series, horizon] from each origin. It goes on from the last call where it can."""
        done = self.seen.shape[1]
        if done > origins[0] or not np.array_equal(self.seen, values[:, :done], equal_nan=True):
            self._restart()
        starts, by_step = rows_by_start(first_steps(values)), np.ascontiguousarray(values.T)
        begun = np.maximum.accumulate(~np.isnan(by_step), axis=0)
        any_gap, by_step = (np.isnan(by_step) & begun).any(axis=1).tolist(), np.where(begun, by_step, 0)
        self.moments[~begun[self.seen.shape[1] - 1] | (not self.seen.size), 1:-1, :-1] = np.eye(self.size)
        for origin in origins:
            for step in range(max(self.seen.shape[1], min(starts)), origin):
                if step in starts:
                    self.moments[starts[step], 0] = 0
                    self.moments[starts[step], 1:-1, :-1] = self.prior[starts[step]]
                self._advance(by_step[step], any_gap[step])
            self.seen = values[:, :origin]
            spread = np.einsum("shi,shi->sh", self.reading @ self.moments[:, 1:-1, :-1], self.reading)
            yield (self.reading @ self.moments[:, 0, :-1, None])[..., 0], spread + self.later_noise

    def _advance(self, values: np.ndarray, any_gap: bool) -> None:
        moments = self.moments
        if any_gap:
            gaps = np.isnan(values)
            values = np.where(gaps, moments[:, 0, 0], values)
        gain = moments[:, 1, 1:] / moments[:, 1, :1]
        state = moments[:, 0, 1:] + gain * (values - moments[:, 0, 0])[:, None] + self.feedback * values[:, None]
        covariance = moments[:, 2:, 1:] - gain[:, :, None] * moments[:, 1, None, 1:]
        if any_gap:  # the value stays unknown, and its variance spreads through the state
            spread = self.feedback[gaps] + gain[gaps]
            covariance[gaps] += spread[:, :, None] * spread[:, None] * moments[gaps, 1, 0, None, None]
        moments[:, 0, :-1] = state
        np.add(covariance, self.noise, out=moments[:, 1:-1, :-1])


def _padded(values: np.ndarray, size: int) -> np.ndarray:
    return np.concatenate([values, np.zeros(size - len(values))])


def _prior(fit: ArimaFit, differences: int, size: int) -> np.ndarray:
    """The first state's covariance: stationary for the ARMA part, diffuse for what differencing removes."""
    transition, shock = np.eye(size, k=1), _padded(fit.ma, size)
    transition[:, 0] = -_padded(fit.ar[1:], size)
    covariance = scipy.linalg.solve_discrete_lyapunov(transition, np.outer(shock, shock), method="bilinear")
    if differences:
        unknown = scipy.linalg.convolution_matrix(fit.ar, differences)
        covariance[: len(unknown), : len(unknown)] += DIFFUSE * unknown @ unknown.T
    return (covariance + covariance.T) / 2


class ArimaForecaster(Forecaster):
    def __init__(self, history: History, context: Context, orders: Orders) -> None:
        values = history.values[history.targets]
        self.orders, self.regressors, self.levels = orders, Regressors(history, context), context.levels
        self.mean, self.scale = location_and_scale(values)
        jobs = list(zip((values - self.mean) / self.scale, self._tables(history), strict=True))
        self.fits: list[ArimaFit] = []
        for fit in map_fits(partial(_estimate, orders=orders), jobs, likelihood_seconds(history)):
            self.fits.append(fit)
            context.report(Progress(len(self.fits) / len(jobs)))
        size = max(len(fit.ar) + len(orders.differencing), len(fit.ma))
        self.blocks = slices(len(jobs), BLOCK_ENTRIES // size**2)
        self.filters: list[KalmanFilter] = []

    def _tables(self, history: History) -> np.ndarray:
        """[targets, steps + horizon, columns]. Without differencing, one more column stands for the mean."""
        tables = self.regressors.tables(history)
        return tables if len(self.orders.differencing) > 1 else np.dstack([tables, np.ones(tables.shape[:2])])

    def predict(self, history: History, origins: np.ndarray) -> Forecast:
        if not self.filters or self.filters[0].reading.shape[1] != history.horizon:
            self.filters = [KalmanFilter(self.fits[b], self.orders.differencing, history.horizon) for b in self.blocks]
        explained = np.matvec(self._tables(history), [fit.coefficients for fit in self.fits])
        errors = (history.values[history.targets] - self.mean) / self.scale - explained[:, : history.steps]
        moments = np.empty((len(origins), 2, len(errors), history.horizon))
        for block, kalman in zip(self.blocks, self.filters, strict=True):
            moments[:, :, block] = list(kalman.forecasts(errors[block], origins))
        point = moments[:, 0] + explained[:, origins[:, None] + np.arange(history.horizon)].swapaxes(0, 1)
        variance = np.maximum(moments[:, 1], 0) * np.array([[fit.variance] for fit in self.fits])
        # A point of the season that was never observed is still diffuse: give it the series' own variance.
        unseen = moments[:, 1] > DIFFUSE / 100 + 100 * np.concatenate([kalman.later_noise for kalman in self.filters])
        deviation = np.sqrt(np.where(unseen, 1, variance))
        return normal_forecast(self.mean + self.scale * point, self.scale * deviation, self.levels)
