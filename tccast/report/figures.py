"""From a run to its figures."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError, unknown
from tccast.evaluation.metrics import BAND, METRICS
from tccast.evaluation.protocols import kept_origins, protocol_of
from tccast.models.catalogue import BASELINE
from tccast.report.plots import errors
from tccast.report.plots.forecasts import Trace, forecast_plot
from tccast.report.plots.style import line, other_lines
from tccast.results import analysis
from tccast.results.results import Results
from tccast.results.rows import Row


def leading_models(results: Results) -> list[str]:
    """The recommended model, the best three and the baseline: as many lines as a plot can show clearly."""
    names = [row.entry.name for row in results.ranked]
    leading = [name for position, name in enumerate(names) if position < 3 or name == BASELINE]
    return list(dict.fromkeys([results.chosen(None).entry.name, *leading])) if names else []


def series_title(dataset: Dataset, series: str) -> str:
    """A bare number says nothing without its column's name."""
    return f"{next(iter(dataset.keys), 'Series')} {series}" if series.isdecimal() else series


def forecast_figure(
    results: Results, series: str | None, origin: int, models: list[str] | None, ink: str = "#222222"
) -> Figure:
    task, dataset, origins = results.task, results.dataset, kept_origins(results.task)
    series = task.targets[0] if series is None else series
    if series not in task.targets:
        raise unknown("scored series", series, task.targets)
    if not -len(origins) <= origin < len(origins):
        raise InputError(f"This run keeps {len(origins)} origins. Count them from 0, or from -1 for the last.")
    target, step = task.targets.index(series), int(origins[origin])
    # Two seasons, unless they would squeeze the horizon into a corner.
    history = max(task.horizon, 8, min(2 * task.season, max(5 * task.horizon, 48)))
    start, end = max(0, step - history), step + task.horizon
    values = dataset.values[dataset.series.index(series), start:end]
    actual = pd.Series(values, dataset.grid.local_stamps(end)[start:])

    def trace(row: Row) -> Trace:
        forecast = row.results[0].forecast
        low, high = (task.levels.index(level) for level in BAND)
        quantiles = None if forecast.quantiles is None else forecast.quantiles[origin, target]
        band = None if quantiles is None else (quantiles[:, low], quantiles[:, high])
        return Trace(line(row.entry.name), row.entry.title, forecast.point[origin, target], band)

    traces = [trace(results.finished(name)) for name in (leading_models(results)[:1] if models is None else models)]
    figure = forecast_plot(actual, step - start, traces, dataset.about.unit or series, ink)
    return figure.update_layout(uirevision=f"{target}-{step}")  # a new row does not reset the zoom


def error_figures(results: Results, models: list[str] | None = None, series: str | None = None) -> dict[str, Figure]:
    """By step and by origin: of one series, or else of all."""
    rows = [results.finished(name) for name in models or leading_models(results)]
    titles, metric = {row.entry.name: row.entry.title for row in rows}, results.metric
    scaled, measure = metric in ("mase", "rmsse"), _measure(results, metric)
    absolute = _measure(results, "mase" if scaled else "mae")  # only absolute errors are kept by step
    by_step, ahead = analysis.by_step(results, rows, scaled, series), f"{results.dataset.grid.unit} ahead"
    by_origin, count = analysis.by_origin(results, rows, metric, series), len(results.task.targets)
    whose = "" if count == 1 else f": {series or f'all {count:,} series'}"
    figures = {
        f"Error by step of the horizon{whose}": errors.error_lines(by_step, titles, ahead, absolute),
        f"Error by origin{whose}": errors.error_lines(by_origin, titles, "origin", measure),
    }
    if count > 1:
        title = "Error by series"
        if count > errors.MOST_SERIES:
            title += f": the worst {errors.MOST_SERIES} of {count:,}"
        figures[title] = errors.series_errors(analysis.by_series(results, rows, metric), titles, measure)
    return figures


def ranking_figure(results: Results) -> Figure:
    return errors.gap_plot(results.table().dropna(subset="gap"), METRICS[results.metric][0])


def cost_figures(results: Results) -> dict[str, Figure]:
    costs = {"time": ("seconds", "seconds"), "memory": ("peak_mb", "peak memory, MB")}
    return {
        f"Accuracy against {name}": errors.frontier_plot(
            analysis.frontier(results, cost), axis, METRICS[results.metric][0]
        )
        for name, (cost, axis) in costs.items()
    }


def explanation_figures(results: Results) -> dict[str, Figure]:
    titles, figures = {row.entry.name: row.entry.title for row in results.rows}, {}
    for row in results.ranked:
        if (found := row.results[0].header.details.get("explanation")) and (shares := found["values"]):
            named = {titles[name]: share for name, share in shares.items()} if row.entry.members else shares
            figures[f"{row.entry.title} · {found['title']}"] = errors.shares_plot(named)
    return figures


def _measure(results: Results, metric: str) -> str:
    unit = protocol_of(results.task).error_unit or (results.spec.about.unit if metric in ("mae", "rmse") else "")
    return ", ".join(filter(None, [METRICS[metric][0], unit]))


def future_figure(dataset: Dataset, model: str, tables: Mapping[str, pd.DataFrame], series: str, ink: str) -> Figure:
    """One series under each plan. The first plan has the model's own line and the band."""
    own = {label: table[table["unique_id"] == series] for label, table in tables.items()}
    styles = [line(model), *other_lines(model)]
    traces = [
        Trace(style, label, rows["forecast"].to_numpy(), tuple(rows[f"q{level}"].to_numpy() for level in BAND))
        for style, (label, rows) in zip(styles, own.items(), strict=False)
    ]
    horizon = len(traces[0].point)
    past = dataset.values[dataset.series.index(series), -max(3 * horizon, 24) :]
    stamps = dataset.grid.local_stamps(dataset.steps + horizon)[-len(past) - horizon :]
    actual = pd.Series(np.pad(past, (0, horizon), constant_values=np.nan), stamps)
    return forecast_plot(actual, len(past), traces, dataset.about.unit or series, ink)
