"""What stands between a data set and its future: series that have ended, and plans that lack values or leave the known.

The functions on plans take a data set whose covariates are all known ones, and reach exactly over the horizon.
"""

from itertools import compress

import numpy as np

from tccast.core.dataset import Dataset
from tccast.core.grid import DAY
from tccast.core.series import spans
from tccast.core.words import listed

# A shorter silence is a holiday or an outage.
SHORT_GAP_SECONDS, SHORT_GAP_STEPS = 28 * DAY, 3
# A closure that comes back each year is not as long each time.
GAP_ALLOWANCE = 1.5
# A value is far once it is beyond the history by this share of its range, and by that share of its size.
FAR_BY_RANGE, FAR_BY_SIZE = 0.5, 0.25


def ended(dataset: Dataset) -> list[str]:
    """The series that have been silent for long, and for clearly longer than they ever were before."""
    silence, longest_gap = _silences(dataset.values)
    short = max(SHORT_GAP_STEPS, SHORT_GAP_SECONDS / (dataset.grid.seconds or np.inf))
    return list(compress(dataset.series, silence > np.maximum(short, GAP_ALLOWANCE * longest_gap)))


def overdue(dataset: Dataset) -> list[str]:
    """The series that have been silent for longer than they ever were before."""
    silence, longest_gap = _silences(dataset.values)
    return list(compress(dataset.series, silence > longest_gap))


def _silences(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[series]: the steps since the last value and, where there are any, the longest gap between two values."""
    silence, longest_gap = values.shape[1] - spans(values)[1], np.zeros(len(values), int)
    for row in np.flatnonzero(silence):
        longest_gap[row] = np.diff(np.flatnonzero(~np.isnan(values[row]))).max(initial=1) - 1
    return silence, longest_gap


def unplanned(dataset: Dataset, closed: np.ndarray) -> dict[str, np.ndarray]:
    """For each covariate with gaps in its future: [series, horizon], true at them. `closed` steps need no plan."""
    gaps = {c.name: np.isnan(c.values[:, dataset.steps :]) & ~closed for c in dataset.covariates}
    return {name: missing for name, missing in gaps.items() if missing.any()}


def far_values(dataset: Dataset) -> list[str]:
    """A sentence for each numeric covariate whose future is far outside the past of all the series."""
    sentences = []
    for covariate in dataset.covariates:
        past, future = np.hsplit(covariate.values, [dataset.steps])
        if covariate.categories or np.isnan(past).all():
            continue
        low, high = np.nanmin(past), np.nanmax(past)
        beyond = np.nan_to_num(np.maximum(low - future, future - high))
        if beyond.max() > max(FAR_BY_RANGE * (high - low), FAR_BY_SIZE * max(abs(low), abs(high))):
            row, step = np.unravel_index(beyond.argmax(), beyond.shape)
            whose = f" for '{dataset.series[row]}'" if len(future) > 1 else ""
            sentences.append(
                f"'{covariate.name}' is planned at {future[row, step]:g}{whose}, "
                f"far outside the {low:g} to {high:g} of its history."
            )
    return sentences


def new_categories(dataset: Dataset) -> list[str]:
    """A sentence for each covariate whose future has categories that its past has not."""
    sentences = []
    for covariate in dataset.covariates:
        if covariate.categories:
            past, future = np.hsplit(covariate.values, [dataset.steps])
            if new := [covariate.categories[int(code)] for code in np.setdiff1d(future[~np.isnan(future)], past)]:
                sentences.append(
                    f"'{covariate.name}' has never been {listed(new, 5, repr)} before, "
                    "so the forecast cannot know what effect that new category has."
                )
    return sentences
