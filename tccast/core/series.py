"""Simple facts about [series, steps] arrays whose gaps are NaN."""

import numpy as np


def observed_counts(values: np.ndarray) -> np.ndarray:
    return (~np.isnan(values)).sum(axis=-1)


def first_steps(values: np.ndarray) -> np.ndarray:
    """Zero for a series without any value."""
    return np.isnan(values).argmin(axis=-1)


def first_values(values: np.ndarray) -> np.ndarray:
    """[series, 1], and zero for a series without any."""
    return np.nan_to_num(np.take_along_axis(values, first_steps(values)[:, None], axis=1))


def spans(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each series' first observed step, and the step after its last. A series with no value gets (steps, steps)."""
    observed, steps = ~np.isnan(values), values.shape[1]
    return np.where(observed.any(axis=1), observed.argmax(axis=1), steps), steps - observed[:, ::-1].argmax(axis=1)


def varies(values: np.ndarray) -> np.ndarray:
    return np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)


def means(values: np.ndarray) -> np.ndarray:
    """Over the last axis, and zero without any value."""
    return np.nansum(values, axis=-1) / np.maximum(observed_counts(values), 1)


def location_and_scale(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation [series, 1] of the observed values. A constant series gets the scale 1."""
    observed = ~np.isnan(values)
    count = np.maximum(observed.sum(axis=1, keepdims=True), 1)
    mean = np.sum(values, axis=1, keepdims=True, where=observed) / count
    deviation = np.sqrt(np.sum((values - mean) ** 2, axis=1, keepdims=True, where=observed) / count)
    return mean, np.where(deviation > 1e-9 * np.abs(mean), deviation, 1.0)


def centred(values: np.ndarray) -> np.ndarray:
    """Each series less its mean, with zeros at the gaps."""
    return np.where(np.isnan(values), 0.0, values - means(values)[:, None])


def slopes(values: np.ndarray) -> np.ndarray:
    """[series, 1]: of the least-squares line through each series."""
    steps = centred(np.where(np.isnan(values), np.nan, np.arange(values.shape[1])))
    return (np.vecdot(steps, centred(values)) / np.maximum(np.vecdot(steps, steps), 0.5))[:, None]


def by_position(values: np.ndarray, season: int) -> np.ndarray:
    """[series, cycles, season], with gaps to fill the last cycle."""
    padded = np.pad(values, ((0, 0), (0, -values.shape[1] % season)), constant_values=np.nan)
    return padded.reshape(len(values), -1, season)


def means_by_position(values: np.ndarray, season: int) -> np.ndarray:
    """[series, season]."""
    return means(by_position(values, season).mT)


def slices(count: int, size: int) -> list[slice]:
    """`count` rows, `size` at a time but at least one."""
    size = max(1, size)
    return [slice(start, start + size) for start in range(0, count, size)]
