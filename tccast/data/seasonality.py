"""Which season a data set has."""

import numpy as np

from tccast.core.dataset import Dataset
from tccast.core.series import centred, slopes

SAMPLED_SERIES = 64
SAMPLED_STEPS = 20_000
LONGEST_FOUND = 400
CLEAR = 0.4  # the autocorrelation of a cycle that may overrule the calendar
ABSENT = 0.1


def sampled(values: np.ndarray, steps: int = SAMPLED_STEPS) -> np.ndarray:
    """The latest steps of evenly spread series: enough to judge a panel by, however large it is."""
    rows = np.linspace(0, len(values) - 1, min(len(values), SAMPLED_SERIES)).astype(int)
    return values[rows, -steps:]


def mean_autocorrelation(values: np.ndarray, lags: int) -> np.ndarray:
    """Lags 0 to `lags` of [series, steps], averaged over the series that vary. NaN if none does."""
    deviations = centred(values)
    size = 1 << (values.shape[1] + lags).bit_length()
    products = np.fft.irfft(np.abs(np.fft.rfft(deviations, size)) ** 2, size)[:, : lags + 1]
    products = products[products[:, 0] > 1e-20 * np.nansum(values**2, axis=1)]
    return (products / products[:, :1]).mean(axis=0) if len(products) else np.full(lags + 1, np.nan)


def propose_season(dataset: Dataset, training_steps: int) -> int:
    """The frequency's usual season, unless the training steps show no sign of it and a clear sign of another."""
    usual = next((season for season in dataset.grid.seasons if 2 * season <= training_steps), 1)
    values = sampled(dataset.values[:, :training_steps])
    longest = min(values.shape[1] // 3, LONGEST_FOUND)
    if longest < 2 or usual > longest:
        return usual
    # Differences take out the trend, but bury a slow cycle in noise; so levels get a turn too.
    changes = mean_autocorrelation(np.diff(values), 2 * longest + 1)
    levels = mean_autocorrelation(_detrended(values), 2 * longest + 1)
    if usual > 1 and not max(changes[usual], _prominence(levels, usual)) < ABSENT:
        return usual
    floor = max(CLEAR if usual > 1 else CLEAR / 2, 3 / np.sqrt(values.shape[1]))
    found = _cycle(changes, longest, floor) or _cycle(levels, longest, max(floor, CLEAR))
    if usual > 1 and found > 6 * usual:
        return usual  # a yearly swing in daily data is no better a baseline than last week
    return next((season for season in dataset.grid.seasons if abs(season - found) <= found // 20), found) or usual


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
