"""Each series' own linear response to holidays and known covariates.

It is taken out of the past before lags and averages are computed, and put back at the forecast step. So last week's
promotion does not pass for a higher level, and a continuous covariate is not cut into a tree's steps.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from tccast.core.history import History
from tccast.models.features import KnownInputs, holiday_counts
from tccast.models.sampling import chunks

SHRINKING_ROUNDS = 4
FEWEST_PAIRS = 8


@dataclass(frozen=True, eq=False)
class Effects:
    inputs: KnownInputs
    slopes: np.ndarray  # [series, columns]

    @classmethod
    def estimate(cls, history: History, period: int) -> Self:
        """Regress changes over one period on the inputs' changes, which cancels the level and the season."""
        inputs = KnownInputs(history)
        slopes = np.zeros((len(history.series), len(inputs.owners)))
        if inputs.owners:
            holidays = holiday_counts(history)
            for rows in chunks(np.arange(len(history.series)), history.steps * len(inputs.owners)):
                values = history.values[rows]
                columns = np.dstack(np.broadcast_arrays(*inputs.columns(history, rows, holidays)))[:, : history.steps]
                changes = values[:, period:] - values[:, :-period]
                slopes[rows] = _sparse_slopes(columns[:, period:] - columns[:, :-period], changes)
        return cls(inputs, slopes)

    def parts(self, history: History, rows: np.ndarray, holidays: np.ndarray) -> Iterator[np.ndarray]:
        """Each column's effect [rows, steps + horizon], in the data's units.

        They are added one by one, because a matrix product's rounding would depend on the shape of the batch.
        """
        for slopes, column in zip(self.slopes[rows].T, self.inputs.columns(history, rows, holidays), strict=True):
            yield slopes[:, None] * column


def _sparse_slopes(inputs: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """[series, columns] from [series or 1, pairs, columns] and [series, pairs].

    Adaptive ridge: a slope within about two standard errors of zero shrinks away, and a clear one is left whole.
    """
    observed = ~np.isnan(outputs)[..., None]
    pairs = np.maximum(observed.sum(axis=1, keepdims=True), 1)
    joined = np.dstack([np.where(observed, inputs, 0), np.where(observed[..., 0], outputs, 0)])
    sums = joined.sum(axis=1, keepdims=True)
    products = joined.mT @ joined - sums.mT * sums / pairs  # about the means, so that a trend is no effect
    gram, cross, total = products[:, :-1, :-1], products[:, :-1, -1:], products[:, -1:, -1:]
    identity = np.eye(gram.shape[1])
    gram = gram + 1e-9 * (gram + 1) * identity
    slopes = np.linalg.solve(gram + 1e-3 * gram * identity, cross)
    freedom = pairs - np.count_nonzero(cross, axis=1, keepdims=True) - 1
    for _ in range(SHRINKING_ROUNDS):
        noise = np.maximum(total - 2 * slopes.mT @ cross + slopes.mT @ gram @ slopes, 0) / np.maximum(freedom, 1)
        penalties = noise / np.maximum(slopes**2, 1e-12 * noise + np.finfo(float).tiny)
        slopes = np.linalg.solve(gram + penalties * identity, cross)
    return np.where(freedom >= FEWEST_PAIRS, slopes, 0)[..., 0]
