"""Lags and rolling statistics of any window, each read from running totals in constant time."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from tccast.core.history import fill_gaps
from tccast.core.series import spans

BASE_CYCLES = 4  # the base forecast averages this many seasons
LEVEL_CYCLES = (1, 2, 8, 16, 52, 260)
SHAPE_CYCLES = (1, 2, 12, 52, 260)
LONG_CYCLES = (1, 3, 8)
ECHO_CYCLES = 5
DRIFT_CYCLES = (3, 12)
RECENT_STEPS = 24  # the least that the recent half of the scale looks back
PLAIN_LAGS = 7  # latest values
FEWEST_CHANGES = 3
EVER = 2**40

Columns = dict[str, np.ndarray]


class Totals:
    """Running totals of some series. They start at step 0, so no later value can touch even their rounding."""

    def __init__(self, values: np.ndarray, zeros: np.ndarray, periods: tuple[int, ...]) -> None:
        self.periods, self.starts = periods, spans(values)[0]
        filled, observed = fill_gaps(values, periods[0]), ~np.isnan(values)
        self.sums = {period: _running(filled, period) for period in {1, *periods}}
        self.zeros, self.observed = _running(zeros), _running(observed)
        self.changes = {}
        for period in self.sums:
            changes = np.zeros(values.shape)
            np.subtract(values[:, period:], filled[:, :-period], out=changes[:, period:], where=observed[:, period:])
            self.changes[period] = _running(np.abs(changes, out=changes))


@dataclass(frozen=True, eq=False)
class Lookback:
    """The past as seen from some origins. Every statistic stops at its series' start.

    `rows` and `origins` are [windows, 1]; `ahead` is [windows or 1, steps], counted from 0.
    """

    totals: Totals
    rows: np.ndarray
    origins: np.ndarray
    ahead: np.ndarray

    @cached_property
    def starts(self) -> np.ndarray:
        return np.minimum(self.totals.starts[self.rows], self.origins - 1)

    def mean(self, length: int | np.ndarray, back: int | np.ndarray = 0) -> np.ndarray:
        """The mean of the `length` steps that end `back` steps before the origin."""
        starts = self.starts
        end = np.clip(self.origins - back, starts + 1, self.origins)
        start = np.clip(end - length, starts, None)
        return self._between(self.totals.sums[1], start, end) / (end - start)

    def cycles(self, period: int, most: int) -> np.ndarray:
        """How many whole cycles there are, up to `most`."""
        return np.minimum((self.origins - self.starts) // period, most)

    def level(self, period: int, most: int) -> np.ndarray:
        """The mean of the last whole cycles, or of everything before the first is complete."""
        return self.mean(np.maximum(self.cycles(period, most), 1) * period)

    def shape(self, period: int, most: int) -> np.ndarray:
        """How far the forecast step's phase lay above the level in the last whole cycles; 0 without one."""
        cycles = self.cycles(period, most)
        end = self.origins + self.ahead % period
        phase = self._between(self.totals.sums[period], end - cycles * period, end) / np.maximum(cycles, 1)
        return phase - np.where(cycles > 0, self.level(period, most), 0)

    def growth(self, length: int, back: int) -> np.ndarray:
        """The last `length` steps against those `back` steps earlier; 0 if the series is younger than that."""
        length_known = np.clip(self.origins - self.starts - back, 0, length)
        window = np.maximum(length_known, 1)
        return np.where(length_known > 0, self.mean(window) - self.mean(window, back), 0)

    def change(self, period: int, length: int) -> np.ndarray:
        """The mean absolute change over one period, in the last `length` steps; NaN with too few changes."""
        start = np.minimum(np.maximum(self.origins - length, self.starts + period), self.origins)
        pairs = self._between(self.totals.observed, start, self.origins)
        enough = pairs >= (FEWEST_CHANGES if period > 1 else 1)
        return self._between(self.totals.changes[period], start, self.origins) / np.where(enough, pairs, np.nan)

    def zero_share(self, length: int) -> np.ndarray:
        start = np.maximum(self.origins - length, self.starts)
        return self._between(self.totals.zeros, start, self.origins) / (self.origins - start)

    def echo(self, period: int, width: int, reference: int) -> np.ndarray:
        """How the level moved from the origin to around the forecast step, on average in earlier long cycles."""
        total, count = np.zeros(1), np.zeros(1)
        for back in range(period, (ECHO_CYCLES + 1) * period, period):
            seen = (self.origins - back - reference >= self.starts) & (self.ahead + width // 2 < back)
            if seen.any():
                move = self.mean(width, back - self.ahead - width // 2 - 1) - self.mean(reference, back)
                total, count = total + move * seen, count + seen
        return total / np.maximum(count, 1)

    def _between(self, running: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        offsets = self.rows * running.shape[1]
        return running.take(offsets + end) - running.take(offsets + start)


def base_and_scale(past: Lookback) -> tuple[np.ndarray, np.ndarray]:
    """The forecast that the model corrects, and the unit that it corrects it in: 0 if nothing has ever changed."""
    season = past.totals.periods[0]
    level = past.level(season, BASE_CYCLES)
    overall, recent = past.change(season, EVER), past.change(season, max(BASE_CYCLES * season, RECENT_STEPS))
    scale = (overall + np.where(np.isnan(recent), overall, recent)) / 2
    scale = np.where(np.isnan(scale), past.change(1, EVER), scale)
    return level + past.shape(season, BASE_CYCLES), np.where(scale > 1e-9 * np.abs(level), scale, 0)


def plain_lags(past: Lookback) -> Columns:
    """The latest values, and those at the forecast step's phase in the last cycles."""
    columns = {f"latest values, {back + 1} back": past.mean(1, back) for back in range(PLAIN_LAGS)}
    for period, cycles in product(past.totals.periods, range(1, BASE_CYCLES + 1)):
        if period > 1:
            columns[f"cycle of {period} steps, {cycles} back"] = past.mean(1, cycles * period - 1 - past.ahead % period)
    return columns


def corrections(past: Lookback) -> Columns:
    """Ways in which the future may differ from the base forecast, in the data's units. Names start with a group."""
    season, *long_periods = past.totals.periods
    level = past.level(season, BASE_CYCLES)
    columns = {f"level, last {n * season}": past.level(season, n) - level for n in LEVEL_CYCLES}
    columns |= {f"trend, last {(n + 1) * season}": _drift(past, n) for n in DRIFT_CYCLES}
    if season > 1:
        columns |= _seasonal_corrections(past, level)
    for period in long_periods:
        columns |= _long_corrections(past, period)
    return columns


def _drift(past: Lookback, cycles: int) -> np.ndarray:
    """What the base forecast misses by being old, if the trend of the last cycles goes on."""
    season = past.totals.periods[0]
    age = (past.cycles(season, BASE_CYCLES) + 1) / 2 + past.ahead // season
    span = np.maximum(past.cycles(season, cycles + 1) - 1, 1)
    return age * (past.mean(season) - past.mean(season, span * season)) / span


def _seasonal_corrections(past: Lookback, level: np.ndarray) -> Columns:
    season = past.totals.periods[0]
    shape = past.shape(season, BASE_CYCLES)
    columns = {f"season, last {n * season}": past.shape(season, n) - shape for n in SHAPE_CYCLES}
    # Near 1 where the season explains nothing, so that only such series shed their seasonal shape.
    seasonal, stepwise = past.change(season, EVER), past.change(1, EVER)
    doubt = np.fmin(seasonal / np.where(stepwise > 0, stepwise, np.nan), 1) ** 4
    columns["season, doubtful"] = doubt * shape
    relative_shape = np.clip(shape / np.where(level > 0, level, np.inf), -1, 1)
    columns["season, growing"] = _drift(past, DRIFT_CYCLES[-1]) * relative_shape
    for length in sorted({1, min(3, season - 1), season // 2}):
        columns[f"latest values, last {length}"] = doubt * (past.mean(length) - level)
        columns[f"latest values, last {length} against {season} before"] = past.growth(length, season)
    return columns


def _long_corrections(past: Lookback, period: int) -> Columns:
    """From a cycle longer than the season: the week in hourly data, the year in daily data."""
    season, group, columns = past.totals.periods[0], f"cycle of {period} steps", {}
    for n in LONG_CYCLES:
        excess = past.shape(period, n) - past.shape(season, n * period // season)
        columns[f"{group}, last {n}"] = np.where(past.cycles(period, 1) > 0, excess, 0)
    for length in sorted({1, season}):
        columns[f"{group}, last {length} against one before"] = past.growth(length, period)
    for width in (season, BASE_CYCLES * season):
        if 2 * width < period:
            columns[f"{group}, {width} around the step"] = past.echo(period, width, BASE_CYCLES * season)
    return columns


def prior_weights(season: int) -> dict[str, float]:
    """What a series too short to say gets: a level that leans to the latest season, and half of its long trend."""
    return {f"level, last {season}": 0.5, f"trend, last {(DRIFT_CYCLES[-1] + 1) * season}": 0.5, "season, growing": 0.5}


def conditions(past: Lookback) -> Columns:
    """What kind of series this is at the origin, in the data's units."""
    season = past.totals.periods[0]
    return {
        "level, itself": past.level(season, BASE_CYCLES),
        "season, itself": past.shape(season, BASE_CYCLES),
        "volatility, last season": past.change(season, max(season, FEWEST_CHANGES)),
        "volatility, last seasons": past.change(season, max(BASE_CYCLES * season, RECENT_STEPS)),
        **{f"volatility, over {period}": past.change(period, EVER) for period in sorted({1, *past.totals.periods[1:]})},
    }


def _running(values: np.ndarray, period: int = 1) -> np.ndarray:
    """Column t is the sum of the values 1, 2, ... periods before step t."""
    rows, steps = values.shape
    running = np.zeros((rows, steps + period + -steps % period), np.int32 if values.dtype == bool else float)
    running[:, period : period + steps] = values
    cycles = running.reshape(rows, -1, period)
    np.cumsum(cycles, axis=1, out=cycles)
    return running
