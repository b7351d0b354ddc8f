"""What each column of a table with time down the rows is for."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tccast.core.dataset import Covariate, Role
from tccast.data.reading.cells.numbers import Numbers, is_marker, without_codes
from tccast.data.reading.journal import quoted
from tccast.data.reading.time.timing import holds_dates
from tccast.data.reading.vocabulary import (
    CALENDAR,
    KEY,
    ORDER_NUMBER,
    PLACE,
    PRICE,
    REMARK,
    ROW_NUMBER,
    SOLD,
    SWITCH,
    UNNAMED,
    VALUES,
    plain_name,
)

MOST_CATEGORIES = 200
TICKS = ("x", "*")


def unusable(numbers: Numbers, name: str) -> str | None:
    """Why a column is neither a series nor a covariate, unless the user says so."""
    if numbers.is_empty(name):
        return None if _is_ticked(numbers, name) else "empty columns"
    if CALENDAR.equal(name):
        return "parts of the calendar"
    if not numbers.is_numeric(name):
        return "other dates" if holds_dates(numbers.table, name) else "remarks" if REMARK.within(name) else None
    values = numbers.parsed(name).values
    if (ROW_NUMBER.equal(name) or UNNAMED.equal(name)) and not (values % 1 != 0).any():
        # A saved pandas index has no name, and need not count up once rows were filtered or sorted.
        has_header = numbers.journal.guesses.get("header_row") != 0
        is_index = has_header and plain_name(name) in ("column 1", "unnamed 0", "index level 0")
        if is_index or np.count_nonzero(np.abs(np.diff(values)) == 1) > 0.8 * (len(values) - 1):
            return "row numbers"
    if (KEY.within(name) or ORDER_NUMBER.equal(name)) and not (values % 1 > 0).any() and not UNNAMED.equal(name):
        return "identifiers"
    return "remarks" if REMARK.equal(name) else None


def guess_targets(numbers: Numbers, usable: Sequence[str], key: np.ndarray, is_long: bool) -> tuple[str, ...]:
    numeric = [name for name in usable if numbers.is_numeric(name) and not _is_ticked(numbers, name)]
    measures = [name for name in numeric if not PLACE.equal(name)] or numeric
    measures = _without_drivers(numbers, measures, key, is_long) or measures
    obvious = ([name for name in measures if family.equal(name)] for family in (VALUES if is_long else VALUES[:1]))
    targets = next((names for names in obvious if len(names) == 1), measures)
    if len(targets) == 1 < len(numeric):
        numbers.journal.note(f"Took {quoted(targets[0])} as the column to forecast (`target`).")
    return tuple(targets)


def _without_drivers(numbers: Numbers, names: list[str], key: np.ndarray, is_long: bool) -> list[str]:
    """Flags and prices explain sales, and are not forecast with them."""
    if len(names) < 2:
        return names
    columns = {name: numbers.parsed(name).values for name in names}
    flags = {name for name in names if _is_flag(numbers, name)}
    has_sales = any(SOLD.within(name) and not PRICE.within(name) for name in names)
    # Where each column is a product, a slow seller looks like a flag.
    others = (np.nan_to_num(columns[name]) for name in names if name not in flags)
    if not (is_long or has_sales) and any((values == 0).mean() > 0.3 for values in others):
        flags = set(filter(SWITCH.within, flags))
    prices = {name for name in names if has_sales and PRICE.within(name)}
    if is_long or has_sales:
        prices |= {name for name in names if not SOLD.within(name) and _is_set(columns[name][key == key[0]])}
    return [name for name in names if name not in flags | prices or SOLD.equal(name)]


def _is_flag(numbers: Numbers, name: str) -> bool:
    values = numbers.parsed(name).values
    filled = values[~np.isnan(values)]
    is_binary = ((filled == 0) | (filled == 1)).all() and (0 < filled.sum() < len(values) or SWITCH.within(name))
    return bool(is_binary or _blank_is_off(numbers, name, values))


def _is_set(values: np.ndarray) -> bool:
    """Whether a value is never zero and mostly stays as it is, like a price and unlike a measurement."""
    return bool(len(values) >= 20 and (values > 0).all() and (np.diff(values) == 0).mean() > 0.7)


def _is_ticked(numbers: Numbers, name: str) -> bool:
    """Whether a column holds x, * or nothing. Among numbers, these mark a missing value."""
    if not numbers.is_empty(name):
        return False
    labels = set(numbers.table.labels(name).str.lower()) - set(map(str.lower, numbers.options.missing))
    return not labels.isdisjoint(TICKS) and len(labels) > 1


def _holds_numbers(numbers: Numbers, name: str) -> bool:
    """Of a covariate. Where 0 is the only number beside letters, they all name categories."""
    parsed = numbers.parsed(name)
    has_codes = bool(parsed.unread) and not np.nan_to_num(parsed.values).any()
    return parsed.is_numeric and not has_codes and not _is_ticked(numbers, name)


def _blank_is_off(numbers: Numbers, name: str, values: np.ndarray) -> bool:
    """Whether numbers are written only where they apply, as with 1 or -20% on the days of a promotion."""
    filled = values[~np.isnan(values)]
    if not 0 < len(filled) < len(values) or (filled == 0).any():
        return False
    levels = np.unique(filled)
    if list(levels) == [1]:
        return True
    # Other columns with blanks hold measurements, or prices that are noted now and then.
    share, repeats = len(filled) / len(values), len(levels) <= len(filled) / 3
    is_cut = repeats and levels.max() < 0 and share < 0.5
    is_share = np.abs(levels).max() < 1 or any("%" in text for text in numbers.table.sample(name, 200))
    is_offer = repeats and is_share and len(levels) <= 10
    return bool(is_cut or (share < 0.8 and (len(levels) == 1 or is_offer or SWITCH.within(name))))


def read_covariate(
    numbers: Numbers, name: str, role: Role, when: np.ndarray, history: np.ndarray | None = None
) -> Covariate:
    """`history` marks the rows that have a target value. Where those leave cells blank, a blank can mean 'off'."""
    journal, may_be_flag = numbers.journal, history is not None and role != "static"
    if _holds_numbers(numbers, name):
        cells = numbers.values(name, False)
        values = without_codes(cells, when, name, journal, strict=False)
        if may_be_flag and _blank_is_off(numbers, name, cells[history]):
            journal.note("Read blank cells as 0 in", name)
            values = np.where(np.isnan(cells), 0, values)
        return Covariate(name, role, values)
    codes, labels = numbers.table.encoded(name)
    # 'None' and 'NA' are real categories as often as not.
    blank = np.array([is_marker(label) and not label.isalpha() and label not in TICKS for label in labels])
    missing = labels.isin(numbers.options.missing)
    spellings = labels[~blank & ~missing].str.lower().nunique()
    if may_be_flag and (blank & ~missing)[codes[history]].mean() > (0 if spellings == 1 else 0.2):
        journal.note("Read blank cells as 'none' in", name)
        places = np.ones(len(labels)) if spellings == 1 else np.arange(len(labels)) + 1.0
        categories = ("", *(labels[~blank & ~missing] if spellings == 1 else labels))
        return Covariate(name, role, np.where(missing, np.nan, np.where(blank, 0, places))[codes], categories)
    return Covariate(name, role, np.where(blank | missing, np.nan, np.arange(len(labels)))[codes], tuple(labels))


def is_trait(numbers: Numbers, name: str, series: int) -> bool:
    """Whether a column with one value a series says something that the series' names do not."""
    if numbers.is_numeric(name):
        return PLACE.equal(name) and series > 1
    return 1 < len(numbers.table.labels(name)) <= series / 2 and not REMARK.within(name)


