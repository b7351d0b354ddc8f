"""Where the origins lie, and how often models are fitted, when the user does not say."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tccast.core.dataset import Dataset
from tccast.core.grid import DAY, YEAR
from tccast.core.series import first_steps

USUAL_WINDOWS = 12  # horizons that do not overlap; with half as many, even a gain of a third is seldom beyond chance
FEWEST_WINDOWS = 3
GROWTH_PER_FIT = 0.1  # a model is fitted again when its history has grown by this share
MOST_FITS = 6
# (the most origins, the share of the wanted fits), from the most evidence to the least work
_LADDER = ((100, 1), (50, 1), (50, 0.5), (25, 0.5), (25, 0), (12, 0), (8, 0), (6, 0), (4, 0), (3, 0))
_FEWEST_FORECASTS = 48  # origins times series, which is how low a budget may push a small panel


class Schedule(NamedTuple):
    origins: int
    step: int
    fits: int

    @property
    def span(self) -> int:
        return (self.origins - 1) * self.step

    def tested(self, horizon: int) -> int:
        """How many different steps are scored."""
        return horizon + (self.origins - 1) * min(self.step, horizon)


def usual_span(dataset: Dataset, horizon: int, season: int | None) -> int:
    """Steps from the first origin to the last: a year or twelve horizons, as far as the history allows.

    The test takes a third of the history. It may take two fifths to reach a year or three horizons.
    """
    year = round(YEAR / dataset.grid.seconds) if dataset.grid.seconds else 0
    length, season = _usual_length(dataset), season or next(iter(dataset.grid.seasons), 1)
    needed = min(max(year + horizon, FEWEST_WINDOWS * horizon), length * 2 // 5, length - 2 * season)
    span = min(max(year, (USUAL_WINDOWS - 1) * horizon), max(length // 3, needed) - horizon)
    spare = length - horizon - 2 * season  # the classical models need two seasons
    if spare < horizon:
        spare = length - horizon - 1 - season  # and seasonal naive needs one
    if spare >= 0:
        span = min(span, spare)
    return max(span, 0)


def longer_span(dataset: Dataset, horizon: int, season: int, span: int) -> int:
    """Up to three times as long, while two fifths of the history and two seasons are left to learn from."""
    length = _usual_length(dataset)
    return max(span, min(3 * (span + horizon), length * 3 // 5, length - 2 * season) - horizon)


def schedules(dataset: Dataset, horizon: int, span: int, series: int) -> list[Schedule]:
    """Ways to cover the span, from the most evidence to the least work."""
    fewest = min(math.ceil(_FEWEST_FORECASTS / series), USUAL_WINDOWS)
    return list(dict.fromkeys(schedule(dataset, horizon, span, *rung) for rung in _LADDER if rung[0] >= fewest))


def schedule(dataset: Dataset, horizon: int, span: int, most_origins: int, fit_share: float) -> Schedule:
    step = _step(dataset, horizon, span, most_origins)
    origins, growth = span // step + 1, span / max(_usual_length(dataset) - horizon - span, 1)
    fits = math.ceil(fit_share * min(math.ceil(growth / GROWTH_PER_FIT), MOST_FITS))
    return Schedule(origins, step, int(np.clip(fits, 1, origins)))


@lru_cache(maxsize=1)
def _usual_length(dataset: Dataset) -> int:
    """Series at least this long hold three quarters of the data. So a few new products do not shorten the test."""
    lengths = dataset.steps - first_steps(dataset.values)
    return int(np.quantile(lengths, 0.25, weights=lengths, method="inverted_cdf"))


def _step(dataset: Dataset, horizon: int, span: int, most: int) -> int:
    """Origins keep to one time of day, as forecasts do, and pass through every day of the week or month of the year."""
    day = round(DAY / (dataset.grid.seconds or DAY))
    stride = day if day > 1 and span >= USUAL_WINDOWS * day else 1
    cycle = next((steps // stride for steps in dataset.grid.seasons if steps > stride), 1)
    least = math.ceil((span // most + 1) / stride)
    usable = [stride * count for count in range(least, least + horizon + cycle) if math.gcd(count, cycle) == 1]
    # Origins closer than a quarter of the horizon add work, but next to no evidence.
    return max((step for step in usable if step <= min(horizon // 4, span // USUAL_WINDOWS)), default=usable[0])
