"""Which cycles a data set has, and which of them to give a model that takes one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tccast.core.grid import Grid
from tccast.core.series import centred, means, slopes

SAMPLED_SERIES = 64
SAMPLED_STEPS = 20_000
LONGEST_FOUND = 400
CLEAR = 0.4  # the autocorrelation of a cycle that may overrule the calendar
ABSENT = 0.1
SHOWS = 0.95  # a cycle shows if values differ less over the whole of it than over half of it, by this factor
BETTER = 0.9  # a longer season has fewer cycles to learn from, so it must forecast better by this factor
AVERAGED_CYCLES = 4


@dataclass(frozen=True)
class Seasons:
    best: int  # 1 for none
    shown: tuple[int, ...]


def sampled(values: np.ndarray, steps: int = SAMPLED_STEPS) -> np.ndarray:
    """The latest steps of evenly spread series: enough to judge a panel by, however large it is."""
    return values[sampled_rows(len(values)), -steps:]


def sampled_rows(count: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, SAMPLED_SERIES)).astype(int)


def mean_autocorrelation(values: np.ndarray, lags: int) -> np.ndarray:
    """Lags 0 to `lags` of [series, steps], averaged over the series that vary. NaN if none does."""
    deviations = centred(values)
    size = 1 << (values.shape[1] + lags).bit_length()
    products = np.fft.irfft(np.abs(np.fft.rfft(deviations, size)) ** 2, size)[:, : lags + 1]
    products = products[products[:, 0] > 1e-20 * np.nansum(values**2, axis=1)]
    return (products / products[:, :1]).mean(axis=0) if len(products) else np.full(lags + 1, np.nan)


def find_seasons(training: np.ndarray, grid: Grid, horizon: int) -> Seasons:
    """The shortest cycle, every longer one of the calendar that the training steps show, and the best of them."""
    values = sampled(training)
    shortest = _shortest_cycle(values, grid)
    shown, best = [shortest], shortest
    for cycle in grid.seasons:
        if shortest < cycle < values.shape[1] and _shows(values, cycle, shown[-1]):
            shown.append(cycle)
            if _error_ratio(values, cycle, best, horizon) < BETTER:
                best = cycle
    return Seasons(best, tuple(cycle for cycle in shown if cycle > 1))


def _shortest_cycle(values: np.ndarray, grid: Grid) -> int:
    """The frequency's usual season, unless the values show no sign of it and a clear sign of another."""
    steps = values.shape[1]
    usual = grid.seasons[0] if grid.seasons and grid.seasons[0] < steps else 1
    longest = min(steps // 3, LONGEST_FOUND)
    # Differences take out the trend, but bury a slow cycle in noise; so levels get a turn too.
    changes = mean_autocorrelation(np.diff(values), max(2 * longest + 1, usual))
    levels = mean_autocorrelation(_detrended(values), max(2 * longest + 1, usual))
    if usual > 1:
        overlap = 1 - usual / steps  # the most that an autocorrelation at this lag can reach
        sign = max(changes[usual], _prominence(levels, usual)) / overlap
        if not sign < ABSENT or steps < 1.5 * usual:
            return usual
        if steps < 2 * usual:
            return 1  # most models cannot fit a season from so little, which is too high a price for no sign of it
    if longest < max(2, usual):
        return usual
    floor = max(CLEAR if usual > 1 else CLEAR / 2, 3 / np.sqrt(steps))
    found = _cycle(changes, longest, floor) or _cycle(levels, longest, max(floor, CLEAR))
    if not found or (usual > 1 and found > 6 * usual):
        return usual  # the calendar's longer cycles are weighed next
    return next((season for season in grid.seasons if abs(season - found) <= found // 20), found)


def _shows(values: np.ndarray, cycle: int, shorter: int) -> bool:
    """Half of the cycle is rounded to whole shorter ones, so that those explain nothing of the difference."""
    if values.shape[1] - cycle < max(3 * shorter, cycle // 4):
        return False
    half = max(1, cycle // shorter // 2) * shorter
    return _ratio(_misses(values, [cycle], cycle), _misses(values, [half], cycle)) < SHOWS


def _error_ratio(values: np.ndarray, cycle: int, other: int, horizon: int) -> float:
    """How one season forecasts the training steps against another, over the same steps."""
    start = max(cycle, other)
    return _ratio(_seasonal_error(values, cycle, horizon, start), _seasonal_error(values, other, horizon, start))


def _seasonal_error(values: np.ndarray, season: int, horizon: int, start: int) -> np.ndarray:
    """[series]: the MAE of repeating the last season, or the mean of the last few if that is better."""
    ages = np.linspace(0, horizon - 1, 4).astype(int) // season + 1  # in seasons, for steps across the horizon
    errors = [
        np.mean([_misses(values, season * (age + np.arange(count)), start) for age in ages], axis=0)
        for count in (1, AVERAGED_CYCLES)
    ]
    return np.minimum(*errors)


def _misses(values: np.ndarray, lags: Sequence[int] | np.ndarray, start: int) -> np.ndarray:
    """[series]: the MAE from `start` on of the mean of the values `lags` steps before, where there are any."""
    steps, longest = values.shape[1], max(lags)
    padded = np.pad(values, ((0, 0), (longest, 0)), constant_values=np.nan)
    earlier = np.stack([padded[:, longest + start - lag : longest + steps - lag] for lag in lags])
    counts = (~np.isnan(earlier)).sum(axis=0)
    misses = np.abs(values[:, start:] - np.nansum(earlier, axis=0) / np.where(counts > 0, counts, np.nan))
    return np.where(np.isnan(misses).all(axis=1), np.nan, means(misses))


def _ratio(errors: np.ndarray, others: np.ndarray) -> float:
    """The geometric mean over the series, so that each counts alike."""
    comparable = (others > 0) & ~np.isnan(errors)
    if not comparable.any():
        return 1.0
    return float(np.exp(np.log(np.clip(errors[comparable] / others[comparable], 0.1, 10)).mean()))


def _detrended(values: np.ndarray) -> np.ndarray:
    return values - slopes(values) * np.arange(values.shape[1])


def _prominence(correlation: np.ndarray, lag: int) -> float:
    """A cycle correlates with itself, and more so than with its opposite phase."""
    return float(min(correlation[lag], correlation[lag] - correlation[lag // 2 : lag].min()))


def _cycle(correlation: np.ndarray, longest: int, floor: float) -> int:
    """The shortest lag that is about as strong as any and shows again at its double, or 0."""
    lags = np.arange(2, longest + 1)
    tops = lags[(correlation[lags] > correlation[lags - 1]) & (correlation[lags] >= correlation[lags + 1])]
    peaks = [lag for lag in tops if _prominence(correlation, lag) > floor]
    peaks = [lag for lag in peaks if _prominence(correlation, 2 * lag) > floor / 2 or correlation[2 * lag] > floor]
    if not peaks:
        return 0
    first = next(lag for lag in peaks if correlation[lag] >= 0.75 * correlation[peaks].max())
    # A smooth cycle has a flat peak. Its multiples tell the neighbouring lags apart.
    near = range(max(2, first - first // 6), first + first // 6 + 1)
    count = min(8, (len(correlation) - 1) // near[-1])
    return int(max(near, key=lambda lag: correlation[lag * np.arange(1, count + 1)].sum()))
