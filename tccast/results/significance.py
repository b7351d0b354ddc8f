"""Whether differences in error are larger than chance."""

import math
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

import numpy as np

from tccast.core.task import Task
from tccast.evaluation.metrics import Errors

LEVEL = 0.05
FEWEST_BLOCKS = 4
MOST_BLOCKS = 20  # with more origins, blocks grow instead, and absorb spells in which one model is ahead


def losses_by_origin(errors: Errors, metric: str, units: np.ndarray) -> np.ndarray:
    """[origins], whose mean is the metric, or its square. Series are summed within an origin, as they err together."""
    totals, weights = errors.terms(metric, units)
    return totals.sum(axis=1) * len(totals) / weights.sum()


def blocks(task: Task, scored: np.ndarray) -> list[np.ndarray]:
    """Runs of consecutive origins that share no forecast step. `scored` marks the origins with an observed value."""
    origins, overlap = np.flatnonzero(scored), -(-task.horizon // task.step) - 1
    count = min(MOST_BLOCKS, len(origins) // (2 * overlap + 1))
    return [block[: len(block) - overlap] for block in np.array_split(origins, count)] if count else []


def origins_needed(task: Task) -> int:
    return FEWEST_BLOCKS * (2 * -(-task.horizon // task.step) - 1)


@dataclass(frozen=True)
class Ranking:
    best: int
    gain: float  # of the best over the baseline, as a share of the baseline's loss
    interval: tuple[float, float] | None  # None with too few origins
    tied: tuple[int, ...]  # the others that no model beats beyond chance

    def rooted(self) -> Self:
        """With the gains in the root of the loss."""

        def root(gain: float) -> float:
            return 1 - math.sqrt(1 - gain)

        interval = self.interval and (root(self.interval[0]), root(self.interval[1]))
        return replace(self, gain=root(self.gain), interval=interval)


def rank(losses: np.ndarray, baseline: int, groups: list[np.ndarray]) -> Ranking:
    """Diebold-Mariano tests, with the Harvey-Leybourne-Newbold correction, on losses [models, origins].

    They are run on the means of blocks that do not overlap, where the corrected statistic is a paired t. The best
    model was picked after the fact, so its interval holds for all comparisons with the baseline at once (Bonferroni).
    The other pairs are a second family, under Holm's procedure.
    """
    from scipy.special import stdtr, stdtrit  # scipy.stats would add half a second to opening a run

    means = losses.mean(axis=1)
    best = baseline if means[baseline] <= means.min() else int(means.argmin())
    gain = float(1 - means[best] / means[baseline]) if means[baseline] else 0.0
    others = [model for model in range(len(losses)) if model != baseline]
    if len(groups) < FEWEST_BLOCKS or not others:
        return Ranking(best, gain, None, ())
    block_means, freedom = np.array([losses[:, group].mean(axis=1) for group in groups]).T, len(groups) - 1
    errors = (block_means[:, None] - block_means).std(axis=-1, ddof=1) / np.sqrt(len(groups))
    gaps = np.abs(means[:, None] - means)
    margins = stdtrit(freedom, 1 - LEVEL / 2 / len(others)) * errors[baseline]
    apart = [(baseline, model) for model in others if gaps[baseline, model] > margins[model]]
    p_values = 2 * stdtr(freedom, -gaps / np.maximum(errors, 1e-12 * gaps + 1e-300))
    pairs = sorted(combinations(others, 2), key=lambda pair: p_values[pair])
    for position, pair in enumerate(pairs):
        if p_values[pair] > LEVEL / (len(pairs) - position):
            break
        apart.append(pair)
    beaten = {max(pair, key=lambda model: means[model]) for pair in apart}
    if baseline in beaten:  # a model that is worse still is no contender, however erratic its errors
        beaten |= set(np.flatnonzero(means >= means[baseline]).tolist())
    margin = float(margins[best] / means[baseline]) if means[baseline] else 0.0
    tied = tuple(model for model in range(len(losses)) if model != best and model not in beaten)
    return Ranking(best, gain, (gain - margin, min(1.0, gain + margin)), tied)
