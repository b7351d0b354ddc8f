"""Rows and series that hold no data of their own: placeholders, copies and totals."""

from collections import defaultdict
from functools import reduce

import numpy as np
import pandas as pd

from tccast.core.dataset import Dataset
from tccast.core.words import counted
from tccast.data.reading.journal import Journal
from tccast.data.reading.layout.records import Records
from tccast.data.reading.time.zones import COMMON, is_skipped
from tccast.data.reading.vocabulary import TOTAL, WHOLE

TOLERANCE = 0.005  # the parts are often rounded


def without_placeholders(records: Records, journal: Journal) -> Records:
    """Publishers print empty rows for times that cannot have a value: weekends, and the hour that the clocks skip."""
    if records.times.numbered:
        return records
    empty = reduce(np.logical_and, map(np.isnan, records.targets.values()))
    if not empty.any():
        return records
    stamps = pd.DatetimeIndex(records.times.wall)
    if stamps.is_normalized:
        void, reason = stamps.day_of_week > 4, "weekends"
        if journal.options.frequency not in (None, "B") or stamps[void].nunique() < 8:
            return records
    else:
        skipped = (stamps[empty][is_skipped(stamps[empty], zone)] for zone in COMMON if records.times.offset is None)
        void, reason = stamps.isin(next(filter(len, skipped), [])), "the hour that the clocks skip"
    if not void.any() or void.all() or not empty[void].all():
        return records
    journal.note_rows(f"Left out the empty rows for {reason}", records.rows[void])
    return records.take(~void)


def without_copies(records: Records, journal: Journal) -> Records:
    """Rows that come twice are copies if they always agree, and chance cannot explain that."""
    options, (repeats, firsts) = journal.options, records.repeats
    if not len(repeats) or records.lists_events or (options.duplicates and not options.resample):
        return records
    columns = records.targets.values()
    if not all(np.array_equal(column[repeats], column[firsts], equal_nan=True) for column in columns):
        return records
    chance = min((pd.Series(column).value_counts(normalize=True, dropna=False) ** 2).sum() for column in columns)
    if chance ** len(repeats) > 0.1:
        return records
    journal.note(f"Left out {counted(len(repeats), 'row')} with exact copies of an earlier row's time and values.")
    return records.take(np.delete(np.arange(len(records.key)), repeats))


def without_totals(dataset: Dataset, records: Records, journal: Journal) -> Dataset:
    """A total would double every sum over the series. One that the user asks for by name stays."""
    if len(dataset.series) < 3:
        return dataset
    options = journal.options
    labels = _labels(dataset, records)
    marks = {label for label in set().union(*labels) if TOTAL.within(label) or WHOLE.within(label)}
    early = dataset.values[:, : max(4, dataset.steps // 2)]  # so that scored steps do not decide
    found: set[int] = set()
    for group in _groups(labels, marks):
        rows = [row for row in group if row not in found]
        telling = marks - marks.intersection(*(labels[row] for row in group))
        named = np.array([not telling.isdisjoint(labels[row]) for row in rows], bool)
        # Revenue is cost plus profit, but no total of theirs: among columns, two parts are too little evidence.
        least = 2 if records.measure else 3
        found |= {rows[place] for place in _totals(early[rows], named, least)}
    asked = {*options.series, *options.target} - {records.measure}
    found = {row for row in found if asked.isdisjoint([dataset.series[row], *labels[row]])}
    if not found:
        return dataset
    journal.note(
        "Left out totals of the other series (`series` names one to keep)",
        *(dataset.series[row] for row in sorted(found)),
    )
    kept = dataset.select([name for row, name in enumerate(dataset.series) if row not in found])
    if targets := journal.settled.target:
        used = {parts[-1] for row, parts in enumerate(labels) if row not in found} | {records.measure}
        unused = [name for name in targets if name in records.targets and name not in used]
        journal.settle(target=tuple(n for n in targets if n not in unused), ignore=(*journal.settled.ignore, *unused))
    return kept


def _labels(dataset: Dataset, records: Records) -> list[list[str]]:
    """What names each series: its keys, and then its column if that tells anything."""
    columns = list(dataset.keys.values())
    if not columns or (records.is_keyed and not records.measure):
        columns.append(tuple(name for name in records.targets for _ in range(len(records.keys))))
    return [list(parts) for parts in zip(*columns, strict=True)]


def _groups(labels: list[list[str]], marks: set[str]) -> list[list[int]]:
    """The series that differ in one key only, where that key has a total, and then all series."""
    groups = defaultdict(list)
    for place in {place for parts in labels for place, label in enumerate(parts) if label in marks and parts[1:]}:
        for row, parts in enumerate(labels):
            groups[place, *parts[:place], *parts[place + 1 :]].append(row)
    return [*groups.values(), list(range(len(labels)))]


def _totals(values: np.ndarray, named: np.ndarray, least: int) -> list[int]:
    """A named total adds up all other series, or a run of its neighbours. One of any name adds up `least` or more."""
    if len(values) < 3:
        return []
    parts, sums = np.flatnonzero(~named), np.nansum(values, axis=1)
    found = []
    for place in np.flatnonzero(named):
        runs = [parts]
        for side in (parts[parts < place][::-1], parts[parts > place]):
            if len(side):
                runs.append(side[: np.abs(np.cumsum(sums[side]) - sums[place]).argmin() + 1])
        if any(_adds_up(values[place], values[run], 2) for run in runs):
            found.append(int(place))
    largest = int(np.abs(sums).argmax())
    is_half = not named.any() and np.isclose(2 * sums[largest], sums.sum(), TOLERANCE)
    if is_half and _adds_up(values[largest], values[parts[parts != largest]], least):
        found.append(largest)
    return found


def _adds_up(total: np.ndarray, parts: np.ndarray, least: int) -> bool:
    """On most steps, and on nearly all where no part has a gap."""
    has_gap, total, parts = np.isnan(parts).any(axis=0), np.nan_to_num(total), np.nan_to_num(parts)
    added = parts.sum(axis=0)
    used = (total != 0) | (added != 0)
    if np.count_nonzero(parts.any(axis=1)) < least or not used.any():
        return False
    # Rounding to whole numbers can put a small total off by one, but not always in the same direction.
    is_rounded = not (total % 1).any() and total[used].mean() >= 10 and np.isclose(added.sum(), total.sum(), 0.02)
    agrees = np.isclose(added, total, TOLERANCE, 1 if is_rounded else 1e-8)
    return bool(agrees[used].mean() >= 0.5 and (agrees | has_gap)[used].mean() >= 0.9)
