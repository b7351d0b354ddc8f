"""Which step of a regular grid each row belongs to, as the rows come or once they are resampled."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tccast.core.grid import DAY, Grid
from tccast.core.remedies import mention
from tccast.core.words import counted
from tccast.data.reading.journal import Ambiguous, Journal, ReadError, no_time
from tccast.data.reading.layout.records import Records
from tccast.data.reading.limits import check_limit
from tccast.data.reading.logs import is_open, omits_zeros, ordinary_silence, week_slots
from tccast.data.reading.time.frequency import (
    WEEKDAYS,
    gaps,
    infer,
    parse_frequency,
    period_starts,
    seconds,
    snapped,
    ticks,
)
from tccast.data.reading.time.zones import COMMON, is_skipped


@dataclass(frozen=True)
class Placement:
    step: np.ndarray  # for each row
    stamps: pd.Index  # for each step; in UTC if there is a zone
    moments: np.ndarray  # for each row, before any rounding
    frequency: str | None = None
    zone: str | None = None
    is_log: bool = False  # whether a row is an event, so that a step without one had none
    adds_up: bool = False  # whether the rows of a step are known to be parts of its value
    expected: np.ndarray | None = None  # [keys, steps]: how many rows of regular data make a whole resampled step
    partial: tuple[int, ...] = ()  # the first or last step, if the data covers only a part of it

    def grid(self, first: int) -> Grid:
        if self.frequency is None:
            return Grid(start=int(self.stamps[first]))
        return Grid(start=self.stamp(first).isoformat(), frequency=self.frequency, timezone=self.zone)

    def stamp(self, step: int) -> pd.Timestamp:
        return self.stamps[step].tz_localize("UTC").tz_convert(self.zone) if self.zone else self.stamps[step]


def place(records: Records, journal: Journal) -> Placement:
    """The times of `records` are on one timeline."""
    options, moments = journal.options, records.times.wall
    if records.times.numbered:
        if options.resample or options.frequency:
            raise ReadError("`resample` and `frequency` need dates, but the steps are numbered. Check `time`.")
        return replace(_numbered(moments, journal), is_log=len(records.repeats[0]) > 0.3 * len(moments))
    weekly = None if options.resample else records.times.split_weeks
    codes, found = pd.factorize(_whole_weeks(moments, weekly, journal) if weekly else moments, sort=True)
    stamps = pd.DatetimeIndex(found).as_unit("us")
    if len(stamps) < 2:
        raise ReadError(f"Every row has the time {stamps[0]}, and a series needs more. Check `time`.")
    frequency = parse_frequency(options.frequency, "frequency") if options.frequency else infer(stamps)
    if frequency and frequency.endswith("W"):
        frequency += f"-{WEEKDAYS[np.bincount(stamps.day_of_week).argmax()]}"
    if options.resample:
        return _resampled(records, stamps, codes, frequency, journal)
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
        remedy = "Name another column with `time`, set `date_format` if they are dates"
        raise no_time(f"The numbers in the time column are not evenly spaced. {remedy}")
    check_limit("steps", steps[-1] + 1, "Correct a stray number in the time column.")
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
                "Correct it, choose another `frequency`, or use `resample`."
            )
        first = int((moved != stamps).argmax())
        journal.note(
            f"Moved {counted((moved != stamps).sum(), 'stamp')} to the step that they stand for, "
            f"such as {stamps[first]} to {moved[first]} (`frequency`)."
        )
    return steps, grid


def longer_steps(stamps: pd.DatetimeIndex, shortest: float) -> tuple[list[str], str]:
    """The steps of at least `shortest` seconds that leave a series, and the likeliest of them as an option."""
    span = (stamps[-1] - stamps[0]).total_seconds()
    # A week or a month that the data covers only in part is dropped, so two whole ones take the span of three.
    needed = {"s": 1, "min": 60, "h": 3600, "D": DAY, "W": 21 * DAY, "MS": 93 * DAY}
    filled = [step for step in needed if span >= needed[step]] or ["s"]
    choices = [step for step in filled if seconds(step) >= shortest][-4:] or filled[-1:]
    choices = [step.removesuffix("S") for step in choices]
    return choices, mention("resample", "D" if "D" in choices else choices[0])


def _irregular(stamps: pd.DatetimeIndex, codes: np.ndarray, rows: np.ndarray) -> Ambiguous:
    apart = gaps(stamps)
    odd = int((apart % np.median(apart) != 0).argmax()) + 1
    choices, example = longer_steps(stamps, float(np.median(apart)))
    return Ambiguous(
        f"The times are not evenly spaced: row {rows[(codes == odd).argmax()]} has {stamps[odd]}, after "
        f"{stamps[odd - 1]}. Combine the rows into regular steps with {example} or another step, "
        "or keep them apart with `frequency`.",
        "resample",
        choices,
    )


def _refuse_stray(stamps: pd.DatetimeIndex, codes: np.ndarray, rows: np.ndarray) -> None:
    """One mistyped year would make a series that is nearly all gap."""
    apart = gaps(stamps)
    for end in (0, -1):
        if len(stamps) > 10 and apart[end] > max(3 * (apart.sum() - apart[end]), 300 * DAY):
            raise ReadError(
                f"{stamps[end]} in row {rows[(codes == end % len(stamps)).argmax()]} lies far from all other times. "
                "Correct it, or confirm it by setting `frequency`."
            )


def _resampled(
    records: Records, stamps: pd.DatetimeIndex, codes: np.ndarray, source: str | None, journal: Journal
) -> Placement:
    """Each step is named after the start of its period."""
    frequency = parse_frequency(journal.options.resample or "", "resample")
    frequency = frequency + "-MON" if frequency.endswith("W") else frequency.replace("ME", "MS")
    if frequency.lstrip("0123456789")[:2] in ("QE", "YE"):
        raise ReadError("Periods are named by their start. Set `resample` to Q or Y, or an anchor such as YS-APR.")
    starts = period_starts(stamps, frequency)
    if source and seconds(source) > 1.1 * seconds(frequency) and len(stamps) > 10:
        raise ReadError(f"{frequency} is finer than the data, whose step is {source}. Set `resample` to a longer one.")
    is_log = (
        source is None
        or records.lists_events
        or len(records.repeats[0]) > 0.05 * len(codes)
        or (seconds(source) < DAY and (gaps(stamps) == seconds(source)).mean() < 0.7)
        or omits_zeros(records, stamps, codes, source)
    )
    journal.note(f"Resampled to {Grid(frequency=frequency).label} steps, each named after its start (`resample`).")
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
