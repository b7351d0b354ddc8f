"""Classical decomposition: whether a series has a season, and what each point of it adds or multiplies."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tccast.core.series import by_position, centred, means_by_position, observed_counts, slopes, spans, varies

SEASON_THRESHOLD = 2.705543  # chi-squared with one degree of freedom, at 90%
FEW_CYCLES = 5  # with fewer, even a pure wave may fail the test of its autocorrelation


def seasonal_pattern(values: np.ndarray, season: int, short_seasons: bool) -> tuple[np.ndarray, np.ndarray]:
    """Factors for positive series and offsets for the others, each [series, season]: 1 and 0 without a season."""
    factors, offsets = np.ones((len(values), season)), np.zeros((len(values), season))
    if season == 1 or values.shape[1] <= season:
        return factors, offsets
    starts, ends = spans(values)
    positive = np.fmin.reduce(values, axis=1, keepdims=True) > 0
    significant, few = is_significant(values, season), (season < ends - starts) & (ends - starts < FEW_CYCLES * season)
    short = few & ~significant & varies(values) & short_seasons
    trend = _moving_average(values, season)
    # A short series has no half cycle to spare at each end. In logarithms, a positive trend stays positive.
    rows = short & positive[:, 0]
    trend[rows] = np.exp(_extended(np.log(trend[rows])))
    rows = short & ~positive[:, 0]
    trend[rows] = _extended(trend[rows])
    departures = (values - trend) / np.where(positive, trend, 1)
    effects = means_by_position(departures, season)
    seasonal = (significant | (short & _outweighs_noise(departures, effects)))[:, None]
    mean = effects.mean(axis=1, keepdims=True)
    np.divide(1 + effects, 1 + mean, out=factors, where=seasonal & positive)
    np.subtract(effects, mean, out=offsets, where=seasonal & ~positive)
    return factors, offsets


def is_significant(values: np.ndarray, season: int) -> np.ndarray:
    """[series]: whether the autocorrelation one season back stands out from those before it."""
    starts, ends = spans(values)
    possible = (ends - starts >= 2 * season) & varies(values)
    deviations = centred(values)
    lagged = sliding_window_view(np.pad(deviations, ((0, 0), (0, season))), values.shape[1], axis=1)
    products = np.vecdot(lagged, deviations[:, None])
    squares = (products[:, 1:] / np.where(possible, products[:, 0], np.inf)[:, None]) ** 2
    return observed_counts(values) * squares[:, -1] / (1 + 2 * squares[:, :-1].sum(axis=1)) > SEASON_THRESHOLD


def _outweighs_noise(departures: np.ndarray, effects: np.ndarray) -> np.ndarray:
    """[series]: whether the effects hold more season than noise, which is when they help. That is an F above 2."""
    cycles = by_position(departures, effects.shape[1])
    counts = observed_counts(cycles.mT)
    positions, repeats = (counts > 0).sum(axis=1), np.maximum(counts - 1, 0).sum(axis=1)
    between, within = np.vecdot(counts, effects**2), np.nansum((cycles - effects[:, None]) ** 2, axis=(1, 2))
    return between * repeats > 2 * within * positions


def _moving_average(values: np.ndarray, season: int) -> np.ndarray:
    """Centred, over the observed values, and NaN where it would reach past either end of a series."""
    kernel = np.ones(season) if season % 2 else np.convolve(np.ones(season), [0.5, 0.5])
    edge, steps = len(kernel) // 2, np.arange(values.shape[1])
    totals, weights = (
        np.convolve(part.ravel(), kernel, "same").reshape(values.shape)
        for part in (np.nan_to_num(values), ~np.isnan(values))
    )
    starts, ends = spans(values)
    inside = (steps >= starts[:, None] + edge) & (steps < ends[:, None] - edge)
    return totals / np.where(inside & (weights > 0), weights, np.nan)


def _extended(trend: np.ndarray) -> np.ndarray:
    """Continued past both of its ends, at its overall slope."""
    starts, ends = spans(trend)
    steps = np.arange(trend.shape[1])
    nearest = np.clip(steps, starts[:, None], ends[:, None] - 1)
    return np.take_along_axis(trend, nearest, axis=1) + slopes(trend) * (steps - nearest)
