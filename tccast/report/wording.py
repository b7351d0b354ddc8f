"""Numbers and tasks as the app and the command line write them."""

import math

from tccast.core.dataset import Dataset
from tccast.core.grid import Grid
from tccast.core.status import Standing
from tccast.core.task import Task
from tccast.core.words import counted
from tccast.evaluation.metrics import METRICS
from tccast.evaluation.protocols import protocol_of
from tccast.results.ranking import Place
from tccast.results.results import Results

MISSING = "–"


def number(value: float | None, digits: int = 3) -> str:
    """`digits` significant digits, without an exponent at everyday sizes."""
    if value is None or math.isnan(value):
        return MISSING
    if value == 0 or not 1e-4 <= abs(value) < 1e9:
        return f"{value:.{digits}g}"
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"


def metric_value(name: str, value: float | None, spread: float | None = None) -> str:
    if value is None or math.isnan(value):
        return MISSING
    if name == "coverage_80":
        return f"{value:.0%}"
    if name == "bias":
        return f"{value:+z.1%}"
    written = number(value, 4 if name in ("mae", "mse", "rmse") and value >= 1 else 3)
    return f"{written} ±{number(spread, 2)}" if spread else written


def duration(seconds: float | None) -> str:
    if seconds is None:
        return MISSING
    if seconds < 0.1:
        return "<0.1 s"
    if seconds < 120:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def progress_words(standing: Standing) -> str:
    if standing.seconds_left is None:
        return standing.stage
    return f"{standing.stage} · about {duration(standing.seconds_left)} left"


def noise_floor(mae: float | None) -> list[str]:
    return [f"Best MAE possible, knowing the simulation's true mean: {number(mae, 4)}."] if mae else []


def megabytes(value: float | None) -> str:
    if value is None:
        return MISSING
    return "<1 MB" if value < 1 else f"{value:.0f} MB" if value < 1000 else f"{value / 1024:.1f} GB"


def gap_words(place: Place | None) -> str:
    """Such as +4% (-1 to +9)."""
    if place is None or place.gap is None:
        return MISSING
    if place.gap == 0:
        return "best"
    interval = (
        " ({:+z.0f} to {:+z.0f})".format(*(100 * min(end, 99) for end in place.interval)) if place.interval else ""
    )
    return f"{place.gap:+.{int(place.gap < 0.01)}%}{interval}"


def chance_words(place: Place | None) -> str:
    if place is None or place.chance is None:
        return MISSING
    return "<1%" if place.chance < 0.01 else ">99%" if place.chance > 0.99 else f"{place.chance:.0%}"


def describe_task(task: Task, grid: Grid) -> str:
    scale = protocol_of(task).errors_in_words
    origins = counted(task.origin_count, "origin")
    if task.origin_count > 1 and task.step != task.horizon and protocol_of(task).keeps_every_forecast:
        origins += f", {task.step} apart"
    if task.fit_count > 1:
        origins += f" · {task.fit_count} fits"
    return (
        f"{len(task.targets):,} series · horizon {task.horizon} {grid.unit} · lookback {task.lookback} · "
        f"season {task.season} · {origins} · {scale}"
    )


def describe_run(results: Results) -> str:
    data, task = results.spec.about.title, describe_task(results.task, results.dataset.grid)
    return task if results.spec.title == data else f"{data} · {task}"


def describe_dataset(dataset: Dataset) -> str:
    grid, stamps = dataset.grid, dataset.stamps
    return (
        f"{len(dataset.series):,} series · {grid.label} · {dataset.steps:,} steps, "
        f"{grid.written(stamps[0])} to {grid.written(stamps[-1])}"
    )


def score_grid(results: Results, ids: bool = False) -> list[list[str]]:
    """The comparison table as text, its header first. `ids` names the models as options do, not by their titles."""
    shown = list(dict.fromkeys([results.metric, *protocol_of(results.task).shown_metrics, "bias", "coverage_80"]))
    lines = [
        [
            row.entry.name if ids else row.entry.title,
            *(metric_value(name, row.metric(name), row.spread(name)) for name in shown),
            gap_words(place := results.ranking.places.get(row.entry.name)),
            chance_words(place),
            duration(row.seconds) if row.done else row.status,
            megabytes(row.peak_mb),
            row.entry.saw,
        ]
        for row in results.ordered
    ]
    return [
        ["Model", *(METRICS[name][0] for name in shown), "Gap to best", "Chance best", "Time", "Memory", "Inputs"],
        *lines,
    ]
