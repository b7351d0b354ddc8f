"""Which step of a regular grid each row belongs to."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tccast.core.grid import DAY
from tccast.core.words import counted
from tccast.data.reading import limits
from tccast.data.reading.bins import Placement
from tccast.data.reading.errors import Ambiguous, ReadError
from tccast.data.reading.journal import Journal
from tccast.data.reading.layout.records import Records
from tccast.data.reading.logs import omits_zeros
from tccast.data.reading.resampling import resampled
from tccast.data.reading.time.frequency import (
    WEEKDAYS,
    gaps,
    infer,
    parse_frequency,
    snapped,
    ticks,
)


def place(records: Records, journal: Journal) -> Placement:
    """The times of `records` are on one timeline."""
    options, moments = journal.options, records.times.wall
    if records.times.numbered:
        if options.resample or options.frequency:
            raise ReadError("--resample and --frequency need dates, but the steps are numbered. Check --time.")
        return replace(_numbered(moments, journal), is_log=len(records.repeats[0]) > 0.3 * len(moments))
    weekly = None if options.resample else records.times.split_weeks
    codes, found = pd.factorize(_whole_weeks(moments, weekly, journal) if weekly else moments, sort=True)
    stamps = pd.DatetimeIndex(found).as_unit("us")
    if len(stamps) < 2:
        raise ReadError(f"Every row has the time {stamps[0]}, and a series needs more. Check --time.")
    frequency = parse_frequency(options.frequency, "frequency") if options.frequency else infer(stamps)
    if frequency and frequency.endswith("W"):
        frequency += f"-{WEEKDAYS[np.bincount(stamps.day_of_week).argmax()]}"
    if options.resample:
        return resampled(records, stamps, codes, frequency, journal)
    has_orders = records.lists_events or omits_zeros(records, stamps, codes, frequency)
    if frequency is None and (has_orders or options.absent or options.duplicates) and stamps.is_normalized:
        frequency = "D"
    if frequency is None:
        raise _irregular(stamps, codes, records.rows)
    steps, grid = _on_grid(stamps, frequency, codes, records.rows, journal)
    if not options.frequency:
        _refuse_stray(stamps, codes, records.rows)
    journal.settle(frequency=frequency)
    is_log = has_orders or len(records.repeats[0]) > 0.3 * len(codes)
    adds_up = has_orders or bool(weekly and not len(records.repeats[0]))
    return Placement(steps[codes], grid, moments, frequency, records.times.zone, is_log, adds_up)


def _whole_weeks(days: np.ndarray, frequency: str, journal: Journal) -> np.ndarray:
    """The part of a week that lies after New Year joins the part before it."""
    starts = np.busday_offset(days.astype("datetime64[D]"), 0, "backward", frequency[2:].title())
    journal.note("Joined the two parts of each week that crosses New Year.")
    if (starts.max() + 6).astype("datetime64[Y]") > days.max().astype("datetime64[Y]"):
        journal.note(f"The last week, from {starts.max()}, holds only its days before New Year.")
    return starts.astype(days.dtype)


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
