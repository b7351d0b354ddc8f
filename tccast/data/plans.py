"""The future of known covariates as a table that people can fill in."""

import re
import tempfile
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tccast.core.dataset import Covariate, Dataset
from tccast.core.errors import InputError
from tccast.core.remedies import FILL_PLAN
from tccast.core.task import Task
from tccast.core.words import listed
from tccast.data.options import ReadOptions
from tccast.data.reading.cells.files import from_file
from tccast.data.reading.cells.numbers import Numbers
from tccast.data.reading.cells.table import Table, from_frame
from tccast.data.reading.journal import Journal, quoted
from tccast.data.reading.layout.records import series_keys
from tccast.data.reading.time.dates import Times
from tccast.data.reading.time.timing import find_time, holds_dates, read_times
from tccast.data.reading.vocabulary import SWITCH

FORMULA_START = r"[=+\-@\t\r]|\{="
BLANK = ("", "-", "–")
# How the category in which a flag is off can be written.
OFF = (*BLANK, "no", "n", "none", "false", "off", "0", "nein", "non", "nao", "não", "nee", "nie")


def plan_table(dataset: Dataset, horizon: int) -> pd.DataFrame:
    """unique_id (if the series have plans of their own), ds and the covariates, which must reach over the horizon."""
    count = max((len(covariate.values) for covariate in dataset.covariates), default=1)
    stamps = dataset.grid.stamps(dataset.steps + horizon)[dataset.steps :]
    table = pd.DataFrame({"ds": stamps[np.tile(np.arange(horizon), count)]})
    if count > 1:
        table.insert(0, "unique_id", np.repeat(dataset.series, horizon))
    for covariate in dataset.covariates:
        values = np.broadcast_to(covariate.values[:, dataset.steps :], (count, horizon)).ravel()
        codes = np.nan_to_num(values, nan=-1).astype(int)
        table[covariate.name] = (
            pd.Categorical.from_codes(codes, covariate.categories) if covariate.categories else values
        )
    return table


def apply_plan(dataset: Dataset, plan: pd.DataFrame | Path | bytes, task: Task) -> Dataset:
    """The data set with the plan's values over the horizon. Without a series column, a row holds for all series."""
    journal = Journal(ReadOptions())
    table = _table(plan, journal)
    table.refuse_faults()
    known = [covariate.name for covariate in dataset.covariates if covariate.role == "known"]
    columns = {name: column for name in known if (column := table.find(name))}
    if not columns:
        raise InputError(f"The plan has no column for {listed(known, 6, quoted)}. {FILL_PLAN.python}")
    ahead = _steps_ahead(table, dataset, task.horizon)
    rows = _series_rows(table, dataset, columns.values())
    inside = ahead >= 0  # a plan may well cover more than the horizon
    places = (rows[inside] if rows is not None else np.zeros(inside.sum(), int), dataset.steps + ahead[inside])
    if pd.MultiIndex.from_arrays(places).has_duplicates:
        raise InputError("The plan gives a step more than once. Keep one row a step, or name the series in unique_id.")

    def planned(covariate: Covariate) -> Covariate:
        values = covariate.resized(dataset.steps + task.horizon).values
        values = np.array(np.broadcast_to(values, (len(values if rows is None else dataset.series), values.shape[1])))
        if covariate.categories:
            cells, categories = _categories(table, columns[covariate.name], covariate.categories)
        else:
            cells, categories = _numbers(table, columns[covariate.name], values[:, : dataset.steps], journal), ()
        values[slice(None) if rows is None else places[0], places[1]] = cells[inside]
        return replace(covariate, values=values, categories=categories)

    return replace(dataset, covariates=tuple(planned(c) if c.name in columns else c for c in dataset.covariates))


def _table(plan: pd.DataFrame | Path | bytes, journal: Journal) -> Table:
    if isinstance(plan, pd.DataFrame):
        return from_frame(plan)
    if isinstance(plan, Path):
        return from_file(plan, journal)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        (path := Path(scratch) / "plan").write_bytes(plan)
        return from_file(path, journal)


