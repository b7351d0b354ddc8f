"""Lone extreme values, such as typos, which would wreck a fit."""

import numpy as np

from tccast.core.dataset import Dataset
from tccast.core.series import slices

SIZES = 3  # an outlier lies beyond the usual values by this many times their size,
RANGES = 20  # or by this many times their range if that is less
BENEFIT_OF_DOUBT = 10  # and this many times further where there is a reason for a peak
FEWEST_VALUES = 7
NEIGHBOURS = 14  # on each side
SPARSE = 0.3  # the share of zeros from which demand comes in lumps
CHUNK_CELLS = 2_000_000


def find_outliers(dataset: Dataset, training_steps: int) -> tuple[np.ndarray, np.ndarray]:
    """The (rows, steps) of the values that lie far beyond both the series' usual values and their own neighbours.

    Training values are judged by all the training steps, and each later one by the steps before it as well.
    """
    found = []
    for part in slices(len(dataset.series), CHUNK_CELLS // dataset.steps):
        values = dataset.values[part]
        nonzero = np.where(values == 0, np.nan, values)  # a zero is a closure or a lull, and never a typo
        low, high = _usual_range(nonzero[:, :training_steps])
        rows, steps = np.nonzero(~(_excess(nonzero, low[:, None], high[:, None]) <= 1) & ~np.isnan(nonzero))
        known = np.maximum(steps, training_steps)
        near_low, near_high = _usual_range(_around(nonzero, rows, steps, known, 0))
        excess = _excess(nonzero[rows, steps], np.fmin(low[rows], near_low), np.fmax(high[rows], near_high))
        rows, steps, known, excess = (array[excess > 1] for array in (rows, steps, known, excess))
        training = values[:, :training_steps]
        sparse = (training == 0).sum(axis=1) > SPARSE * (~np.isnan(training)).sum(axis=1)
        explained = sparse[rows] | _recurs(dataset, nonzero, rows, steps, known, (low + high)[rows] / 2)
        explained |= _announced(dataset, part.start + rows, steps, training_steps)
        kept = excess > np.where(explained, BENEFIT_OF_DOUBT, 1)
        found.append((part.start + rows[kept], steps[kept]))
    return np.concatenate([rows for rows, _ in found]), np.concatenate([steps for _, steps in found])


def without_outliers(dataset: Dataset, training_steps: int) -> np.ndarray:
    """The values, with gaps in place of the outliers."""
    rows, steps = find_outliers(dataset, training_steps)
    if not len(rows):
        return dataset.values
    values = dataset.values.copy()
    values[rows, steps] = np.nan
    return values


def _usual_range(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each row, without its few most extreme values; NaN where it has too few to tell."""
    ordered, counts = np.sort(values, axis=1), (~np.isnan(values)).sum(axis=1)
    dropped = np.where(counts > 2 * NEIGHBOURS, np.maximum(counts // 200, 3), 1)
    rows, enough = np.arange(len(values)), counts >= FEWEST_VALUES
    low, high = (ordered[rows, np.where(enough, place, 0)] for place in (dropped, counts - 1 - dropped))
    return np.where(enough, low, np.nan), np.where(enough, high, np.nan)


def _excess(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """How far the values lie outside the range, in units of what is tolerated."""
    size = SIZES * np.maximum(np.abs(low), np.abs(high))
    tolerated = np.where(high > low, np.minimum(size, RANGES * (high - low)), size)
    return np.maximum(values - high, low - values) / tolerated


def _around(values: np.ndarray, rows: np.ndarray, steps: np.ndarray, known: np.ndarray, shift: int) -> np.ndarray:
    """[rows, neighbours]: the other values near `steps + shift`, of those before `known`."""
    near = steps[:, None] + shift + np.arange(-NEIGHBOURS, NEIGHBOURS + 1)
    usable = (near >= 0) & (near < known[:, None]) & (near != steps[:, None])
    return np.where(usable, values[rows[:, None], np.where(usable, near, 0)], np.nan)


def _recurs(
    dataset: Dataset, values: np.ndarray, rows: np.ndarray, steps: np.ndarray, known: np.ndarray, usual: np.ndarray
) -> np.ndarray:
    """Whether about the same time a day, a week or a year away had a peak of that order, as Black Friday has."""
    recurs = np.zeros(len(rows), bool)
    for cycle in dataset.grid.seasons:
        reach = min(NEIGHBOURS, cycle // 24)
        close = slice(NEIGHBOURS - reach, NEIGHBOURS + reach + 1)
        others = np.hstack([_around(values, rows, steps, known, shift)[:, close] for shift in (-cycle, cycle)])
        ratios = (others - usual[:, None]) / (values[rows, steps] - usual)[:, None]
        recurs |= ((ratios > 0.4) & (ratios < 2.5)).any(axis=1)
    return recurs


def _announced(dataset: Dataset, rows: np.ndarray, steps: np.ndarray, training_steps: int) -> np.ndarray:
    """Whether a known covariate that mostly rests at one value, as a promotion flag does, had left it."""
    announced = np.zeros(len(rows), bool)
    for covariate in dataset.covariates:
        if covariate.role == "known" and len(rows):
            own = covariate.resized(dataset.steps).values[rows if len(covariate.values) > 1 else np.zeros_like(rows)]
            training = np.nan_to_num(own[:, :training_steps])
            resting = np.quantile(training, 0.5, axis=1, method="lower")
            mostly = (training == resting[:, None]).mean(axis=1) > 0.5
            announced |= mostly & (np.nan_to_num(own[np.arange(len(rows)), steps]) != resting)
    return announced
