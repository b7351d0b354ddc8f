"""A table with one row for each time, or for each series and time."""

from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from tccast.core.dataset import Role
from tccast.core.errors import InputError
from tccast.core.words import counted
from tccast.data.reading.cells.numbers import Numbers
from tccast.data.reading.cells.sentinels import without_codes, without_shared_codes
from tccast.data.reading.cells.table import PREVIEW_COLUMNS, PREVIEW_ROWS, Table, is_text
from tccast.data.reading.errors import ReadError
from tccast.data.reading.journal import Journal, listed, quoted
from tccast.data.reading.layout.keys import SEARCHED_COLUMNS, find_keys, series_keys, wanted_rows, with_one_spelling
from tccast.data.reading.layout.neighbours import beside
from tccast.data.reading.layout.records import Field, Records
from tccast.data.reading.layout.roles import (
    field_of,
    guess_field,
    guess_targets,
    is_constant,
    no_target,
    refuse_overlap,
    unusable,
)
from tccast.data.reading.time.dates import Times
from tccast.data.reading.time.timing import find_time, read_times, timed_rows, untimed_rows
from tccast.data.reading.vocabulary import ORDER_NUMBER, SERIES_ID

ROLES: tuple[Role, ...] = ("known", "past", "static")
COUNT = "rows"  # the target where rows are counted


def from_down(table: Table, journal: Journal) -> Records:
    options = journal.options
    named = {flag: table.named(getattr(options, flag), flag) for flag in ("time", "id", *ROLES, "ignore")}
    named["target"] = tuple(dict.fromkeys(filter(None, map(table.find, options.target))))
    refuse_overlap(named)
    journal.options = options.model_copy(update=named)
    time = () if options.layout == "untimed" else find_time(table, journal)
    time, apart = beside(table, time, journal)
    if apart:
        journal.note("Left out the columns that stand beside the table", *apart)
        table = Table(
            {name: table.columns[name] for name in table.columns if name not in apart}, table.rows, table.faults
        )
    journal.settle(time=time)
    table, times = _data_rows(table, time, journal)
    taken = {*time, *(name for names in named.values() for name in names)}
    free = [name for name in table.columns if name not in taken]
    ids = named["id"] or (
        find_keys(table, times.wall, [*free, *named["static"]], journal)
        if time
        else tuple(filter(SERIES_ID.equal, free))[:1]
    )
    free = [name for name in free if name not in ids]

    # In a long table, --target may name a series as well as a column.
    strangers = [name for name in options.target if table.find(name) is None and name != COUNT]
    if strangers and not ids:
        table.named(strangers, "target")
    if wanted := [name for name in options.series if table.find(name) is None] + strangers:
        labels = [name for name in list(table.columns)[:SEARCHED_COLUMNS] if is_text(table.columns[name])]
        try:
            kept = wanted_rows(table, wanted, ids, labels, "--series")
        except InputError:
            table.named(strangers if ids else wanted, "target" if ids else "series")
            raise
        journal.note(f"Kept the {counted(len(kept), 'row')} of {listed(wanted)} (--series).")
        table, times = table.take(kept), times.take(kept)
        journal.settle(series=(*options.series, *strangers))
    key, keys = series_keys(table, ids)
    if time:
        key, keys = with_one_spelling(key, keys, times.wall, journal)
    else:
        times = Times(pd.Series(key).groupby(key).cumcount().to_numpy(float))
    if ids:
        journal.note(f"Told the series apart by {listed(ids)} (--id).")
    journal.settle(id=ids)
    numbers = Numbers(table, journal)
    has_orders = any(ORDER_NUMBER.equal(name) for name in table.columns if name not in ids)
    targets, fields = _columns(numbers, free, times, key, has_orders)
    preview = _preview(table, times, time, ids, targets, fields)
    measure = next(iter(targets)) if len(targets) == 1 else ""
    lists_events = has_orders or journal.settled.duplicates == "count"
    return Records(times, table.rows, key, keys, targets, preview, fields, measure=measure, lists_events=lists_events)


def _data_rows(table: Table, time: tuple[str, ...], journal: Journal) -> tuple[Table, Times]:
    if time:
        times = read_times(table, time, journal)
        kept = timed_rows(table, times, time, journal)
    else:
        times, kept = Times(np.zeros(len(table))), untimed_rows(table, journal)
        journal.settle(layout="untimed")
        journal.note("Found no time column, so each row is the next step (--time).")
    if not len(kept):
        raise ReadError("The table has no rows of data. Export the data again.")
    data = table.take(kept)
    data.refuse_faults()
    return data, times if data is table else times.take(kept)


