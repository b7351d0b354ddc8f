"""What each column of a table with time down the rows is for."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tccast.core.dataset import Role
from tccast.data.reading.errors import ReadError
from tccast.data.reading.journal import Journal, listed, quoted
from tccast.data.reading.numbers import Numbers, is_marker
from tccast.data.reading.records import Field
from tccast.data.reading.sentinels import without_codes
from tccast.data.reading.timing import holds_dates
from tccast.data.reading.vocabulary import CALENDAR, KEY, PLACE, REMARK, ROW_NUMBER, SWITCH, UNNAMED, VALUES, words

MOST_CATEGORIES = 200
SHARED = ({"id", "static"}, {"time", "known"}, {"time", "past"})  # the roles that one column can combine


def unusable(numbers: Numbers, name: str) -> str | None:
    """Why a column is neither a series nor a covariate, unless the user says so."""
    if numbers.is_empty(name):
        return "empty columns"
    if CALENDAR.equal(name):
        return "parts of the calendar"
    if not numbers.is_numeric(name):
        return "other dates" if holds_dates(numbers.table, name) else "remarks" if REMARK.within(name) else None
    values = numbers.parsed(name).values
    if (ROW_NUMBER.equal(name) or UNNAMED.equal(name)) and not (values % 1 != 0).any():
        # A saved pandas index has no name, and need not count up once rows were filtered or sorted.
        has_header = numbers.journal.guesses.get("header_row") != 0
        is_index = has_header and words(name) in ("column 1", "unnamed 0", "index level 0")
        if is_index or np.count_nonzero(np.abs(np.diff(values)) == 1) > 0.8 * (len(values) - 1):
            return "row numbers"
    if KEY.within(name) and not (values % 1 > 0).any() and not UNNAMED.equal(name):
        return "identifiers"
    return "remarks" if REMARK.equal(name) else None


def guess_targets(numbers: Numbers, usable: Sequence[str], is_long: bool, journal: Journal) -> tuple[str, ...]:
    numeric = [name for name in usable if numbers.is_numeric(name)]
    numeric = [name for name in numeric if not PLACE.equal(name) and not _is_switch(numbers, name)] or numeric
    for family in VALUES if is_long else VALUES[:1]:
        if len(obvious := [name for name in numeric if family.equal(name)]) == 1:
            if len(numeric) > 1:
                journal.note(f"Took {quoted(obvious[0])} as the column to forecast (--target).")
            return tuple(obvious)
    return tuple(numeric)


def _is_switch(numbers: Numbers, name: str) -> bool:
    values = numbers.parsed(name).values
    return SWITCH.within(name) and bool(np.isin(values[~np.isnan(values)], (0, 1)).all())


def field_of(numbers: Numbers, name: str, role: Role, when: np.ndarray) -> Field:
    if numbers.is_numeric(name):
        return Field(name, role, without_codes(numbers.values(name, False), when, name, numbers.journal, strict=False))
    codes, labels = numbers.table.encoded(name)
    # 'None' and 'NA' are real categories as often as not.
    absent = np.array(
        [label in ("", *numbers.options.missing) or (is_marker(label) and not label.isalpha()) for label in labels]
    )
    return Field(name, role, np.where(absent, np.nan, np.arange(len(labels)))[codes], tuple(labels))


def is_trait(numbers: Numbers, name: str, series: int) -> bool:
    """Whether a column with one value a series says something that the series' names do not."""
    if numbers.is_numeric(name):
        return PLACE.equal(name) and series > 1
    return 1 < len(numbers.table.encoded(name)[1]) <= series / 2 and not REMARK.within(name)


def is_constant(values: np.ndarray, key: np.ndarray) -> bool:
    """Within each series, gaps aside."""
    seen = ~np.isnan(values)
    one = np.full(key.max() + 1, np.nan)
    one[key[seen]] = values[seen]
    return bool((values == one[key])[seen].all())


def guess_field(numbers: Numbers, name: str, key: np.ndarray, when: np.ndarray) -> Field | str:
    """A column as a covariate, or why it is none."""
    numeric = numbers.is_numeric(name)
    if numeric and numbers.parsed(name).doubt:
        return "numbers with an unclear decimal mark (--decimal)"
    values = numbers.parsed(name).values if numeric else numbers.table.encoded(name)[0].astype(float)
    if np.fmin.reduce(values) == np.fmax.reduce(values) and not np.isnan(values).any():
        return "constant columns"
    # A value that is filled in only late, as a static covariate, would be known from the start.
    if key.max() > 0 and is_constant(np.nan_to_num(values, nan=np.inf), key):
        if numeric or len(numbers.table.encoded(name)[1]) <= max(2, key.max()):
            return field_of(numbers, name, "static", when)
        return "other names of the series"
    if not numeric and len(pd.unique(values)) > min(MOST_CATEGORIES, len(values) / 2):
        return "free text"
    return field_of(numbers, name, "past", when)


def refuse_overlap(roles: dict[str, tuple[str, ...]]) -> None:
    seen: dict[str, str] = {}
    for role, names in roles.items():
        for name in names:
            if seen.setdefault(name, role) != role and {seen[name], role} not in SHARED:
                raise ReadError(f"{quoted(name)} is named by both --{seen[name]} and --{role}. Keep one of them.")


def no_target(columns: Sequence[str]) -> ReadError:
    return ReadError(
        f"No column of numbers to forecast was found among {listed(columns, 12)}. Name one with --target, check "
        "--header-row and --delimiter, or count the rows of each day with --resample D."
    )
