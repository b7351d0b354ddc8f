"""Widens or narrows each side of a band, by the errors that were known at its origin."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from tccast.core.history import fair_outcomes
from tccast.evaluation.protocols import spread
from tccast.evaluation.safeguards import Safeguards
from tccast.evaluation.trial import rehearsal_origins, rehearsed_sample

CHOICES = np.geomspace(0.2, 20, 232)  # stretches 2% apart
MOST_POINTS = 200_000  # to learn from
MOST_UPDATES = 200
# Evidence is counted in windows: one horizon of one series.
APART = 0.75  # series err partly together, so their count tells only as much as this power of it
PRIOR_WINDOWS = 2  # how much a band is believed before any of its errors are known
MEMORY_WINDOWS = 8  # an error's weight fades over this many horizons
OTHER_SIDE = 0.3  # how much one side learns from the other, since a bias seldom lasts
CATCH_UP = 0.125  # how much a window's worth of too many misses lowers the rate that is aimed at


@dataclass(frozen=True, eq=False)
class Reaches:
    """How far each quantile would have had to be stretched to reach what happened."""

    stretches: np.ndarray  # [origins, series, horizon, levels]; NaN at gaps, at closed steps and for the median
    known: np.ndarray  # [origins, horizon]: the first origin that knows the outcome
    weight: float  # of one value, in windows

    @classmethod
    def of(cls, quantiles: np.ndarray, origins: np.ndarray, rows: np.ndarray, safeguards: Safeguards) -> Self:
        horizon, median = quantiles.shape[2], _median(quantiles)
        actual = fair_outcomes(safeguards.values[rows], origins, horizon)
        actual[safeguards.closed(origins)[:, rows]] = np.nan
        stretches = (actual[..., None] - median) / np.where(quantiles != median, quantiles - median, np.nan)
        apart = min(horizon, int(origins[1] - origins[0])) if len(origins) > 1 else horizon
        return cls(
            stretches, origins[:, None] + np.arange(1, horizon + 1), apart / horizon**2 * len(rows) ** (APART - 1)
        )

    def histograms(self, updates: np.ndarray) -> np.ndarray:
        """[updates, levels, choices + 1]: the weight that is new at each update, by the first choice that covers it."""
        shape = (len(updates) + 1, self.stretches.shape[-1], len(CHOICES) + 1)
        update = np.searchsorted(updates, self.known)[:, None, :, None]
        cells = np.ravel_multi_index((update, np.arange(shape[1]), np.searchsorted(CHOICES, self.stretches)), shape)
        return self.weight * np.bincount(cells[~np.isnan(self.stretches)], minlength=np.prod(shape)).reshape(shape)[:-1]


@dataclass(frozen=True, eq=False)
class Stretches:
    """For each quantile, a factor on its distance from the median. All series share it."""

    updates: np.ndarray  # the origins from which each row of factors holds; the last lies after all of them
    factors: np.ndarray  # [updates, levels]

    @classmethod
    def learn(
        cls, quantiles: np.ndarray, rehearsed: np.ndarray | None, safeguards: Safeguards, prior: Sequence[float]
    ) -> Self:
        """At each update, the stretch that would have missed at the right rate so far.

        As in adaptive conformal inference (Gibbs and Candès 2021), that rate is lowered while the bands that were
        really given have missed too often. It is also lowered while the evidence is thin.
        """
        task, origins = safeguards.task, safeguards.task.origins
        updates = np.append(spread(origins, MOST_UPDATES), origins[-1] + task.horizon)
        rows = spread(np.arange(len(task.targets)), max(1, MOST_POINTS // (len(origins) * task.horizon)))
        scored = Reaches.of(quantiles[:, rows], origins, rows, safeguards)
        news = scored.histograms(updates)
        if rehearsed is not None:
            sample = np.flatnonzero(np.isin(task.targets, rehearsed_sample(task)))
            news += Reaches.of(rehearsed, rehearsal_origins(task), sample, safeguards).histograms(updates)
        rates, believed = np.minimum(task.levels, task.levels[::-1]), _believed(task.levels, prior)
        fading = np.exp(-np.diff(updates, prepend=updates[0]) / (MEMORY_WINDOWS * max(task.horizon, task.step)))
        seen, factors = np.zeros(news.shape[1:]), np.ones(news.shape[:2])
        excess = np.zeros((len(updates) + 1, len(rates)))  # misses over the rate, by the update that learns of them
        for index in range(len(updates)):
            seen = fading[index] * seen + news[index]
            total = seen.sum(axis=1, keepdims=True)
            missed = (total - seen.cumsum(axis=1)[:, :-1] + PRIOR_WINDOWS * believed) / (total + PRIOR_WINDOWS)
            missed += OTHER_SIDE * (missed[::-1] - missed)
            owed = excess[: index + 1].sum(axis=0) / len(rows) ** APART / rates
            aim = rates * np.exp(np.clip(-CATCH_UP * (owed + owed[::-1]) / 2, -1, 0.5))
            if total.any():
                aim *= 1 - 0.5 / (total.max() + PRIOR_WINDOWS)
            factors[index] = CHOICES[np.abs(missed - aim[:, None]).argmin(axis=1)]
            served = np.searchsorted(updates, origins, side="right") == index + 1
            stretches = scored.stretches[served]
            over = np.where(np.isnan(stretches), 0, (stretches > factors[index]) - rates).sum(axis=1)
            np.add.at(excess, np.searchsorted(updates, scored.known[served]), scored.weight * over)
        return cls(updates, factors)

    @property
    def latest(self) -> tuple[float, ...]:
        return tuple(self.factors[-1].tolist())

    def apply(self, quantiles: np.ndarray, origins: np.ndarray) -> np.ndarray:
        factors, median = self.factors[np.searchsorted(self.updates, origins, side="right") - 1], _median(quantiles)
        return np.sort(median + factors[:, None, None] * (quantiles - median), axis=-1)


def _median(quantiles: np.ndarray) -> np.ndarray:
    return quantiles[..., [quantiles.shape[-1] // 2]]


def _believed(levels: tuple[float, ...], prior: Sequence[float]) -> np.ndarray:
    """[levels, choices]: how often each choice would miss, if errors were normal and the prior stretch were right."""
    normal = NormalDist()
    scores = np.abs([normal.inv_cdf(level) for level in levels]) / (prior or 1.0)
    return np.vectorize(normal.cdf)(-scores[:, None] * CHOICES)
