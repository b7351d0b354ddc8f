"""UTC offsets and clock changes: steps of an hour or less are counted in real time, longer ones by the calendar."""

import re
from itertools import product
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

import numpy as np
import pandas as pd

from tccast.data.reading.journal import Journal, ReadError, quoted
from tccast.data.reading.time.dates import Times
from tccast.data.reading.time.frequency import distinct, gaps, parse_frequency, seconds

# Each stands for all the zones whose clocks change at the same local times.
EUROPE = ("Europe/Berlin", "Europe/London", "Europe/Helsinki")
COMMON = (*EUROPE, "America/New_York", "Australia/Sydney", "Pacific/Auckland")
HOUR = 3600
NO_LAG = np.timedelta64(0, "s")


def on_timeline(times: Times, series: np.ndarray, journal: Journal) -> Times:
    """Each row's stamp: in UTC with the zone to show it in, or else as the clock showed it."""
    if newest_first(times.wall):
        journal.note("Sorted the rows, which came newest first.")
    if times.numbered or times.split_weeks:
        return times
    given = _checked(journal.options.timezone)
    wall, instants = times.wall, None
    if times.offset is not None:
        instants = wall - times.offset
        wall = _shown(instants, given) if given else wall
    if _follows_calendar(wall, instants, journal):
        return Times(wall if given else _local_midnights(wall, journal))
    if instants is not None and times.offset is not None:
        zone = given or times.zone or _zone_of_offsets(instants, times.offset)
        journal.note(f"Counted the steps in UTC, and show them in {zone} (`timezone`).")
        journal.settle(timezone=zone)
        return Times(instants, zone=zone)
    changing, lag = _clock_changes(wall, series, (given,) if given else COMMON) or (given, NO_LAG)
    if changing is None:
        return Times(wall)
    journal.note(f"Read the times as local, with the clock changes of {changing} (`timezone`).")
    if lag:
        journal.note("Read each time as the end of its step, as the clock changes show.")
    journal.settle(timezone=changing)
    return Times(_localised(wall - lag, series, changing) + lag, zone=changing)


def _checked(zone: str | None) -> str | None:
    if zone is not None and not re.fullmatch(r"[-+]([01]\d):[0-5]\d", zone):
        try:
            ZoneInfo(zone)
        except (ZoneInfoNotFoundError, ValueError, OSError) as error:
            raise ReadError(
                f"The time zone {quoted(zone)} is unknown. Set `timezone` to a name such as Europe/Paris."
            ) from error
    return zone


def _shown(instants: np.ndarray, zone: str) -> np.ndarray:
    return pd.DatetimeIndex(instants).tz_localize("UTC").tz_convert(zone).tz_localize(None).to_numpy()


def _in_utc(wall: np.ndarray | pd.Index, zone: str, summer: np.ndarray | bool = True) -> pd.DatetimeIndex:
    """NaT for a skipped time. `summer` says which of a repeated time's two turns is meant."""
    return pd.DatetimeIndex(wall).tz_localize(zone, ambiguous=summer, nonexistent="NaT").tz_convert(None)


def _local_midnights(wall: np.ndarray, journal: Journal) -> np.ndarray:
    """Days that were converted to UTC fall on the evening before, for all or a part of the year."""
    stamps = distinct(wall)
    if len(stamps) < 20_000 and stamps.hour.nunique() == 2 and stamps.hour.max() > 9:
        for zone in COMMON:
            if pd.DatetimeIndex(_shown(stamps.to_numpy(), zone)).is_normalized:
                journal.note(f"Read the times as the midnights of {zone}, written in UTC.")
                return _shown(wall, zone)
    return wall


def _follows_calendar(wall: np.ndarray, instants: np.ndarray | None, journal: Journal) -> bool:
    if journal.options.resample:
        return seconds(parse_frequency(journal.options.resample, "resample")) > HOUR
    apart = gaps(distinct(wall))
    if not len(apart) or np.median(apart) >= 23 * HOUR:
        return True
    if np.median(apart) <= HOUR:
        return False
    return instants is None or len(set(apart)) < len(set(gaps(distinct(instants))))


