"""A table with one row for each time, or for each series and time."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from tccast.core.dataset import Covariate, Role
from tccast.core.errors import InputError
from tccast.core.words import counted, listed
from tccast.data.reading.cells.numbers import Numbers, without_codes, without_shared_codes
from tccast.data.reading.cells.table import PREVIEW_COLUMNS, PREVIEW_ROWS, Table, is_text
from tccast.data.reading.journal import Journal, ReadError, quoted
from tccast.data.reading.layout.layouts import beside
from tccast.data.reading.layout.records import (
    KEY_COLUMNS,
    Records,
    find_keys,
    series_keys,
    wanted_rows,
    with_one_spelling,
)
from tccast.data.reading.layout.roles import guess_covariate, guess_targets, is_constant, read_covariate, unusable
from tccast.data.reading.time.dates import Times
from tccast.data.reading.time.timing import find_time, read_times, timed_rows, untimed_rows
from tccast.data.reading.vocabulary import ORDER_NUMBER, SERIES_ID

ROLES: tuple[Role, ...] = ("known", "past", "static")
SHARED = ({"id", "static"}, {"time", "known"}, {"time", "past"})  # the roles that one column can combine
COUNT = "rows"  # the target where rows are counted


def from_down(table: Table, journal: Journal) -> Records:
    options = journal.options
    named = {flag: table.named(getattr(options, flag), flag) for flag in ("time", "id", *ROLES, "ignore")}
    named["target"] = tuple(dict.fromkeys(filter(None, map(table.find, options.target))))
    _refuse_overlap(named)
    journal.options = options.model_copy(update=named)
    time = () if options.layout == "untimed" else find_time(table, journal)
    time, apart = beside(table, time, journal)
    if apart:
        journal.note("Left out the columns that stand beside the table", *apart)
        columns = {name: cells for name, cells in table.columns.items() if name not in apart}
        table = Table(columns, table.rows, table.faults)
    journal.settle(time=time)
    table, times = _data_rows(table, time, journal)
    taken = {*time, *(name for names in named.values() for name in names)}
    free = [name for name in table.columns if name not in taken]
    if time:
        ids = named["id"] or find_keys(table, times.wall, [*free, *named["static"]], journal)
    else:
        ids = named["id"] or tuple(filter(SERIES_ID.equal, free))[:1]
    free = [name for name in free if name not in ids]

    # In a long table, `target` may name a series as well as a column.
    strangers = [name for name in options.target if table.find(name) is None and name != COUNT]
    if strangers and not ids:
        table.named(strangers, "target")
    if wanted := [name for name in options.series if table.find(name) is None] + strangers:
        labels = [name for name in list(table.columns)[:KEY_COLUMNS] if is_text(table.columns[name])]
        try:
            kept = wanted_rows(table, wanted, ids, labels)
        except InputError:
            table.named(strangers if ids else wanted, "target" if ids else "series")
            raise
        journal.note(f"Kept the {counted(len(kept), 'row')} of {listed(wanted, 6, quoted)} (`series`).")
        table, times = table.take(kept), times.take(kept)
        journal.settle(series=(*options.series, *strangers))
    key, keys = series_keys(table, ids)
    if time:
        key, keys = with_one_spelling(key, keys, times.wall, journal)
    else:
        times = Times(pd.Series(key).groupby(key).cumcount().to_numpy(float))
    if ids:
        journal.note(f"Told the series apart by {listed(ids, 6, quoted)} (`id`).")
    journal.settle(id=ids)
    numbers = Numbers(table, journal)
    has_orders = any(ORDER_NUMBER.equal(name) for name in table.columns if name not in ids)
    targets, covariates = _columns(numbers, free, times, key, has_orders)
    preview = _preview(times, time, keys.iloc[key[:PREVIEW_ROWS]], targets, covariates)
    measure = next(iter(targets)) if len(targets) == 1 else ""
    lists_events = has_orders or journal.settled.duplicates == "count"
    return Records(times, table.rows, key, keys, targets, preview, covariates, measure, lists_events)


def _refuse_overlap(roles: dict[str, tuple[str, ...]]) -> None:
    seen: dict[str, str] = {}
    for role, names in roles.items():
        for name in names:
            if seen.setdefault(name, role) != role and {seen[name], role} not in SHARED:
                raise ReadError(f"{quoted(name)} is named by both `{seen[name]}` and `{role}`. Keep one of them.")


def _data_rows(table: Table, time: tuple[str, ...], journal: Journal) -> tuple[Table, Times]:
    if time:
        times = read_times(table, time, journal)
        kept = timed_rows(table, times, time, journal)
    else:
        times, kept = Times(np.zeros(len(table))), untimed_rows(table, journal)
        journal.settle(layout="untimed")
        journal.note("Found no time column, so each row is the next step (`time`).")
    if not len(kept):
        raise ReadError("The table has no rows of data. Export the data again.")
    data = table.take(kept)
    data.refuse_faults()
    return data, times if data is table else times.take(kept)


def _columns(
    numbers: Numbers, free: list[str], times: Times, key: np.ndarray, has_orders: bool
) -> tuple[dict[str, np.ndarray], tuple[Covariate, ...]]:
    """The targets and the covariates. Whatever else there is goes into the notes."""
    journal, options, table = numbers.journal, numbers.options, numbers.table
    reasons = {name: reason for name in free if (reason := unusable(numbers, name))}
    usable = [name for name in free if name not in reasons]
    is_long = bool(journal.guesses["id"])
    is_log = has_orders or (not is_long and len(pd.unique(times.wall)) < 0.7 * len(table))
    is_log |= bool(options.resample) and "identifiers" in reasons.values()
    names = _target_names(numbers, usable, list(reasons), key, is_long or is_log)
    reasons = {name: reason for name, reason in reasons.items() if name not in names}
    targets = {name: without_codes(numbers.values(name, True), times.wall, name, journal, True) for name in names}
    if not targets:
        targets = {COUNT: np.ones(len(table))}
        journal.settle(duplicates="count")
        journal.note("Counted the rows (`duplicates='count'`).")
    history = reduce(np.logical_or, (~np.isnan(values) for values in targets.values()))
    roles = {name: role for role in ROLES for name in getattr(options, role)}
    found = {name: read_covariate(numbers, name, role, times.wall, history) for name, role in roles.items()}
    if changing := [name for name in options.static if not is_constant(found[name].values, key)]:
        raise ReadError(
            f"{quoted(changing[0])} changes within a series, so it cannot be in `static`. Move it to `past` or `known`."
        )
    for name in (name for name in usable if name not in targets):
        if options.resample or is_log or not names:
            guess: Covariate | str = "columns that are not named as covariates, as the rows are combined (`past`)"
        elif any(map(table.find, options.series)) and not options.target:
            guess = "the other series (`series`)"
        else:
            guess = guess_covariate(numbers, name, key, times.wall, history)
        if isinstance(guess, Covariate) and (guess.role == "static" or not options.past):
            found[name] = guess
            journal.note(f"Took as {'static' if guess.role == 'static' else 'past-only'} covariates", name)
        else:
            reasons[name] = guess if isinstance(guess, str) else "columns that `past` does not name"
    for name, reason in reasons.items():
        journal.note(f"Left out {reason}", name)
    targets = {name: without_shared_codes(values, name, journal) for name, values in targets.items()}
    covariates = tuple(
        c if c.categories else replace(c, values=without_shared_codes(c.values, c.name, journal))
        for c in filter(None, map(found.get, table.columns))
    )
    journal.settle(target=names, ignore=(*options.ignore, *reasons))
    journal.settle(**{role: tuple(c.name for c in covariates if c.role == role) for role in ROLES})
    return targets, covariates


def _target_names(
    numbers: Numbers, usable: list[str], others: list[str], key: np.ndarray, is_long: bool
) -> tuple[str, ...]:
    """Empty where the rows are counted."""
    options, table = numbers.options, numbers.table
    if options.duplicates == "count":
        if options.target:
            raise ReadError("With `duplicates='count'` the number of rows is forecast. Leave out `target`.")
        return ()
    picked = tuple(filter(None, map(table.find, options.series)))
    names = options.target or picked or guess_targets(numbers, usable, key, is_long)
    if names or options.resample:
        return names
    # A lone column of numbers is the series, whatever its name suggests.
    names = tuple(name for name in others if numbers.is_numeric(name) and not numbers.is_empty(name))
    if len(names) != 1:
        raise ReadError(
            f"No column of numbers to forecast was found among {listed([*table.columns], 12, quoted)}. Name one with "
            "`target`, check `header_row` and `delimiter`, or count the rows of each day with `duplicates='count'`."
        )
    return names


def _preview(
    times: Times, time: tuple[str, ...], keys: pd.DataFrame, targets: dict[str, np.ndarray], others: Sequence[Covariate]
) -> pd.DataFrame:
    head = slice(PREVIEW_ROWS)
    shown = {" + ".join(time) or "step": times.wall[head]}
    shown |= {name: cells.to_numpy() for name, cells in keys.items()}
    shown |= {name: targets[name][head] for name in list(targets)[:PREVIEW_COLUMNS]}
    for covariate in others[:PREVIEW_COLUMNS]:
        labels = pd.Series(covariate.values[head]).map(dict(enumerate(covariate.categories))).to_numpy()
        shown[covariate.name] = labels if covariate.categories else covariate.values[head]
    return pd.DataFrame(shown)
