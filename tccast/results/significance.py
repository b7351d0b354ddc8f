"""Whether differences in error are larger than chance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

LEVEL = 0.08  # under a tenth, since skewed errors make any such test a little too bold
INTERVAL = 0.8
DRAWS = 4_000
MOST_WAVES = 16  # slow ones only, so that a spell in which one model is ahead counts once
UNSURE_FREEDOM = 3  # this many observations say nothing of how the rivals move together
FLOOR = 0.05  # of a series' mean loss: a lucky hit is not a hundred times better than a near miss
TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Gaps:
    """How far each model's loss is above the first model's, in logarithms."""

    sizes: np.ndarray  # [models]
    noise: np.ndarray  # [draws, models]: how far each loss may be off by chance
    spreads: np.ndarray  # [models, models]: the standard error of each difference
    freedom: float  # how many observations tell how the models move together

    @classmethod
    def of(cls, losses: Sequence[np.ndarray], origins: np.ndarray, horizon: int) -> Self:
        waves, totals = _waves(origins, horizon), np.array([loss.sum() for loss in losses])
        parts = np.array([waves @ loss / (total or 1.0) for loss, total in zip(losses, totals, strict=True)])
        sources = _sources(parts - parts.mean(axis=0), len(origins))
        noise, covariance = _draw(sources)
        variances = np.diag(covariance)[:, None] + np.diag(covariance) - 2 * covariance
        logs = np.log(np.maximum(totals, TINY * totals.max() or 1.0))
        return cls(logs - logs[0], noise, np.sqrt(np.maximum(variances, TINY)), sources[0][1])

    def contenders(self) -> np.ndarray:
        """[models]: those that may be the best. Each gets Hansen's (2005) test of superior predictive ability."""
        random, kept = np.random.default_rng(0), []
        unsure = slice(int(DRAWS * UNSURE_FREEDOM / self.freedom))
        for model, spreads in enumerate(self.spreads):
            leads = (self.sizes[model] - self.sizes) / spreads
            lucky = (self.noise[:, [model]] - self.noise) / spreads
            lucky[unsure] = random.permuted(lucky[unsure], axis=0)  # there, each rival has its own luck
            rivals = leads >= np.quantile(lucky, LEVEL, axis=0)  # one that is far behind could not have got ahead
            kept.append(leads.max() <= np.quantile(lucky[:, rivals].max(axis=1), 1 - LEVEL))
        return np.array(kept)

    def chances(self) -> np.ndarray:
        """[models]: the share of the draws in which each is the best. Equal ones split a draw."""
        drawn = self.sizes - self.noise
        lowest = drawn <= drawn.min(axis=1, keepdims=True) + 1e-6
        return (lowest / lowest.sum(axis=1, keepdims=True)).mean(axis=0)

    def margins(self, share: float) -> np.ndarray:
        return np.quantile(np.abs(self.noise - self.noise[:, :1]), share, axis=0)


@dataclass(frozen=True, eq=False)
class Evidence:
    """About periods like the tested ones. Each array has an entry for each model."""

    contends: np.ndarray  # whether it may be the best
    chances: np.ndarray  # of being the best
    margins: np.ndarray  # either side of the logarithm of its loss over the first model's, for `INTERVAL`


def weigh(losses: Sequence[np.ndarray], origins: np.ndarray, horizon: int) -> Evidence | None:
    """From each model's losses [origins, series], in the table's order. None for one series at one origin.

    A model is ruled out by its steady loss, but only if its gap in the table has an interval above zero.
    """
    if losses[0].size < 2:
        return None
    plain, steady = Gaps.of(losses, origins, horizon), Gaps.of(_steadied(losses), origins, horizon)
    steady, margins = replace(steady, sizes=_ascending(steady.sizes)), plain.margins(INTERVAL)
    return Evidence(steady.contenders() | (plain.sizes <= margins), (steady.chances() + plain.chances()) / 2, margins)


def _steadied(losses: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Over what all models lost at that origin on that series, so that a hard week weighs as much as an easy one."""
    floor = FLOOR * np.median([loss.mean(axis=0) for loss in losses], axis=0)
    floor[floor == 0] = 1.0
    usual = np.exp(sum(np.log(loss + floor) for loss in losses) / len(losses))
    return [loss / usual for loss in losses]


def _ascending(gaps: np.ndarray) -> np.ndarray:
    """The nearest gaps that keep the table's order. Where the two disagree, the models count as equal."""
    pools: list[list[float]] = []
    for gap in gaps:
        pools.append([gap])
        while len(pools) > 1 and np.mean(pools[-2]) > np.mean(pools[-1]):
            pools[-2:] = [pools[-2] + pools[-1]]
    return np.concatenate([np.full(len(pool), np.mean(pool)) for pool in pools])


def _waves(origins: np.ndarray, horizon: int) -> np.ndarray:
    """[waves, origins]. Weighted by any of them, a loss varies by as much as its sum does.

    This is the equal-weighted cosine estimator of Lazarus, Lewis, Stock and Watson (2018). Each wave is scaled for the
    steps that neighbouring origins share. Without overlap, and with few origins, it gives a paired t.
    """
    if len(origins) == 1:
        return np.ones((1, 1))

    def variance(weights: np.ndarray) -> float:
        changes = np.zeros(origins[-1] - origins[0] + horizon + 1)
        changes[origins - origins[0]] += weights
        changes[origins - origins[0] + horizon] -= weights
        return float((changes.cumsum() ** 2).sum() / horizon)

    count, whole = len(origins), variance(np.ones(len(origins)))
    separate = count**2 / whole  # how many windows without overlap the origins are worth
    orders = np.arange(1, np.clip(round(separate), 1, min(count - 1, MOST_WAVES)) + 1)
    waves = np.cos(np.pi * orders[:, None] * (np.arange(count) + 0.5) / count)
    return waves * np.sqrt([[whole / variance(wave)] for wave in waves])


def _sources(parts: np.ndarray, origins: int) -> list[tuple[np.ndarray, float]]:
    """(covariance, degrees of freedom) of what series do alone, and of what they do together.

    `parts` are [models, waves, series]. At one origin only the first can be seen, so it holds for that period alone.
    """
    _, waves, count = parts.shape
    alone, sizes = np.einsum("iws,jws->ij", parts, parts) / waves, (parts**2).sum(axis=(0, 1))
    series = sizes.sum() ** 2 / (sizes**2).sum() if sizes.any() else count  # fewer, where a few of them dominate
    if origins == 1:
        return [(alone * count / (count - 1), max(series - 1, 1))]
    totals = parts.sum(axis=2)
    return [(alone, waves * series), (totals @ totals.T / waves - alone, waves)]


def _draw(sources: list[tuple[np.ndarray, float]]) -> tuple[np.ndarray, np.ndarray]:
    """A sum of Student's t vectors, one for each source, and the sum of their covariances.

    Only the positive part of a covariance counts: series that offset each other earn no credit.
    """
    random, noises, covariances = np.random.default_rng(0), [], []
    for covariance, freedom in sources:
        values, vectors = np.linalg.eigh(covariance)
        root = vectors * np.sqrt(values.clip(min=0)) @ vectors.T
        scales = np.sqrt(freedom / random.chisquare(freedom, (DRAWS, 1)))
        noises.append(random.standard_normal((DRAWS, len(root))) @ root * scales)
        covariances.append(root @ root)
    return np.sum(noises, axis=0), np.sum(covariances, axis=0)
