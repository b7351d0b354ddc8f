"""The Holt-Winters recursion, for many series or many trial parameters at once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tccast.models.classical.panel import first_steps, rows_by_start

# A series' parameters are one vector: four shares, then the first level, trend and season.
SHARES, LEVEL, TREND, SEASON = slice(0, 4), 4, 5, slice(6, None)
SMALLEST_LEVEL = 1e-6  # of a multiplicative series, whose mean is scaled to 1


def share_bounds(season: int, damped: bool) -> np.ndarray:
    """[4, 2], in the order of `weights`."""
    unit = (1e-4, 1 - 1e-4)
    return np.array([unit, unit, unit if season > 1 else (0, 0), (0.8, 0.98) if damped else (1, 1)])


def weights(shares: np.ndarray, season: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Alpha, beta, gamma and phi of the error-correction form, from shares of the room that each has.

    Beta is kept under alpha, as usual, and under the limit past which old errors would grow instead of fade.
    """
    alpha, trend_share, season_share, phi = shares
    gamma = season_share * (1 - alpha)
    stable = (2 - alpha - gamma) * (1 - np.cos(2 * np.pi / max(season, 2)))
    return alpha, trend_share * np.minimum(alpha, stable), gamma, phi


@dataclass
class Recursion:
    """`parameters` is [parameters, ..., series]; season 0 belongs to step 0. A gap moves the states on, uncorrected."""

    parameters: np.ndarray
    multiplicative: bool

    def __post_init__(self) -> None:
        self.level, self.seasons = self.parameters[LEVEL].copy(), self.parameters[SEASON].copy()
        self.trend = np.zeros_like(self.level)  # until the series starts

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