def _zone_of_offsets(instants: np.ndarray, offsets: np.ndarray) -> str:
    changes = np.flatnonzero(offsets[1:] != offsets[:-1])[:50]
    if not len(changes):
        minutes = int(offsets[0] / np.timedelta64(1, "m"))
        return f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}" if minutes else "UTC"
    probe = np.concatenate([changes, changes + 1, np.linspace(0, len(offsets) - 1, 100).astype(int)])
    american = ("America/Chicago", "America/Denver", "America/Los_Angeles")
    zones = (*COMMON, *american, *sorted(zone for zone in available_timezones() if "/" in zone))
    return next((z for z in zones if (_shown(instants[probe], z) - instants[probe] == offsets[probe]).all()), "UTC")


def _clock_changes(wall: np.ndarray, series: np.ndarray, zones: tuple[str, ...]) -> tuple[str, np.timedelta64] | None:
    """A zone that explains the skipped and repeated hours, and how long after its step's start each stamp lies.

    Stamps that name the end of a step are skipped and repeated one step later than the clock's own times.
    """
    stamps = distinct(wall)
    nights = stamps[(stamps.day_of_week == 6) & (stamps.hour < 6) & stamps.month.isin([3, 4, 9, 10, 11])]
    if len(nights) < 3 or gaps(stamps).min() < 60 or (step := np.median(gaps(stamps))) > HOUR:
        return None
    at_night = pd.DatetimeIndex(wall).isin(nights)
    counts = pd.DataFrame({"series": series[at_night], "wall": wall[at_night]}).value_counts()
    turns = counts.groupby(level="wall").max().reindex(nights).to_numpy()
    explained = {}
    for lag, zone in product((NO_LAG, np.timedelta64(int(step), "s")), zones):
        instants, repeated = _in_utc(nights - lag, zone), _is_repeated(nights - lag, zone)
        if instants.hasnans or (turns[repeated] > 2).any() or np.median(turns[~repeated]) > 1:
            continue
        real = gaps(instants)
        skips = ((real <= HOUR) & (gaps(nights) == real + HOUR)).any()
        if (turns[repeated] == 2).any() or (skips and not repeated.any()):
            explained[zone, lag] = np.count_nonzero(turns[repeated] == 2)
    return max(explained, key=explained.__getitem__, default=None)


def _localised(wall: np.ndarray, series: np.ndarray, zone: str) -> np.ndarray:
    """Of a series' two rows in the repeated hour, the earlier one is in summer time."""
    stamps, summer = pd.DatetimeIndex(wall), np.ones(len(wall), bool)
    repeated = _is_repeated(stamps, zone)
    rows = pd.DataFrame({"series": series[repeated], "wall": wall[repeated]})
    summer[repeated] = ~rows.duplicated(keep="last" if newest_first(wall) else "first").to_numpy()
    instants = _in_utc(stamps, zone, summer)
    if instants.hasnans:
        raise ReadError(
            f"{stamps[instants.isna()][0]} does not exist in {zone}, where the clocks went forward. "
            "The times are in another zone, or ignore clock changes: leave out `timezone`."
        )
    return instants.to_numpy()


def _is_repeated(stamps: pd.DatetimeIndex, zone: str) -> np.ndarray:
    return stamps.tz_localize(zone, ambiguous="NaT", nonexistent="shift_forward").isna()


def is_skipped(stamps: pd.DatetimeIndex, zone: str) -> np.ndarray:
    return _in_utc(stamps, zone).isna()


def counted_from_midnight(days: np.ndarray, elapsed: np.ndarray, step: float, journal: Journal) -> Times:
    """Markets number the periods of a day through a clock change, so that it has 23 or 25 hours' worth of them."""
    lengths = pd.Series(elapsed).groupby(days).max().iloc[:-1] / np.timedelta64(1, "h") + step
    given = _checked(journal.options.timezone)
    usual = ("Europe/London", *COMMON) if step == 0.5 else COMMON  # Britain settles by the half hour
    for zone in [given] if given else usual:
        real = (_in_utc(lengths.index + pd.Timedelta(days=1), zone) - _in_utc(lengths.index, zone)) / pd.Timedelta("1h")
        if (changes := real != 24).any() and (lengths[changes] == real[changes]).all():
            instants = _in_utc(days, zone).to_numpy() + elapsed
            wall = _shown(instants, zone)
            return Times(wall, wall - instants, zone)
    return Times(days + elapsed)


def newest_first(stamps: np.ndarray) -> bool:
    return bool(np.count_nonzero(stamps[1:] < stamps[:-1]) > np.count_nonzero(stamps[1:] > stamps[:-1]))
