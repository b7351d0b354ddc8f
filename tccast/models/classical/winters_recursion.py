"""The Holt-Winters recursion, for many series or many trial parameters at once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tccast.core.series import first_steps
from tccast.models.classical.panel import rows_by_start

# A series' parameters are one vector: four shares, then the first level, trend and season.
SHARES, LEVEL, TREND, SEASON = slice(0, 4), 4, 5, slice(6, None)
SMALLEST_LEVEL = 1e-6  # of a multiplicative series, whose mean is scaled to 1


def share_bounds(season: int, damped: bool) -> np.ndarray:
    """[4, 2], in the order of `weights`."""
    unit = (1e-4, 1 - 1e-4)
    return np.array([unit, unit, (1e-6, unit[1]) if season > 1 else (0, 0), (0.8, 0.98) if damped else (1, 1)])


def weights(shares: np.ndarray, season: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Alpha, beta, gamma and phi of the error-correction form, from shares of the room that each has.

    Beta is kept under alpha, as usual, and under the limit past which old errors would grow instead of fade.
    """
    alpha, trend_share, season_share, phi = shares
    gamma = season_share * (1 - alpha)
    period = max(season, 2)
    # A lower bound on the frequency at which the trend and the season start to feed each other.
    frequency = 2 / period * (np.pi - np.arctan2(gamma * np.tan(np.pi / period), alpha))
    stable = (2 - alpha - gamma) * (1 - np.cos(frequency))
    stable = stable + 1e-5 / (gamma + 1e-12)  # a season that hardly learns has nothing to feed back
    return alpha, trend_share * np.minimum(alpha, stable), gamma, phi


@dataclass
class Recursion:
    """`parameters` is [parameters, ..., series]; season 0 belongs to step 0. A gap moves the states on, uncorrected."""

    parameters: np.ndarray
    multiplicative: bool
    horizon: int = 0

    def __post_init__(self) -> None:
        self.level, self.seasons = self.parameters[LEVEL].copy(), self.parameters[SEASON].copy()
        self.trend = np.zeros_like(self.level)  # until the series starts
        self.reach = np.cumsum(np.repeat(self.parameters[SHARES][-1:], self.horizon, axis=0).cumprod(axis=0), axis=0)

    def forecast(self, origin: int, ahead: np.ndarray) -> np.ndarray:
        """[ahead, ..., series] from the present states; 0 ahead is the origin's own step."""
        base = self.level + self.reach[ahead] * self.trend
        seasons = self.seasons[(origin + ahead) % len(self.seasons)]
        return base * seasons if self.multiplicative else base + seasons

    def errors(self, values: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Each step from the first value on, with its one-step error, once the states have taken it in."""
        alpha, beta, gamma, phi = weights(self.parameters[SHARES], len(self.seasons))
        season_share, starts = self.parameters[2], rows_by_start(first_steps(values))
        observed = np.ascontiguousarray(~np.isnan(values).T, dtype=float)
        any_gap, by_step = (observed == 0).any(axis=1).tolist(), np.ascontiguousarray(np.nan_to_num(values).T)
        for step in range(min(starts), len(by_step)):
            if step in starts:
                self.trend[..., starts[step]] = self.parameters[TREND][..., starts[step]]
            season, value = self.seasons[step % len(self.seasons)], by_step[step]
            self.trend *= phi
            self.level += self.trend
            error = value - (self.level * season if self.multiplicative else self.level + season)
            if any_gap[step]:
                error *= observed[step]
            change = error / season if self.multiplicative else error
            self.level += alpha * change
            self.trend += beta * change
            if self.multiplicative:
                np.maximum(self.level, SMALLEST_LEVEL, out=self.level)
                share = season_share * observed[step] if any_gap[step] else season_share
                season += share * (value / self.level - season)
            else:
                season += gamma * error
            yield step, error


def variance_growth(parameters: np.ndarray, unseen: np.ndarray, horizon: int, factors: np.ndarray | None) -> np.ndarray:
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
        convolved = np.fft.irfft(np.fft.rfft(factors**-2, 2 * horizon) * np.fft.rfft(squares, 2 * horizon))
        growth += factors**2 * convolved[..., :horizon] - np.cumsum(squares, axis=2)
    return np.maximum(growth, 1)
