"""The steps of a series that are out of the ordinary."""

import numpy as np
import pandas as pd

from tccast.core.dataset import Dataset
from tccast.core.grid import DAY
from tccast.core.holidays import public_holidays
from tccast.data.closures import Closures
from tccast.data.exploration.covariates import is_flag, values_of
from tccast.data.exploration.stretch import observed_steps
from tccast.data.kinds import kinds_of, named_kinds
from tccast.data.outliers import find_outliers

CLOSURE_BLOCKS = 40


def marks(dataset: Dataset, row: int, training_steps: int) -> pd.DataFrame:
    """A row for each run of gaps, closures, outliers, holidays and events: kind, name, start, end, steps, value."""
    alone, stamps = dataset.select([dataset.series[row]]), dataset.grid.local_stamps(dataset.steps)
    values, steps = alone.values[0], np.arange(dataset.steps)
    inside, closed = np.isin(steps, steps[observed_steps(values)]), _closed(alone, stamps)
    holidays = _holidays(dataset, stamps)
    flagged = [
        ("gap", "", np.isnan(values) & ~closed),
        ("closure", "", closed),
        ("outlier", "", np.isin(steps, find_outliers(alone, training_steps)[1])),
        *(("holiday", name, holidays == name) for name in sorted(set(holidays) - {""})),
        *(("event", one.name, values_of(one, dataset, row) == 1) for one in dataset.covariates if is_flag(one)),
    ]
    tables = []
    for kind, name, flags in flagged:
        start, stop = np.flatnonzero(np.diff(flags & inside, prepend=False, append=False)).reshape(-1, 2).T
        when = {"start": stamps[start], "end": stamps[stop - 1], "steps": stop - start}
        tables.append(pd.DataFrame({"kind": kind, "name": name, **when, "value": values[start]}))
    return pd.concat(tables, ignore_index=True)


def _closed(alone: Dataset, stamps: pd.Index) -> np.ndarray:
    """[steps]: idle, and expected to be from the weeks before. That is how a backtest finds a closure."""
    seconds, closed = alone.grid.seconds, np.zeros(alone.steps, bool)
    if seconds is None or seconds > DAY:
        return closed
    closures = Closures(alone.values, kinds_of(alone.series, named_kinds(alone)), stamps, seconds, alone.country)
    block = max(int(7 * DAY / seconds), alone.steps // CLOSURE_BLOCKS)
    for origin in range(block, alone.steps, block):
        closed[origin : origin + block] = closures.ahead(origin, min(block, alone.steps - origin))[0]
    return closed & (np.nan_to_num(alone.values[0]) == 0)


def _holidays(dataset: Dataset, stamps: pd.Index) -> np.ndarray:
    """[steps]: the holiday's name, or nothing. A week or a month is too long to be one."""
    if dataset.grid.seconds is None or dataset.grid.seconds > DAY:
        return np.full(len(stamps), "", object)
    return public_holidays(dataset.country, stamps).reindex(stamps.normalize(), fill_value="").to_numpy(object)
