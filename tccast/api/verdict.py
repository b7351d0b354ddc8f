"""The table in a few sentences."""

from collections.abc import Sequence

from tccast.api.rows import Row
from tccast.core.task import Task
from tccast.evaluation.metrics import METRICS


def verdict(ranked: Sequence[Row], metric: str, task: Task) -> str:
    baseline = next((row for row in ranked if row.entry.name == "seasonal_naive"), None)
    if baseline is None:
        return "No verdict yet: the baseline has no result."
    best, label = ranked[0], METRICS[metric][0]
    lowest, bar = best.metric(metric) or 0.0, baseline.metric(metric) or 0.0
    if lowest >= bar:
        return f"No model beats seasonal naive ({label} {bar:.4g})."
    losers = [row.entry.title for row in ranked[ranked.index(baseline) + 1 :]]
    text = f"{best.entry.title} has the lowest {label} ({lowest:.4g}), {1 - lowest / bar:.0%} below seasonal naive."
    return text + (f" Worse than seasonal naive: {', '.join(losers)}." if losers else "")
