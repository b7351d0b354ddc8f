"""Which step of a regular grid each row belongs to."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from tccast.core.grid import DAY, Grid
from tccast.core.words import counted
from tccast.data.reading import limits
from tccast.data.reading.errors import Ambiguous, ReadError
from tccast.data.reading.frequency import WEEKDAYS, gaps, infer, parse_frequency, period_starts, seconds, snapped, ticks
from tccast.data.reading.journal import Journal
from tccast.data.reading.records import Records
from tccast.data.reading.zones import COMMON, is_skipped, newest_first, on_timeline


@dataclass(frozen=True)
class Placement:
    step: np.ndarray  # for each row
    stamps: pd.Index  # for each step; in UTC if there is a zone
    moments: np.ndarray  # for each row, before any rounding
    frequency: str | None = None
    zone: str | None = None
    # After resampling: whether the rows were events, and else how many make a whole step.
    events: bool = False
    expected: np.ndarray | None = None
    partial: tuple[int, ...] = ()  # the first or last step, if the data covers only a part of it

    def grid(self, first: int) -> Grid:
        if self.frequency is None:
            return Grid(start=int(self.stamps[first]))
        return Grid(start=self.stamp(first).isoformat(), frequency=self.frequency, timezone=self.zone)

    def stamp(self, step: int) -> pd.Timestamp:
        return self.stamps[step].tz_localize("UTC").tz_convert(self.zone) if self.zone else self.stamps[step]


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


def place(records: Records, journal: Journal) -> Placement:
    options = journal.options
    if newest_first(records.times.wall):
        journal.note("Sorted the rows, which came newest first.")
    if records.times.numbered:
        if options.resample or options.frequency:
            raise ReadError("--resample and --frequency need dates, but the steps are numbered. Check --time.")
        return _numbered(records.times.wall, journal)
    moments, zone = on_timeline(records.times, records.key, journal)
    codes, found = pd.factorize(moments, sort=True)
    stamps = pd.DatetimeIndex(found).as_unit("us")
    if len(stamps) < 2:
        raise ReadError(f"Every row has the time {stamps[0]}, and a series needs more. Check --time.")
    frequency = parse_frequency(options.frequency, "frequency") if options.frequency else infer(stamps)
    if frequency and frequency.endswith("W"):
        frequency += f"-{WEEKDAYS[np.bincount(stamps.day_of_week).argmax()]}"
    if options.resample:
        return _resampled(records, stamps, codes, moments, frequency, zone, journal)
    if frequency is None and (options.absent or options.duplicates) and stamps.is_normalized:
        frequency = "D"
    if frequency is None:
        raise _irregular(stamps, codes, records.rows)
    steps, grid = _on_grid(stamps, frequency, codes, records.rows, journal)
    if not options.frequency:
        _refuse_stray(stamps, codes, records.rows)
    journal.settle(frequency=frequency)
    return Placement(steps[codes], grid, moments, frequency, zone)


def _numbered(numbers: np.ndarray, journal: Journal) -> Placement:
    codes, found = pd.factorize(numbers, sort=True)
    whole = not (found % 1).any()
    apart = np.diff(found) if len(found) > 1 else np.ones(1)
    stride = float(np.gcd.reduce(apart.astype(np.int64)) if whole else np.median(apart))
    exact = (found - found[0]) / stride
    steps = np.round(exact).astype(np.int64)
    if np.abs(exact - steps).max() > 0.25 or np.median(apart) > 3 * stride:
        raise Ambiguous(
            "The numbers in the time column are not evenly spaced. Name another column with --time, give "
            "--date-format if they are dates, or number the rows with --layout untimed.",
            "layout",
            ("untimed",),
        )
    limits.check("steps", steps[-1] + 1, "Correct a stray number in the time column.")
    start = int(found[0]) if whole and stride == 1 else 0
    if stride != 1:
        journal.note(f"Numbered the steps from 0. They start at {found[0]:g} and are {stride:g} apart.")
    return Placement(steps[codes], pd.RangeIndex(start, start + steps[-1] + 1), numbers)


def _on_grid(
    stamps: pd.DatetimeIndex, frequency: str, codes: np.ndarray, rows: np.ndarray, journal: Journal
) -> tuple[np.ndarray, pd.DatetimeIndex]:
    grid = ticks(stamps[0], stamps[-1], frequency)
    steps = grid.get_indexer(stamps)
    if (steps < 0).any():
        moved = snapped(stamps, frequency)
        grid = ticks(moved[0], moved[-1], frequency)
        steps = grid.get_indexer(moved)
        if (steps < 0).any():
            off = int(steps.argmin())
            raise ReadError(
                f"{stamps[off]} in row {rows[(codes == off).argmax()]} is not on a grid of {frequency}. "
                "Correct it, or pass another --frequency or --resample."
            )
        first = int((moved != stamps).argmax())
        journal.note(
            f"Moved {counted((moved != stamps).sum(), 'stamp')} to the step that they stand for, "
            f"such as {stamps[first]} to {moved[first]} (--frequency)."
        )
    return steps, grid


def _irregular(stamps: pd.DatetimeIndex, codes: np.ndarray, rows: np.ndarray) -> Ambiguous:
    apart = gaps(stamps)
    odd = int((apart % np.median(apart) != 0).argmax()) + 1
    choices = [alias for alias, step in (("h", 3600), ("D", DAY), ("W", 7 * DAY)) if step >= np.median(apart)]
    return Ambiguous(
        f"The times are not evenly spaced: row {rows[(codes == odd).argmax()]} has {stamps[odd]}, after "
        f"{stamps[odd - 1]}. Combine the rows into regular steps with --resample, such as --resample "
        f"{'D' if 'D' in choices else 'M'}, or keep them apart with --frequency.",
        "resample",
        (*choices, "M"),
    )


def _refuse_stray(stamps: pd.DatetimeIndex, codes: np.ndarray, rows: np.ndarray) -> None:
    """One mistyped year would make a series that is nearly all gap."""
    apart = gaps(stamps)
    for end in (0, -1):
        if len(stamps) > 10 and apart[end] > max(3 * (apart.sum() - apart[end]), 300 * DAY):
            raise ReadError(
                f"{stamps[end]} in row {rows[(codes == end % len(stamps)).argmax()]} lies far from all other times. "
                "Correct it, or confirm it by passing --frequency."
            )


def _resampled(
    records: Records,
    stamps: pd.DatetimeIndex,
    codes: np.ndarray,
    moments: np.ndarray,
    source: str | None,
    zone: str | None,
    journal: Journal,
) -> Placement:
    """Each step is named after the start of its period."""
    frequency = parse_frequency(journal.options.resample or "", "resample")
    frequency = frequency + "-MON" if frequency.endswith("W") else frequency.replace("ME", "MS")
    if frequency.lstrip("0123456789")[:2] in ("QE", "YE"):
        raise ReadError("--resample names periods by their start. Use Q or Y, or an anchor such as YS-APR.")
    starts = period_starts(stamps, frequency)
    steps = starts.searchsorted(stamps, "right") - 1
    repeats = pd.Series(records.key.astype(np.int64) * len(stamps) + codes).duplicated().mean()
    if source and seconds(source) > 1.1 * seconds(frequency) and len(stamps) > 10:
        raise ReadError(f"--resample {frequency} is finer than the data, whose step is {source}. Choose a longer one.")
    events = (
        source is None or repeats > 0.05 or (seconds(source) < DAY and (gaps(stamps) == seconds(source)).mean() < 0.7)
    )
    journal.note(f"Resampled to {Grid(frequency=frequency).label} steps, each named after its start (--resample).")
    fine = "D" if events or source is None else source
    if seconds(fine) >= seconds(frequency) or (fine[0] == "W" and frequency[0] != "W"):
        return Placement(steps[codes], starts[:-1], moments, frequency, zone, events)
    # The finer steps that each period would hold if the data ran on in both directions.
    inner = snapped(stamps[[0, -1]], fine) if events or seconds(fine) >= DAY else stamps[[0, -1]]
    before = pd.date_range(end=inner[0], periods=int(seconds(frequency) / seconds(fine) * 1.2) + 2, freq=fine)
    whole = ticks(before[0], starts[-1], fine)
    expected = np.diff(whole.searchsorted(starts))
    early = ((whole >= starts[0]) & (whole < inner[0])).any()
    late = ((whole > inner[1]) & (whole < starts[-1])).any()
    partial = (0,) * bool(early) + (len(expected) - 1,) * bool(late)
    return Placement(steps[codes], starts[:-1], moments, frequency, zone, events, None if events else expected, partial)
