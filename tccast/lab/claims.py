"""Whether the results of a study bear a claim out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tccast.models.catalogue import find

LEVEL = 0.05
EQUAL_WITHIN = 0.02  # "keeps the accuracy" is read as at most 2% more MSE
Outcome = Literal["supports", "contradicts", "cannot tell"]


@dataclass(frozen=True)
class Case:
    mode: Literal["univariate", "multivariate"]
    horizon: int
    lookback: int

    @property
    def label(self) -> str:
        return f"{self.mode}, horizon {self.horizon}, lookback {self.lookback}"


@dataclass(frozen=True)
class Claim:
    """`model` has less than `rival` of: MSE, MSE or the same, growth of MSE with the lookback, or spread over seeds."""

    text: str
    model: str
    rival: str
    kind: Literal["lower", "no_higher", "growth", "spread"] = "lower"


@dataclass(frozen=True)
class Finding:
    claim: str
    outcome: Outcome
    evidence: str


def judge(claim: Claim, cases: Sequence[Case], model: np.ndarray, rival: np.ndarray) -> Finding:
    """From log MSE [cases, seeds]. Cases are averaged within a seed, so the interval rests on the seeds alone."""
    if model.shape[1] < 2:
        return Finding(claim.text, "cannot tell", "One seed shows no spread. Use at least 3 repeats.")
    titles = find(claim.model).title, find(claim.rival).title
    if claim.kind == "spread":
        low, high = spread_interval(model, rival)
        evidence = f"{titles[0]} varies {low:.2f} to {high:.2f} times as much as {titles[1]} between seeds (95%)."
        return Finding(claim.text, _outcome(np.log(low + 1e-30), np.log(high + 1e-30)), evidence)
    weights = _weights(claim, cases)
    if not weights.any():
        return Finding(claim.text, "cannot tell", "It takes at least two lookbacks.")
    low, high = welch_interval(weights @ model, weights @ rival)
    middle, lower, upper = np.expm1([(low + high) / 2, low, high])
    what = "growth in MSE from the shortest lookback to the longest" if claim.kind == "growth" else "MSE"
    evidence = f"{titles[0]}'s {what} is {middle:+.1%} against {titles[1]}'s (95%: {lower:+.1%} to {upper:+.1%})."
    if claim.kind != "growth":
        evidence += f" It is lower in {(np.exp(model).mean(1) < np.exp(rival).mean(1)).sum()} of {len(cases)} cases."
    allowance = np.log1p(EQUAL_WITHIN) if claim.kind == "no_higher" else 0.0
    return Finding(claim.text, _outcome(low - allowance, high - allowance), evidence)


def _weights(claim: Claim, cases: Sequence[Case]) -> np.ndarray:
    lookbacks = np.array([case.lookback for case in cases])
    if claim.kind != "growth":
        return np.full(len(cases), 1 / len(cases))
    longest, shortest = lookbacks == lookbacks.max(), lookbacks == lookbacks.min()
    return longest / longest.sum() - shortest / shortest.sum()


def _outcome(low: float, high: float) -> Outcome:
    return "supports" if high < 0 else "contradicts" if low > 0 else "cannot tell"


def welch_interval(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """The interval of mean(first) - mean(second), for two independent samples."""
    from scipy.special import stdtrit

    parts = [sample.var(ddof=1) / len(sample) + 1e-30 for sample in (first, second)]
    freedom = sum(parts) ** 2 / (parts[0] ** 2 / (len(first) - 1) + parts[1] ** 2 / (len(second) - 1))
    difference, margin = first.mean() - second.mean(), stdtrit(freedom, 1 - LEVEL / 2) * np.sqrt(sum(parts))
    return float(difference - margin), float(difference + margin)


def spread_interval(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """The interval of the ratio of two standard deviations, each pooled over the rows of [cases, seeds]."""
    from scipy.special import fdtri

    freedoms = [sample.size - len(sample) for sample in (first, second)]
    ratio = first.var(axis=1, ddof=1).mean() / (second.var(axis=1, ddof=1).mean() + 1e-30)
    low, high = np.sqrt(ratio / fdtri(*freedoms, [1 - LEVEL / 2, LEVEL / 2]))
    return float(low), float(high)