def _steps_ahead(table: Table, dataset: Dataset, horizon: int) -> np.ndarray:
    """Each row's place in the horizon, or -1. The horizon's own dates settle whether the day comes first."""
    stamps, readings = dataset.grid.stamps(dataset.steps + horizon)[dataset.steps :], []
    for day_first in (True, False):
        journal = Journal(ReadOptions(day_first=day_first))
        with suppress(InputError):
            column = table.find("ds")
            if column and dataset.grid.frequency is None:
                readings.append(stamps.get_indexer(Numbers(table, journal).values(column, strict=True)))
            elif names := (column,) if column else find_time(table, journal):
                readings.append(_matches(read_times(table, names, journal), stamps))
    if not readings:
        raise InputError(f"The plan has no time column that can be read. {FILL_PLAN.python}")
    best = max(readings, key=lambda places: (places >= 0).sum())
    if (best < 0).all():
        raise InputError(f"No row of the plan falls in the horizon, which runs from {stamps[0]} to {stamps[-1]}.")
    return best


def _matches(times: Times, stamps: pd.Index) -> np.ndarray:
    if getattr(stamps, "tz", None) is None:
        return stamps.get_indexer(times.wall)
    if times.offset is not None:
        return stamps.tz_convert(None).get_indexer(times.wall - times.offset)
    local = stamps.tz_localize(None)  # the hour that a clock change repeats is listed twice, in order
    return (
        _numbered(local).get_indexer(_numbered(pd.Index(times.wall)))
        if local.has_duplicates
        else local.get_indexer(times.wall)
    )


def _numbered(stamps: pd.Index) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([stamps, stamps.to_series().groupby(level=0).cumcount().to_numpy()])


def _series_rows(table: Table, dataset: Dataset, taken: Collection[str]) -> np.ndarray | None:
    """From unique_id, the key columns, or else the column that holds the names of the series."""
    named = table.find("unique_id")
    keys = [table.find(key) for key in dataset.keys]
    if len(keys) > 1 and all(keys) and not named:
        codes, found = series_keys(table, list(filter(None, keys)))
        return dataset.rows([_unguarded(name) for name in found.index])[codes]
    free = [named] if named else [name for name in table.columns if name not in taken and not holds_dates(table, name)]
    for column in free:
        codes, labels = table.encoded(column)
        names = [_unguarded(label) for label in labels]
        if named or set(names) & set(dataset.series):
            return dataset.rows(names)[codes]
    # A misspelt key must not turn one store's plan into every store's.
    if len(dataset.series) > 1 and (unused := [name for name in free if name != table.find("ds")]):
        raise InputError(
            f"The plan's column {quoted(unused[0])} is no known covariate, and names none of the series "
            f"({listed(dataset.series, 3, quoted)}). Correct it, or remove it to give all series the same plan."
        )
    return None


def _unguarded(label: str) -> str:
    """Without the apostrophe that a CSV export puts before text that starts like a formula."""
    return re.sub(f"^'(?={FORMULA_START})", "", label)


def _numbers(table: Table, column: str, history: np.ndarray, journal: Journal) -> np.ndarray:
    """A flag is 0 or 1, or mostly 0, as a discount is. Its blanks are 0, unless the plan writes its zeros out."""
    values = Numbers(table, journal).values(column, strict=True)
    seen = history[~np.isnan(history)]
    is_flag = np.isin(seen, (0, 1)).all() or (seen == 0).mean() > (0 if SWITCH.within(column) else 0.5)
    if is_flag and not (values == 0).any():
        codes, labels = table.encoded(column)
        return np.where(labels.isin(BLANK)[codes], 0, values)
    return values


def _categories(table: Table, column: str, known: tuple[str, ...]) -> tuple[np.ndarray, tuple[str, ...]]:
    """The codes, and the categories with the new ones last. Letter case and other ways to say no make none new."""
    off = next((category for category in known if category.casefold() in OFF), "")
    spellings = dict.fromkeys(OFF if off in known else BLANK, off) | {name.casefold(): name for name in known}
    codes, labels = table.encoded(column)
    names = [name if name in known else spellings.get(name.casefold(), name) for name in map(_unguarded, labels)]
    categories = tuple(dict.fromkeys([*known, *filter(None, names)]))
    places = pd.Index(categories).get_indexer(names)
    return np.where(places < 0, np.nan, places)[codes], categories
