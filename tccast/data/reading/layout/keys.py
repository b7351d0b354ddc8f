"""Which columns tell the series of a table apart."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tccast.core.errors import unknown
from tccast.data.reading import limits
from tccast.data.reading.cells.numbers import Numbers
from tccast.data.reading.cells.table import Table, combined, distinct_names
from tccast.data.reading.journal import Journal
from tccast.data.reading.layout.records import JOINER
from tccast.data.reading.time.timing import holds_dates
from tccast.data.reading.vocabulary import CALENDAR, KEY, REMARK, SERIES_ID, VALUES

SEARCHED_ROWS = 200_000
SEARCHED_COLUMNS = 60


def find_keys(table: Table, stamps: np.ndarray, free: Sequence[str], journal: Journal) -> tuple[str, ...]:
    """The fewest columns that leave one row for each series and time. A log of events has none."""
    free = [name for name in free[:SEARCHED_COLUMNS] if not REMARK.within(name) and not CALENDAR.equal(name)]
    keys = [name for name in free if SERIES_ID.equal(name) and 2 * len(table.encoded(name)[1]) <= len(table)][:1]
    time, distinct = pd.factorize(stamps)
    if len(distinct) == len(table):
        return tuple(keys)
    # All the rows of some of the times: duplicates show there as well as anywhere.
    chosen = np.flatnonzero(time % max(1, min(len(table) // SEARCHED_ROWS, len(distinct) // 8)) == 0)
    part, time = table.take(chosen), pd.factorize(time[chosen])[0]
    numbers = Numbers(part, journal)
    candidates = [name for name in free if name not in keys and _may_be_key(part, name, numbers, time)]

    def repeats(names: list[str]) -> float:
        return 1 - (combined([time, *(_codes(part, name) for name in names)]).max() + 1) / len(part)

    found = list(keys)
    while candidates and (left := repeats(found)):
        best = max(candidates, key=lambda name: round(_density(part, time, [*found, name]), 1))
        candidates.remove(best)
        if left - repeats([*found, best]) > (0.01 if found or KEY.within(best) else 0.1):
            found.append(best)
    for name in reversed(found[len(keys) :]):
        if repeats([other for other in found if other != name]) <= repeats(found):
            found.remove(name)
    if found == keys:
        return tuple(keys)
    density, left = _density(part, time, found), repeats(found)
    length = density * (time.max() + 1)
    is_panel = (density >= 0.5 and left <= 0.5) or (left <= 0.002 and length >= 5 and not journal.options.resample)
    # An hour that is listed once for each kind of weather is still one measurement.
    if (
        density < 0.5
        and repeats([]) < 0.3
        and any(_follows_time(numbers, name, time) for name in (*free, *journal.options.target))
    ):
        is_panel = False
    return tuple(name for name in free if name in (found if is_panel else keys))


def _follows_time(numbers: Numbers, name: str, time: np.ndarray) -> bool:
    """Whether a column of varied numbers is the same on all rows of a time."""
    codes, labels = numbers.table.encoded(name)
    return len(labels) > 20 and numbers.is_numeric(name) and combined([time, codes]).max() == time.max()


def _may_be_key(table: Table, name: str, numbers: Numbers, time: np.ndarray) -> bool:
    if any(family.equal(name) for family in VALUES) or holds_dates(table, name):
        return False
    if numbers.is_numeric(name) and not numbers.is_empty(name) and not KEY.within(name):
        values = numbers.parsed(name).values
        if (values % 1 != 0).any() or (values < 0).any() or _density(table, time, [name]) < 0.95:
            return False
        return bool(combined([time, _codes(table, name)]).max() + 1 > 1.5 * (time.max() + 1))
    return 1 < len(table.encoded(name)[1]) <= len(table) / 2


def _density(table: Table, time: np.ndarray, names: list[str]) -> float:
    """The share of all pairs of a series and a time that have a row."""
    series = combined([_codes(table, name) for name in names])
    return float((combined([time, series]).max() + 1) / (int(series.max()) + 1) / (time.max() + 1))


def _codes(table: Table, name: str) -> np.ndarray:
    """A pivot table prints a key only on its first row."""
    codes, labels = table.encoded(name)
    if "" in labels and labels[0] != "" and len(labels) > 2:
        printed = np.flatnonzero((labels != "")[codes])
        lengths = np.diff(printed, append=len(codes))
        if len(printed) == len(labels) - 1 and lengths.min() > 1:
            return np.repeat(codes[printed], lengths)
    return codes


def series_keys(table: Table, ids: Sequence[str]) -> tuple[np.ndarray, pd.DataFrame]:
    """Each row's series, and each series' keys under its name, in order of appearance."""
    if not ids:
        return np.zeros(len(table), np.int32), pd.DataFrame(index=[""])
    columns = {name: _codes(table, name) for name in ids}
    key = pd.factorize(combined(list(columns.values())))[0].astype(np.int32)
    limits.check("series", key.max() + 1, "Keep some with --series, or check --id.")
    first = pd.Series(key).drop_duplicates().index
    keys = pd.DataFrame({name: table.encoded(name)[1][codes[first]] for name, codes in columns.items()})
    names = [JOINER.join(filter(None, row)) or "(blank)" for row in keys.to_numpy()]
    return key, keys.set_axis(distinct_names(names))


def with_one_spelling(
    key: np.ndarray, keys: pd.DataFrame, stamps: np.ndarray, journal: Journal
) -> tuple[np.ndarray, pd.DataFrame]:
    """'BROT' and 'Brot.' are the series 'Brot', unless they have rows at the same time."""
    groups = pd.factorize(keys.index.str.normalize("NFKC").str.casefold().str.rstrip("."))[0]
    if groups.max() + 1 == len(keys):
        return key, keys
    time = pd.factorize(stamps)[0]
    if combined([groups[key], time]).max() < combined([key, time]).max():
        return key, keys
    usual = pd.Series(np.bincount(key)).groupby(groups).idxmax()
    journal.note("Joined to their usual spelling", *keys.index.delete(usual))
    return groups[key].astype(np.int32), keys.iloc[usual]


def wanted_rows(
    table: Table, wanted: Sequence[str], ids: Sequence[str], labels: Sequence[str], flag: str
) -> np.ndarray:
    """The rows of the series with these names, or with one of them in an id or label column."""
    key, keys = series_keys(table, ids)
    sources = [(key, keys.index), *((_codes(table, name), table.encoded(name)[1]) for name in (*ids, *labels))]
    kept = np.zeros(len(table), bool)
    for name in wanted:
        rows = next((codes == known.get_loc(name) for codes, known in sources if name in known), None)
        if rows is None or not rows.any():
            raise unknown(
                flag, name, list(keys.index) if ids else [label for _, known in sources[1:] for label in known[:10]]
            )
        kept |= rows
    return np.flatnonzero(kept)