def is_constant(values: np.ndarray, key: np.ndarray) -> bool:
    """Within each series, gaps aside."""
    seen = ~np.isnan(values)
    one = np.full(key.max() + 1, np.nan)
    one[key[seen]] = values[seen]
    return bool((values == one[key])[seen].all())


def guess_covariate(
    numbers: Numbers, name: str, key: np.ndarray, when: np.ndarray, history: np.ndarray
) -> Covariate | str:
    """A column as a covariate, or why it is none."""
    numeric = _holds_numbers(numbers, name)
    if numeric and numbers.parsed(name).doubt:
        return "numbers with an unclear decimal mark (`decimal`)"
    values = numbers.parsed(name).values if numeric else numbers.table.codes(name).astype(float)
    if np.fmin.reduce(values) == np.fmax.reduce(values) and not np.isnan(values).any():
        return "constant columns"
    # A value that is filled in only late, as a static covariate, would be known from the start.
    if key.max() > 0 and is_constant(np.nan_to_num(values, nan=np.inf), key):
        if numeric or len(numbers.table.labels(name)) <= max(2, key.max()):
            return read_covariate(numbers, name, "static", when)
        return "other names of the series"
    if not numeric and len(pd.unique(values)) > min(MOST_CATEGORIES, len(values) / 2):
        return "free text"
    return read_covariate(numbers, name, "past", when, history)
