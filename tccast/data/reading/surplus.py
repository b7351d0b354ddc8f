"""Rows that hold no data of their own."""

from functools import reduce

import numpy as np
import pandas as pd

from tccast.core.words import counted
from tccast.data.reading.journal import Journal
from tccast.data.reading.layout.records import Records
from tccast.data.reading.time.zones import COMMON, is_skipped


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
