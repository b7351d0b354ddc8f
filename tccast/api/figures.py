"""From a run to its figures."""

from typing import TYPE_CHECKING

import pandas as pd
from plotly.graph_objects import Figure

from tccast.api.rows import Row
from tccast.core.errors import InputError, unknown
from tccast.evaluation.backtest import kept_origins
from tccast.evaluation.metrics import BAND
from tccast.plots.forecasts import Trace, forecast_plot

if TYPE_CHECKING:
    from tccast.api.run import Run, State


def leading_models(state: "State") -> list[str]:
    """The best three and the baseline: as many lines as a plot can show clearly."""
    names = [row.entry.name for row in state.ranked]
    return [name for position, name in enumerate(names) if position < 3 or name == "seasonal_naive"]


def forecast_figure(
    run: "Run", state: "State", series: str | None, origin: int, models: list[str] | None, ink: str = "#222222"
) -> Figure:
    task, dataset, origins = run.task, run.dataset, kept_origins(run.task)
    series = task.targets[0] if series is None else series
    if series not in task.targets:
        raise unknown("scored series", series, task.targets)
    if not -len(origins) <= origin < len(origins):
        raise InputError(f"This run keeps {len(origins)} origins. Count them from 0, or from -1 for the last.")
    target, step = task.targets.index(series), int(origins[origin])
    start, end = max(0, step - max(min(task.lookback, 2 * task.horizon), task.horizon, 12)), step + task.horizon
    values = dataset.values[dataset.series.index(series), start:end]
    actual = pd.Series(values, dataset.grid.local_stamps(end)[start:])

    def trace(row: Row) -> Trace:
        forecast = row.results[0].forecast
        low, high = (task.levels.index(level) for level in BAND)
        quantiles = None if forecast.quantiles is None else forecast.quantiles[origin, target]
        band = None if quantiles is None else (quantiles[:, low], quantiles[:, high])
        return Trace(row.entry.name, row.entry.title, forecast.point[origin, target], band)

    traces = [trace(state.finished(name)) for name in (leading_models(state) if models is None else models)]
    figure = forecast_plot(actual, step - start, traces, dataset.about.unit or series, ink)
    return figure.update_layout(uirevision=f"{target}-{step}")  # a new row does not reset the zoom
