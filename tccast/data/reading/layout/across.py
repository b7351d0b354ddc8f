"""A table with one row for each series and one column for each period."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa

from tccast.data.options import ReadOptions
from tccast.data.reading.cells.header import padded
from tccast.data.reading.cells.numbers import Numbers, without_codes
from tccast.data.reading.cells.table import PREVIEW_COLUMNS, PREVIEW_ROWS, Table, combinations, distinct_names, is_text
from tccast.data.reading.journal import Journal, ReadError, quoted
from tccast.data.reading.layout.layouts import period_columns
from tccast.data.reading.layout.records import Records, series_keys, wanted_rows
from tccast.data.reading.layout.roles import is_trait, read_covariate
from tccast.data.reading.time.dates import Times, parse_dates
from tccast.data.reading.time.timing import timed_rows
from tccast.data.reading.vocabulary import KEY, PLACE, UNNAMED


def from_across(table: Table, journal: Journal) -> Records:
    options = journal.options
    if options.known or options.past:
        raise ReadError("With time across the columns, each row is a series. Leave out `known` and `past`.")
    ignored = table.named(options.ignore, "ignore")
    periods = {name: label for name, label in period_columns(table).items() if name not in ignored}
    if len(periods) < 2:
        raise ReadError("Time across needs dates, years or step numbers in the header. Choose another `layout`.")
    times, periods = _times(periods, journal)
    table = _with_split_keys(table, periods)
    labels = _labels(table, period_columns(table), ignored, journal)
    table = _data_rows(table, periods, labels, journal)
    ids = table.named(options.id, "id") or _ids(table, labels)
    wanted = [name for name in (*options.series, *options.target) if name != "value"]
    if wanted:
        table = table.take(wanted_rows(table, wanted, ids, labels))
    keys = _keys(table, ids)
    names = list(keys.index)
    numbers = Numbers(table, journal)
    values = np.empty((len(periods), len(table)))
    for row, name in zip(values, periods, strict=True):
        row[:] = numbers.values(name, strict=True)
        numbers.forget(name)
    values = without_codes(values, times.wall[:, None], "the values", journal, strict=True)
    static = table.named(options.static, "static")
    static += tuple(name for name in labels if name not in (*ids, *static) and is_trait(numbers, name, len(names)))
    journal.settle(id=ids, static=static)
    journal.note("Read each row as a series, with time across the columns (`layout`).")
    if unused := [name for name in labels if name not in (*ids, *static)]:
        journal.note("Left out", *unused)
    shown = pd.DataFrame(values[:PREVIEW_ROWS, :PREVIEW_COLUMNS], columns=names[:PREVIEW_COLUMNS])
    shown.insert(0, "time" if "time" not in names else " time", times.wall[:PREVIEW_ROWS])
    return Records(
        times,
        rows=np.full(len(periods), journal.guesses.get("header_row", 1)),
        key=np.zeros(len(periods), np.int32),
        keys=pd.DataFrame(index=[""]),
        targets=dict(zip(names, values.T, strict=True)),
        preview=shown,
        traits=tuple(read_covariate(numbers, name, "static", np.zeros(1)) for name in static),
        target_keys=keys,
    )


def _times(periods: dict[str, str], journal: Journal) -> tuple[Times, dict[str, str]]:
    cells = pa.chunked_array([list(periods.values())])
    times = parse_dates(cells, "the header", journal)
    if pd.isna(times.wall).any():
        unread = list(periods)[pd.isna(times.wall).argmax()]
        raise ReadError(
            f"The column name {quoted(unread)} is no time like the others. Correct it, or add it to `ignore`."
        )
    kept = timed_rows(Table({"": cells}, np.arange(len(cells))), times, ("",), Journal(journal.options))
    names = list(periods)
    if len(kept) < len(names):
        journal.note("Left out the columns for longer periods than the rest", *np.delete(names, kept))
    return times.take(kept), {names[place]: periods[names[place]] for place in kept}


def _with_split_keys(table: Table, periods: dict[str, str]) -> Table:
    """Eurostat packs the keys into one column, named like 'freq,unit,geo\\TIME_PERIOD'."""
    first = next(iter(table.columns))
    if first in periods or not re.fullmatch(r"\w+(,\w+)*\\\w+", first):
        return table
    names = first.split("\\")[0].split(",")
    codes, labels = table.encoded(first)
    cells = zip(*(padded(label.split(","), len(names)) for label in labels), strict=True)
    keys = {name: pa.chunked_array([column]).take(codes) for name, column in zip(names, cells, strict=True)}
    return Table(keys | {name: table.columns[name] for name in list(table.columns)[1:]}, table.rows, table.faults)


def _labels(table: Table, periods: dict[str, str], ignored: tuple[str, ...], journal: Journal) -> list[str]:
    """The columns that describe the rows. Unnamed columns between the periods hold flags."""
    names = list(table.columns)
    flags = {after for before, after in pairwise(names) if before in periods and UNNAMED.equal(after)} - set(periods)
    if used := [name for name in names if name in flags and table.columns[name].null_count < len(table)]:
        journal.note("Left out the flags beside the values in", *used)
    return [name for name in names if name not in periods and name not in flags and name not in ignored]


def _data_rows(table: Table, periods: dict[str, str], labels: list[str], journal: Journal) -> Table:
    """Rows with values, and those between them that are labelled as fully. The rest are headings and notes."""
    valued = np.zeros(len(table), bool)
    numbers = Numbers(table, journal)
    for name in periods:
        if valued.all():
            return table
        if table.columns[name].null_count < len(table):
            valued |= ~np.isnan(numbers.parse(table.columns[name]).values)
    if not valued.any():
        raise ReadError("The columns named after periods hold no numbers. Check `header_row` and `layout`.")
    filled = sum((table.labels(name) != "")[table.codes(name)].astype(int) for name in labels)
    inside = np.maximum.accumulate(valued) & np.maximum.accumulate(valued[::-1])[::-1]
    kept = valued | (inside & (filled >= max(2, np.median(np.broadcast_to(filled, len(table))[valued]))))
    journal.note_rows("Skipped rows without values", table.rows[~kept])
    table = table.take(np.flatnonzero(kept))
    table.refuse_faults()
    return table


def _ids(table: Table, labels: list[str]) -> tuple[str, ...]:
    """The leftmost labels that tell the rows apart."""
    numbers = Numbers(table, Journal(ReadOptions()))
    worded = [n for n in labels if is_text(table.columns[n]) and not numbers.is_numeric(n)]
    names = worded + [n for n in labels if n not in worded and KEY.within(n) and not PLACE.equal(n)]

    def count(chosen: list[str]) -> int:
        return combinations(*map(table.codes, chosen)) if chosen else 0

    most = count(names)
    for name in names:
        if count([name]) == most and "" not in table.labels(name):
            return (name,)
    for name in reversed(list(names)):
        others = [other for other in names if other != name]
        if count(others) == most and any("" not in table.labels(other) for other in others):
            names.remove(name)
    return tuple(names)


def _keys(table: Table, ids: tuple[str, ...]) -> pd.DataFrame:
    """Each row's keys, under the name of its series."""
    if not ids:
        return pd.DataFrame(index=["value"] if len(table) == 1 else [f"row {row}" for row in table.rows])
    key, keys = series_keys(table, ids)
    return keys.iloc[key].set_axis(distinct_names(list(keys.index[key])))
