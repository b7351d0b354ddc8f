"""What every layout is brought to before it is put on a grid, and the keys that tell its series apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from tccast.core.dataset import Covariate
from tccast.core.errors import unknown
from tccast.data.reading.cells.numbers import Numbers
from tccast.data.reading.cells.table import Table, combinations, combined, distinct_names
from tccast.data.reading.journal import Journal
from tccast.data.reading.limits import check_limit
from tccast.data.reading.time.dates import Times
from tccast.data.reading.time.timing import holds_dates
from tccast.data.reading.vocabulary import CALENDAR, KEY, REMARK, SERIES_ID, VALUES

JOINER = " / "

SEARCHED_ROWS = 200_000
KEY_COLUMNS = 60


@dataclass(frozen=True)
class Records:
    """Arrays with one entry a row. Each target gives one series for each key."""

    times: Times
    rows: np.ndarray  # numbers in the file
    key: np.ndarray  # positions in `keys`
    keys: pd.DataFrame  # the cells of the key columns, indexed by their joined names; one empty row if there are none
    targets: dict[str, np.ndarray]
    preview: pd.DataFrame
    covariates: tuple[Covariate, ...] = ()  # not yet on a grid, so with one value a row
    measure: str = ""  # what the targets measure, if they all measure the same
    lists_events: bool = False  # whether the rows are counted, or carry order numbers
    traits: tuple[Covariate, ...] = ()  # static covariates that already have one entry a series
    target_keys: pd.DataFrame | None = None  # where each target is a row of the file, its key columns

    def take(self, kept: np.ndarray) -> Self:
        return replace(
            self,
            times=self.times.take(kept),
            rows=self.rows[kept],
            key=self.key[kept],
            targets={name: values[kept] for name, values in self.targets.items()},
            covariates=tuple(replace(covariate, values=covariate.values[kept]) for covariate in self.covariates),
        )

    @cached_property
    def repeats(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows that have the series and time of an earlier row, and for each the first such row."""
        key, time = np.diff(self.key), self.times.wall
        later, same = time[1:] > time[:-1], time[1:] == time[:-1]
        if ((key > 0) | ((key == 0) & later)).all() or (later | (same & (key > 0))).all():  # sorted, so no search
            return np.zeros(0, int), np.zeros(0, int)
        groups = combined(self.key, pd.factorize(time)[0])
        is_repeat = pd.Series(groups).duplicated().to_numpy()
        return np.flatnonzero(is_repeat), np.flatnonzero(~is_repeat)[groups[is_repeat]]

    @property
    def is_keyed(self) -> bool:
        return len(self.keys.columns) > 0

    @property
    def series(self) -> tuple[str, ...]:
        if not self.is_keyed:
            return tuple(self.targets)
        if len(self.targets) == 1:
            return tuple(self.keys.index)
        return tuple(f"{key}{JOINER}{target}" for target in self.targets for key in self.keys.index)

    @property
    def series_keys(self) -> dict[str, tuple[str, ...]]:
        """Each key column's value for each series."""
        if self.target_keys is not None:
            return {column: tuple(cells) for column, cells in self.target_keys.items()}
        return {column: tuple(cells) * len(self.targets) for column, cells in self.keys.items()}


def find_keys(table: Table, stamps: np.ndarray, free: Sequence[str], journal: Journal) -> tuple[str, ...]:
    """The fewest columns that leave one row for each series and time. A log of events has none."""
    free = [name for name in free[:KEY_COLUMNS] if not REMARK.within(name) and not CALENDAR.equal(name)]
    keys = [name for name in free if SERIES_ID.equal(name) and 2 * len(table.labels(name)) <= len(table)][:1]
    time, distinct = pd.factorize(stamps)
    if len(distinct) == len(table):
        return tuple(keys)
    # All the rows of some of the times: duplicates show there as well as anywhere.
    chosen = np.flatnonzero(time % max(1, min(len(table) // SEARCHED_ROWS, len(distinct) // 8)) == 0)
    part, time = table.take(chosen), pd.factorize(time[chosen])[0]
    numbers = Numbers(part, journal)
    candidates = [name for name in free if name not in keys and _may_be_key(part, name, numbers, time)]

    def repeats(names: list[str]) -> float:
        return 1 - combinations(time, *(_codes(part, name) for name in names)) / len(part)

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
    if is_panel and density < 0.5 and repeats([]) < 0.3:
        is_panel = not any(_follows_time(numbers, name, time) for name in (*free, *journal.options.target))
    return tuple(name for name in free if name in (found if is_panel else keys))


def _follows_time(numbers: Numbers, name: str, time: np.ndarray) -> bool:
    """Whether a column of varied numbers is the same on all rows of a time."""
    codes, labels = numbers.table.encoded(name)
    return len(labels) > 20 and numbers.is_numeric(name) and combinations(time, codes) == combinations(time)


def _may_be_key(table: Table, name: str, numbers: Numbers, time: np.ndarray) -> bool:
    if any(family.equal(name) for family in VALUES) or holds_dates(table, name):
        return False
    if numbers.is_numeric(name) and not numbers.is_empty(name) and not KEY.within(name):
        values = numbers.parsed(name).values
        if (values % 1 != 0).any() or (values < 0).any() or _density(table, time, [name]) < 0.95:
            return False
        return combinations(time, _codes(table, name)) > 1.5 * combinations(time)
    return 1 < len(table.labels(name)) <= len(table) / 2


def _density(table: Table, time: np.ndarray, names: list[str]) -> float:
    """The share of all pairs of a series and a time that have a row."""
    series = combined(*(_codes(table, name) for name in names))
    return combinations(time, series) / combinations(series) / combinations(time)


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
    key = pd.factorize(combined(*columns.values()))[0].astype(np.int32)
    check_limit("series", key.max() + 1, "Keep some with `series`, or check `id`.")
    first = pd.Series(key).drop_duplicates().index
    keys = pd.DataFrame({name: table.labels(name)[codes[first]] for name, codes in columns.items()})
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
    if combinations(groups[key], time) < combinations(key, time):
        return key, keys
    usual = pd.Series(np.bincount(key)).groupby(groups).idxmax()
    journal.note("Joined to their usual spelling", *keys.index.delete(usual))
    return groups[key].astype(np.int32), keys.iloc[usual]


def wanted_rows(table: Table, wanted: Sequence[str], ids: Sequence[str], labels: Sequence[str]) -> np.ndarray:
    """The rows of the series with these names, or with one of them in an id or label column."""
    key, keys = series_keys(table, ids)
    sources = [(key, keys.index), *((_codes(table, name), table.labels(name)) for name in (*ids, *labels))]
    kept = np.zeros(len(table), bool)
    for name in wanted:
        rows = next((codes == known.get_loc(name) for codes, known in sources if name in known), None)
        if rows is None or not rows.any():
            choices = keys.index if ids else [label for _, known in sources[1:] for label in known[:10]]
            raise unknown("series", name, choices, "series")
        kept |= rows
    return np.flatnonzero(kept)
