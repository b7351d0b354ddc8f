"""Where a run's error is, and what its accuracy costs."""

import numpy as np
import pandas as pd

from tccast.api.run import Run, State
from tccast.core.history import outcomes
from tccast.evaluation.protocols import kept_origins
from tccast.results.rows import Row


def by_step(run: Run, rows: list[Row], metric: str) -> pd.DataFrame:
    """The MAE at each step of the horizon, a column for each model; scaled like MASE where the run is ranked by it."""
    task = run.task
    observed = ~np.isnan(run.dataset.values[run.dataset.rows(task.targets)])
    counts = np.array([observed[:, task.origins + step].sum(axis=1) for step in range(task.horizon)]).T
    units = run.error_units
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


def by_origin(run: Run, rows: list[Row], metric: str) -> pd.DataFrame:
    cutoffs = run.dataset.grid.local_stamps(run.dataset.steps)[run.task.origins - 1]
    return _measured(run, rows, metric, axis=1).set_axis(cutoffs).dropna(how="all")


def by_series(run: Run, rows: list[Row], metric: str) -> pd.DataFrame:
    """The metric for each scored series, the first model's worst first."""
    table = _measured(run, rows, metric, axis=0).set_axis(run.task.targets)
    return table.sort_values(rows[0].entry.name, ascending=False)


def _measured(run: Run, rows: list[Row], metric: str, axis: int) -> pd.DataFrame:
    def over_seeds(row: Row) -> np.ndarray:
        return np.mean([result.errors.measure(metric, run.error_units, axis) for result in row.results], axis=0)

    return pd.DataFrame({row.entry.name: over_seeds(row) for row in rows})


def residuals(run: Run, row: Row, series: str) -> pd.Series:
    """Actual less forecast from the kept origins. Where their horizons overlap, the latest origin's."""
    origins, horizon = kept_origins(run.task), run.task.horizon
    actual = outcomes(run.dataset.values[run.dataset.rows([series])], origins, horizon)[:, 0]
    errors = actual - row.results[0].forecast.point[:, run.task.targets.index(series)]
    by_time = pd.Series(errors.ravel(), (origins[:, None] + np.arange(horizon)).ravel()).groupby(level=0).last()
    return by_time.set_axis(run.dataset.grid.local_stamps(run.dataset.steps)[by_time.index])


def frontier(state: State, cost: str) -> pd.DataFrame:
    """title, error and cost ("seconds" or "peak_mb"). A model is efficient if none is both better and cheaper."""
    records = {row.entry.name: (row.entry.title, row.metric(state.metric), getattr(row, cost)) for row in state.ranked}
    table = pd.DataFrame.from_dict(records, orient="index", columns=["title", "error", "cost"])
    return table.assign(efficient=table["cost"] < table["cost"].cummin().shift(fill_value=np.inf))
