"""The table in a few sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tccast.core.task import Task
from tccast.core.words import listed
from tccast.evaluation.metrics import METRICS, ROOTED
from tccast.models.catalogue import BASELINE
from tccast.report.wording import duration, metric_value
from tccast.results import significance
from tccast.results.results import Results
from tccast.results.rows import Row

WIDE_TIE = 0.1


@dataclass(frozen=True)
class Verdict:
    text: str
    best: Row | None = None
    tied: tuple[Row, ...] = ()


def origin_losses(row: Row, metric: str, units: np.ndarray) -> np.ndarray:
    """[origins], averaged over seeds. Their mean is the table's figure, or its square."""
    losses = np.mean([significance.losses_by_origin(result.errors, metric, units) for result in row.results], axis=0)
    if metric in ROOTED and losses.any():  # the table takes the root before it averages over seeds
        return losses * (row.metric(metric) or 0.0) ** 2 / losses.mean()
    return losses


def judge(results: Results) -> Verdict:
    verdict = _judge(results.ranked, results.metric, results.task, results.error_units)
    absent = [f"{row.entry.title} ({row.status})" for row in results.rows if not row.done]
    return replace(verdict, text=f"{verdict.text} No result from {listed(absent, 3)}.") if absent else verdict


def _judge(ranked: Sequence[Row], metric: str, task: Task, units: np.ndarray) -> Verdict:
    names = [row.entry.name for row in ranked]
    yardstick = "seasonal naive" if task.season > 1 else "naive"
    if BASELINE not in names or ranked[0].metric(metric) is None:
        return Verdict(f"No verdict: {yardstick} has no score to measure the others against.")
    baseline = names.index(BASELINE)
    groups = significance.blocks(task, ranked[baseline].results[0].errors.count.sum(axis=1) > 0)
    ranking = significance.rank(np.array([origin_losses(row, metric, units) for row in ranked]), baseline, groups)
    if metric in ROOTED:
        ranking = ranking.rooted()
    best, tied = ranked[ranking.best], tuple(ranked[position] for position in ranking.tied)
    score = f"{METRICS[metric][0]} {metric_value(metric, best.metric(metric))}"
    if len(ranked) == 1:
        return Verdict(f"Only {yardstick} has a result ({score}).", best)
    sentences = [f"No model beats {yardstick} ({score})."]
    if ranking.best != baseline:
        interval = f" (95% interval {ranking.interval[0]:.0%} to {ranking.interval[1]:.0%})" if ranking.interval else ""
        sentences = [f"{best.entry.title} is best, with {score}: {ranking.gain:.0%} below {yardstick}{interval}."]
    sentences.append(_ties(best, tied, metric) if ranking.interval else _too_few(task))
    bar = ranked[baseline].metric(metric) or 0.0
    losers = [row for row in ranked if (row.metric(metric) or 0.0) > bar and row.entry.name != "naive"]
    if losers and ranking.best != baseline:
        sentences.append(f"Behind {yardstick}: {_titles(losers)}.")
    return Verdict(" ".join(sentences), best, tied)


def _ties(best: Row, tied: tuple[Row, ...], metric: str) -> str:
    if not tied:
        return "It is ahead of every other model by more than chance."
    unsure = f"These origins cannot tell it apart from {_titles(tied)}"
    cheapest = min((best, *tied), key=lambda row: row.seconds or 0.0)
    if cheapest is best:
        return f"{unsure}, but it is also the cheapest ({duration(best.seconds)})."
    gap = (cheapest.metric(metric) or 0.0) / (best.metric(metric) or 1.0) - 1
    price = f"{duration(cheapest.seconds)}, {gap:.0%} more error"
    cost = f"{unsure}. The cheapest of those is {cheapest.entry.title} ({price})."
    return f"{cost} A tie that wide shows too little evidence: add origins." if gap > WIDE_TIE else cost


def _too_few(task: Task) -> str:
    count = f"{task.origin_count} origins are" if task.origin_count > 1 else "One origin is"
    needed = max(significance.origins_needed(task), task.origin_count + 1)
    return f"{count} too few to tell whether this order is chance; that takes at least {needed}."


def _titles(rows: Sequence[Row]) -> str:
    return listed([row.entry.title for row in rows], most=4)
