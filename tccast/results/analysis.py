"""Where a run's error is, and what its accuracy costs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tccast.core.history import outcomes
from tccast.evaluation.protocols import kept_origins
from tccast.results.results import Results
from tccast.results.rows import Row


def by_step(results: Results, rows: Sequence[Row], scaled: bool, series: str | None = None) -> pd.DataFrame:
    """The MAE at each step of the horizon, a column for each model. `scaled` divides it as MASE does."""
    task = results.task
    units = np.nan_to_num(rows[0].results[0].errors.naive_scale[-1]) if scaled else results.error_units
    usable = (units > 0) & _is_chosen(results, series)
    observed = ~np.isnan(results.dataset.values[results.dataset.rows(task.targets)[usable]])
    points = pd.Series([observed[:, task.origins + step].sum() for step in range(task.horizon)]).replace(0, np.nan)

    def total(row: Row) -> np.ndarray:
        return np.mean([(one.step_errors[usable] / units[usable, None]).sum(axis=0) for one in row.results], axis=0)

    return (
        pd.DataFrame({row.entry.name: total(row) for row in rows})
        .div(points, axis=0)
        .set_axis(range(1, task.horizon + 1))
    )


def by_origin(results: Results, rows: Sequence[Row], metric: str, series: str | None = None) -> pd.DataFrame:
    cutoffs = results.dataset.grid.local_stamps(results.dataset.steps)[results.task.origins - 1]
    return measured(results, rows, metric, 1, series).set_axis(cutoffs).dropna(how="all")


def by_series(results: Results, rows: Sequence[Row], metric: str) -> pd.DataFrame:
    """The metric for each scored series, the first model's worst first."""
    table = measured(results, rows, metric, axis=0).set_axis(results.task.targets)
    return table.sort_values(rows[0].entry.name, ascending=False)


def measured(results: Results, rows: Sequence[Row], metric: str, axis: int, series: str | None = None) -> pd.DataFrame:
    """A column for each model, averaged over its seeds. Axis 0 gives a row a series, and axis 1 a row an origin."""
    chosen = _is_chosen(results, series)

    def over_seeds(row: Row) -> np.ndarray:
        return np.mean([one.errors.measure(metric, results.error_units, axis, chosen) for one in row.results], axis=0)

    return pd.DataFrame({row.entry.name: over_seeds(row) for row in rows})


def _is_chosen(results: Results, series: str | None) -> np.ndarray:
    """[targets]. Without a name, all are."""
    targets = results.task.targets
    return np.ones(len(targets), bool) if series is None else np.arange(len(targets)) == targets.index(series)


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