def _columns(
    numbers: Numbers, free: list[str], times: Times, key: np.ndarray, has_orders: bool
) -> tuple[dict[str, np.ndarray], tuple[Field, ...]]:
    """The targets and the covariates. Whatever else there is goes into the notes."""
    journal, options, table = numbers.journal, numbers.options, numbers.table
    reasons = {name: reason for name in free if (reason := unusable(numbers, name))}
    usable = [name for name in free if name not in reasons]
    is_long = bool(journal.guesses["id"])
    is_log = has_orders or (not is_long and len(pd.unique(times.wall)) < 0.7 * len(table))
    is_log |= bool(options.resample) and "identifiers" in reasons.values()
    picked = tuple(filter(None, map(table.find, options.series)))
    counts = options.duplicates == "count"
    if counts and options.target:
        raise ReadError("--duplicates count forecasts the number of rows, so it takes no --target. Leave one out.")
    names = () if counts else options.target or picked or guess_targets(numbers, usable, key, is_long or is_log)
    if not names and not (counts or options.resample):
        # A lone column of numbers is the series, whatever its name suggests.
        names = tuple(name for name in reasons if numbers.is_numeric(name) and not numbers.is_empty(name))
        if len(names) != 1:
            raise no_target(list(table.columns))
    reasons = {name: reason for name, reason in reasons.items() if name not in names}
    targets = {
        name: without_codes(numbers.values(name, True), times.wall, name, journal, strict=True) for name in names
    }
    if not targets:
        targets = {COUNT: np.ones(len(table))}
        journal.settle(duplicates="count")
        journal.note("Counted the rows (--duplicates count).")
    history = reduce(np.logical_or, (~np.isnan(values) for values in targets.values()))
    fields = [field_of(numbers, name, role, times.wall, history) for role in ROLES for name in getattr(options, role)]
    for field in fields:
        if field.role == "static" and not is_constant(field.values, key):
            raise ReadError(
                f"{quoted(field.name)} changes within a series, so it is not --static. Use --past or --known."
            )
    for name in (name for name in usable if name not in targets):
        if options.resample or is_log or counts:
            guess: Field | str = "columns that are not named as covariates, as the rows are combined (--past)"
        elif picked and not options.target:
            guess = "the other series (--series)"
        else:
            guess = guess_field(numbers, name, key, times.wall, history)
        if isinstance(guess, Field) and (guess.role == "static" or not options.past):
            fields.append(guess)
            journal.note(f"Took as {'static' if guess.role == 'static' else 'past-only'} covariates", name)
        else:
            reasons[name] = guess if isinstance(guess, str) else "columns that --past does not name"
    for name, reason in reasons.items():
        journal.note(f"Left out {reason}", name)
    places = {name: place for place, name in enumerate(table.columns)}
    fields.sort(key=lambda field: places[field.name])
    targets = {name: without_shared_codes(values, name, journal) for name, values in targets.items()}
    fields = [f if f.categories else replace(f, values=without_shared_codes(f.values, f.name, journal)) for f in fields]
    journal.settle(target=names, ignore=(*options.ignore, *reasons))
    journal.settle(**{role: tuple(field.name for field in fields if field.role == role) for role in ROLES})
    return targets, tuple(fields)


def _preview(
    table: Table,
    times: Times,
    time: tuple[str, ...],
    ids: tuple[str, ...],
    targets: dict[str, np.ndarray],
    fields: tuple[Field, ...],
) -> pd.DataFrame:
    head = slice(PREVIEW_ROWS)
    shown = {" + ".join(time) or "step": times.wall[head]}
    shown |= {name: table.encoded(name)[1][table.encoded(name)[0][head]] for name in ids}
    shown |= {name: targets[name][head] for name in list(targets)[:PREVIEW_COLUMNS]}
    for field in fields[:PREVIEW_COLUMNS]:
        labels = pd.Series(field.values[head]).map(dict(enumerate(field.categories))).to_numpy()
        shown[field.name] = labels if field.categories else field.values[head]
    return pd.DataFrame(shown)
