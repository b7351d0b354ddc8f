"""Longer steps than the rows have, and which of them the data covers in full."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tccast.core.grid import DAY, Grid
from tccast.data.reading.bins import Placement
from tccast.data.reading.errors import ReadError
from tccast.data.reading.journal import Journal
from tccast.data.reading.layout.records import Records
from tccast.data.reading.logs import is_open, omits_zeros, ordinary_silence, week_slots
from tccast.data.reading.time.frequency import (
    gaps,
    parse_frequency,
    period_starts,
    seconds,
    snapped,
    ticks,
)
from tccast.data.reading.time.zones import COMMON, is_skipped


def resampled(
    records: Records,
    stamps: pd.DatetimeIndex,
    codes: np.ndarray,
    source: str | None,
    journal: Journal,
) -> Placement:
    """Each step is named after the start of its period."""
    frequency = parse_frequency(journal.options.resample or "", "resample")
    frequency = frequency + "-MON" if frequency.endswith("W") else frequency.replace("ME", "MS")
    if frequency.lstrip("0123456789")[:2] in ("QE", "YE"):
        raise ReadError("--resample names periods by their start. Use Q or Y, or an anchor such as YS-APR.")
    starts = period_starts(stamps, frequency)
    if source and seconds(source) > 1.1 * seconds(frequency) and len(stamps) > 10:
        raise ReadError(f"--resample {frequency} is finer than the data, whose step is {source}. Choose a longer one.")
    is_log = (
        source is None
        or records.lists_events
        or len(records.repeats[0]) > 0.05 * len(codes)
        or (seconds(source) < DAY and (gaps(stamps) == seconds(source)).mean() < 0.7)
        or omits_zeros(records, stamps, codes, source)
    )
    journal.note(f"Resampled to {Grid(frequency=frequency).label} steps, each named after its start (--resample).")
    steps = (starts.searchsorted(stamps, "right") - 1)[codes]
    placement = Placement(steps, starts[:-1], records.times.wall, frequency, records.times.zone, is_log, adds_up=True)
    fine = "D" if source is None or (is_log and seconds(source) <= DAY) else source
    if seconds(fine) >= seconds(frequency) or (fine[0] == "W" and frequency[0] != "W"):
        return placement
    # The finer steps that the periods would hold if the data ran on in both directions.
    seen = snapped(stamps, fine) if seconds(fine) >= DAY else stamps
    before = pd.date_range(end=seen[0], periods=int(seconds(frequency) / seconds(fine) * 1.2) + 2, freq=fine)
    whole = ticks(before[0], starts[-1], fine)
    whole = whole[(whole >= starts[0]) & (whole < starts[-1]) & is_open(whole, seen, fine)]
    places = np.unique(whole.searchsorted(seen))
    silences = np.diff(places[places < len(whole) / 2]) - 1  # early ones, so that scored rows do not decide
    allowed = ordinary_silence(silences, len(whole) // (len(starts) - 1)) if is_log else 0
    uncovered = {0: places[0], len(starts) - 2: np.count_nonzero(whole > seen[-1])}
    placement = replace(placement, partial=tuple(step for step, count in uncovered.items() if count > allowed))
    if is_log:
        return placement
    if seconds(fine) < DAY and not placement.zone:
        whole = whole.difference(_skipped(whole.difference(seen), pd.Timedelta(seconds=seconds(fine))))
    slots = week_slots(whole, seen, fine)
    per_slot = np.zeros((slots.max() + 1, len(starts) - 1))
    np.add.at(per_slot, (slots, starts.searchsorted(whole, "right") - 1), 1)
    opens = np.zeros((len(records.keys), len(per_slot)), bool)
    opens[records.key, week_slots(seen, seen, fine)[codes]] = True
    opens[np.bincount(records.key, minlength=len(opens)) < 2 * opens.sum(axis=1)] = True  # too new to show its week
    return replace(placement, expected=opens @ per_slot)


def _skipped(absent: pd.DatetimeIndex, step: pd.Timedelta) -> pd.DatetimeIndex:
    """The times that are absent because the clocks went forward, whether stamps name the start or the end of a step."""
    skips = [is_skipped(times, zone) for zone in COMMON for times in (absent, absent - step)]
    return absent[np.any(skips, axis=0)]
