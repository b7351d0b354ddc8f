"""A series as a trend, its seasons and a remainder."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tccast.core.history import fill_gaps
from tccast.data.exploration.stretch import NothingToShow, observed_steps, require_variation

MOST_STEPS = 6_000
FEWEST_CYCLES = 3  # that are decomposed of a long series, however long its season
SEASON_WINDOW = 11  # in cycles: MSTL's first window, so that one season is smoothed as the first of several is
TREND_SHARE = 0.25  # of the steps, in each local line of a series without a season
FEWEST_OBSERVED = 0.2  # below this share of the steps, the filling would be all that shows


@dataclass(frozen=True, eq=False)
class Decomposition:
    """The parts add up to `values`. The remainder is NaN at gaps."""

    steps: slice
    values: np.ndarray
    trend: np.ndarray
    seasons: dict[int, np.ndarray]

    @property
    def method(self) -> str:
        return {0: "LOESS", 1: "STL"}.get(len(self.seasons), "MSTL")

    @property
    def remainder(self) -> np.ndarray:
        return self.values - self.trend - sum(self.seasons.values())

    def strength(self, part: np.ndarray) -> float:
        """From 0 to 1: how much of the variance of the part and the remainder together is the part's."""
        together = np.nanvar(part + self.remainder)
        if together <= 1e-12 * np.nanvar(self.values):  # nothing but rounding
            return 0.0
        return float(max(0, 1 - np.nanvar(self.remainder) / together))


def decompose(values: np.ndarray, seasons: Sequence[int], most_steps: int = MOST_STEPS) -> Decomposition:
    """Of the latest steps of one series, with those of the ascending seasons that come round more than twice."""
    span = observed_steps(values)
    start = max(span.start, span.stop - max(most_steps, FEWEST_CYCLES * min(seasons, default=0)))
    steps = slice(start + observed_steps(values[start:]).start, span.stop)
    values = values[steps]
    require_variation(values)
    if np.isnan(values).mean() > 1 - FEWEST_OBSERVED:
        raise NothingToShow("Nearly all of the steps are gaps, which leaves too little to decompose.")
    periods = [season for season in seasons if 2 * season < len(values)]
    filled = fill_gaps(values[None], min(periods, default=1))[0]
    trend, parts = _loess_parts(filled, periods) if periods else (_trend(filled), [])
    return Decomposition(steps, values, trend, dict(zip(periods, parts, strict=True)))


def _loess_parts(values: np.ndarray, periods: list[int]) -> tuple[np.ndarray, list[np.ndarray]]:
    from statsmodels.tsa.seasonal import MSTL, STL

    # Slow curves are fitted at every tenth of a season and joined by lines, which is many times as fast.
    jump = math.ceil(periods[0] / 10)
    jumps = {"trend_jump": jump, "low_pass_jump": jump}
    if len(periods) == 1:
        fit = STL(values, period=periods[0], seasonal=SEASON_WINDOW, **jumps).fit(inner_iter=2)
    else:
        fit = MSTL(values, periods=periods, stl_kwargs={**jumps, "inner_iter": 2}).fit()
    return fit.trend, list(fit.seasonal.reshape(len(values), -1).T)


def _trend(values: np.ndarray) -> np.ndarray:
    from statsmodels.nonparametric.smoothers_lowess import lowess

    count = len(values)
    share = max(TREND_SHARE, 7 / count)
    return lowess(values, np.arange(count), frac=share, it=0, delta=count / 50, return_sorted=False)
