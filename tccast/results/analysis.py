"""Where a run's error is, and what its accuracy costs."""

import numpy as np
import pandas as pd

from tccast.core.history import outcomes
from tccast.evaluation.protocols import kept_origins
from tccast.results.results import Results
from tccast.results.rows import Row


def by_step(results: Results, rows: list[Row], metric: str) -> pd.DataFrame:
    """The MAE at each step of the horizon, a column for each model; scaled like MASE where the run is ranked by it."""
    task = results.task
    observed = ~np.isnan(results.dataset.values[results.dataset.rows(task.targets)])
    counts = np.array([observed[:, task.origins + step].sum(axis=1) for step in range(task.horizon)]).T
    units = results.error_units
    if metric == "mase":
        units = np.nan_to_num(rows[0].results[0].errors.naive_scale[-1])
    usable = units > 0
    points = pd.Series(counts[usable].sum(axis=0)).replace(0, np.nan)
    errors = {
        row.entry.name: np.mean(
            [(r.step_errors[usable] / units[usable, None]).sum(axis=0) for r in row.results], axis=0
        )
        for row in rows
    }
    return pd.DataFrame(errors).div(points, axis=0).set_axis(range(1, task.horizon + 1))


def by_origin(results: Results, rows: list[Row], metric: str) -> pd.DataFrame:
    cutoffs = results.dataset.grid.local_stamps(results.dataset.steps)[results.task.origins - 1]
    return _measured(results, rows, metric, axis=1).set_axis(cutoffs).dropna(how="all")


def by_series(results: Results, rows: list[Row], metric: str) -> pd.DataFrame:
    """The metric for each scored series, the first model's worst first."""
    table = _measured(results, rows, metric, axis=0).set_axis(results.task.targets)
    return table.sort_values(rows[0].entry.name, ascending=False)


def _measured(results: Results, rows: list[Row], metric: str, axis: int) -> pd.DataFrame:
    def over_seeds(row: Row) -> np.ndarray:
        return np.mean([result.errors.measure(metric, results.error_units, axis) for result in row.results], axis=0)

    return pd.DataFrame({row.entry.name: over_seeds(row) for row in rows})


def residuals(results: Results, row: Row, series: str) -> pd.Series:
    """Actual less forecast from the kept origins. Where their horizons overlap, the latest origin's."""
    origins, horizon = kept_origins(results.task), results.task.horizon
    actual = outcomes(results.dataset.values[results.dataset.rows([series])], origins, horizon)[:, 0]
    errors = actual - row.results[0].forecast.point[:, results.task.targets.index(series)]
    by_time = pd.Series(errors.ravel(), (origins[:, None] + np.arange(horizon)).ravel()).groupby(level=0).last()
    return by_time.set_axis(results.dataset.grid.local_stamps(results.dataset.steps)[by_time.index])


def frontier(results: Results, cost: str) -> pd.DataFrame:
    """title, error and cost ("seconds" or "peak_mb"). A model is efficient if none is both better and cheaper."""
    records = {
        row.entry.name: (row.entry.title, row.metric(results.metric), getattr(row, cost)) for row in results.ranked
    }
    table = pd.DataFrame.from_dict(records, orient="index", columns=["title", "error", "cost"])
    return table.assign(efficient=table["cost"] < table["cost"].cummin().shift(fill_value=np.inf))
