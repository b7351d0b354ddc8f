"""Forecasts in the long layout."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from tccast.core.dataset import Dataset
from tccast.core.forecast import Forecast
from tccast.core.task import Task


def forecast_table(
    forecasts: Mapping[str, Forecast], dataset: Dataset, task: Task, origins: np.ndarray
) -> pd.DataFrame:
    """model, unique_id, cutoff, ds, y, forecast and a column a quantile. The cutoff is the last known stamp."""
    shape = (len(origins), len(task.targets), task.horizon)
    origin, target, ahead = np.indices(shape).reshape(3, -1)
    steps = origins[origin] + ahead
    stamps = dataset.grid.stamps(dataset.steps + task.horizon)
    actual = dataset.values[dataset.rows(task.targets)[target], np.minimum(steps, dataset.steps - 1)]
    shared = {
        "unique_id": pd.Index(task.targets)[target],
        "cutoff": stamps[origins[origin] - 1],
        "ds": stamps[steps],
        "y": np.where(steps < dataset.steps, actual, np.nan),
    }
    levels = [f"q{level:g}" for level in task.levels]
    tables = []
    for model, forecast in forecasts.items():
        quantiles = np.full((*shape, len(levels)), np.nan) if forecast.quantiles is None else forecast.quantiles
        columns = dict(zip(levels, quantiles.reshape(-1, len(levels)).T, strict=True))
        tables.append(pd.DataFrame({"model": model, **shared, "forecast": forecast.point.ravel(), **columns}))
    if not tables:
        return pd.DataFrame(columns=["model", *shared, "forecast", *levels])
    return pd.concat(tables, ignore_index=True)
