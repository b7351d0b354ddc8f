"""Time that is split over columns, or over rows: year + month, date + hour, months under their year."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from tccast.core.words import listed
from tccast.data.reading.cells.numbers import bare_numbers
from tccast.data.reading.cells.table import Table, is_text
from tccast.data.reading.journal import Journal, ReadError, quoted
from tccast.data.reading.time.dates import STAMP, Times, dates_of, parse_dates, time_of_day, week_starts
from tccast.data.reading.time.zones import counted_from_midnight
from tccast.data.reading.vocabulary import HOURS, PARTS, TIME, UNNAMED, month_number

RANGES = {"quarter": (1, 4), "month": (1, 12), "week": (0, 54), "yearday": (1, 366), "day": (1, 31)}
RANGES |= {"hour": (0, 25), "minute": (0, 59), "second": (0, 59), "slot": (1, 288), "year": (1000, 2500)}
QUARTER = r"(?i)(?:q|qtr|t) ?0?[1-4]"
TIME_OF_DAY = r"(?i)(0 days |(1899-12-3\d|1900-01-01)[ t])?\d\d?([:h]\d\d.*|\.\d\d\.\d\d| ?[ap]m|h)"
ROMAN = {"I": 1, "II": 2, "III": 3, "IV": 4}
SPLIT_YEAR = r"^(?:FY ?)?(\d{4}) ?[-/–] ?(?:\d\d){1,2}$"


def part_of(table: Table, name: str) -> str | None:
    named = [part for part, names in PARTS.items() if names.equal(name)]
    sample = table.sample(name)
    if not sample:
        return None
    if named == ["slot"] or UNNAMED.equal(name) or (not named and TIME.within(name)):
        for part, pattern in (("hour", r"\d\d?:\d\d.*"), ("month", r"M\d\d"), ("quarter", QUARTER)):
            if all(re.fullmatch(pattern, text) or (part == "month" and month_number(text)) for text in sample):
                return part
    if not named and len(set(sample)) > 5 and all(map(month_number, sample)):
        return "month"
    is_year = TIME.equal(name) and all(re.fullmatch(r"(19|20)\d\d", text) for text in sample)
    return next((part for part in named if fits(table, name, part)), "year" if is_year else None)


def holds_clock(table: Table, name: str) -> bool:
    """Whether the cells are times of day, or numbers such as 7 or 07.30 that run round the clock."""
    sample = table.sample(name)
    if 2 * sum(bool(re.fullmatch(TIME_OF_DAY, text)) for text in sample) > len(sample):
        return fits(table, name, "hour")
    if not sample or not all(re.fullmatch(r"\d\d?(\.[0-5]\d)?", text) for text in sample):
        return False
    codes, labels = table.encoded(name)
    hours = np.floor(_part_numbers(labels, "hour"))
    steps = np.diff(hours[codes]) % 24
    is_round = set(range(1, 24)) <= set(hours) and np.isin(steps, (0, 1, 23)).mean() > 0.9
    return bool(is_round and (0 in hours or HOURS.within(name)))  # 1 to 24 could as well number shops


def fits(table: Table, name: str, part: str) -> bool:
    sample = pd.Index(table.sample(name, 101), dtype=str)
    return bool(len(sample) and np.isfinite(_part_numbers(sample, part)).mean() > 0.7)


def _part_numbers(labels: pd.Index, part: str) -> np.ndarray:
    """NaN where a cell cannot be this part. Hours may have a fraction."""
    texts = pd.Series(labels)
    texts = texts.map(lambda text: str(ROMAN.get(text, text))) if part == "quarter" else texts
    texts = texts.map(_first_year) if part == "year" else texts
    numbers = texts.str.extract(r"^[^\W\d_]{0,8} ?(\d+)(?:\.0+|[年月日時时])?$")[0].astype(float).to_numpy(copy=True)
    if part == "month":
        numbers = np.where(np.isnan(numbers), np.array([*map(month_number, labels)], dtype=float), numbers)
    if part == "hour":
        clock = time_of_day(texts) / np.timedelta64(1, "h")
        if np.nansum(numbers >= 10_000) > len(labels) / 2:  # 93000 for 09:30:00
            numbers = _sexagesimal(numbers, 3)
        elif np.nansum(numbers >= 100) > len(labels) / 2 and not (numbers % 100 % 5 > 0).any():  # 0, 30, 100, ... 2330
            numbers = _sexagesimal(numbers, 2)
        elif texts.str.fullmatch(r"(0([.,]\d+)?)?").all():  # a spreadsheet's fraction of a day
            return 24 * bare_numbers(texts)
        numbers = np.where(np.isnan(clock), numbers, clock)
    low, high = RANGES[part]
    return np.where((numbers >= low) & (numbers <= high), numbers, np.nan)


def _first_year(text: str) -> str:
    """2023/24 gives 2023."""
    split = re.match(SPLIT_YEAR, text)
    return split[1] if split and text.endswith(str(int(split[1]) + 1)[2:]) else text


def _sexagesimal(numbers: np.ndarray, pairs: int) -> np.ndarray:
    digits = [numbers // 100 ** (pairs - 1 - place) % 100 for place in range(pairs)]
    is_valid = (numbers < 100**pairs) & (np.max(digits, axis=0) < 60)
    return np.where(is_valid, sum(pair / 60**place for place, pair in enumerate(digits)), np.nan)


def _lacks_year(text: str) -> bool:
    return bool(month_number(text) or re.fullmatch(QUARTER, text))


def has_yearless_periods(table: Table, name: str) -> bool:
    """Whether a column gives a year only now and then, and else months or quarters alone."""
    sample = table.sample(name) if is_text(table.columns[name]) else []
    return 2 * sum(map(_lacks_year, sample)) > len(sample) and bool(table.labels(name).str.contains(r"\d{4}").any())


def with_years(table: Table, name: str, journal: Journal) -> pa.ChunkedArray:
    """The cells, of which a month or quarter alone gets the last year that was given above it."""
    if not has_yearless_periods(table, name):
        return table.columns[name]
    codes, labels = table.encoded(name)
    texts = pd.Series(labels[codes])
    years = texts.str.extract(r"(\d{4})")[0].ffill()
    journal.note(f"Gave the months or quarters in {quoted(name)} the year above them.")
    return pa.chunked_array([texts.mask(texts.map(_lacks_year) & years.notna(), years + " " + texts).tolist()])


def from_parts(table: Table, names: tuple[str, ...], journal: Journal) -> Times:
    named = {name: part_of(table, name) for name in names}
    named |= {name: "hour" for name in names[1:] if not named[name] and holds_clock(table, name)}
    first = next((name for name in names if named[name] == "year"), None)
    by_year = first is not None or fits(table, names[0], "year")
    first = first or next((name for name in names if not named[name]), names[0])
    customary = ("month", "day", "hour", "minute", "second")[0 if by_year else 2 :]
    spare = (part for part in customary if part not in named.values())
    parts = {named[name] or next(spare, ""): name for name in names if name != first}
    shown = listed(names, 6, quoted)
    misfit = ReadError(f"{shown} do not make one time. Give `time` a date and a time of day, or a year and its parts.")
    if len(parts) < len(names) - 1 or "" in parts:
        raise misfit
    numbers = {part: _filled_down(table, name, part) for part, name in parts.items()}
    if by_year:
        year = _filled_down(table, first, "year")
        if "month" in numbers:
            year = _calendar_years(year, numbers["month"], table.sample(first)[0], journal)
        if "week" in numbers and not {"day", "yearday"} & set(numbers):
            starts, split_weeks = week_starts(year, numbers["week"], journal)
            times = Times(starts.astype(STAMP), split_weeks=split_weeks)
        else:
            times = Times(_days(year, numbers).astype(STAMP))
    else:
        times = parse_dates(table.columns[first], first, journal)
        if times.numbered or not set(parts) <= {"hour", "minute", "second", "slot"}:
            raise misfit
    journal.note(f"Put the time together from {shown} (`time`).")
    elapsed, step = _clock(numbers, table, parts, journal)
    if step and times.offset is None:
        return counted_from_midnight(times.wall, elapsed, step, journal)
    return replace(times, wall=times.wall + elapsed)


def _calendar_years(year: np.ndarray, month: np.ndarray, example: str, journal: Journal) -> np.ndarray:
    """Where the year changes between two other months than December and January, it is a fiscal year."""
    dated = ~np.isnan(year + month)
    years, months = year[dated], month[dated]
    turn, step = np.diff(years), np.diff(months)
    starts = np.where(turn > 0, months[1:], months[:-1])[(np.abs(turn) == 1) & (step == turn)]
    wraps = np.count_nonzero((turn == 0) & (np.abs(step) == 11))
    is_split = _first_year(example) != example
    if not len(starts) and is_split and len(months):
        starts = months[:1]
    elif len(set(starts)) != 1 or not wraps or np.isin(step % 12, (0, 1, 11)).mean() < 0.9:
        return year
    start = int(starts[0])
    shift = 0 if is_split else 1  # a plain year is the one in which the fiscal year ends
    first = int(years[0]) - shift
    journal.note(f"Read the years as fiscal years, so that {quoted(example)} starts in {first}-{start:02}.")
    return np.where(month < start, year + 1, year) - shift


def _filled_down(table: Table, name: str, part: str) -> np.ndarray:
    """Reports often print a year only on its first row."""
    codes, labels = table.encoded(name)
    numbers, blank = _part_numbers(labels, part)[codes], (labels == "")[codes]
    if part == "year" and blank.mean() > 0.5:
        return numbers[np.maximum.accumulate(np.where(blank, 0, np.arange(len(blank))))]
    return numbers


def _days(year: np.ndarray, parts: dict[str, np.ndarray]) -> np.ndarray:
    if "day" not in parts and "yearday" in parts:
        return dates_of(year, 1, parts["yearday"])
    month = parts.get("month", 3 * parts.get("quarter", np.ones(1)) - 2)
    days = dates_of(year, month, parts.get("day", 1))
    return np.where(days < dates_of(year, month + 1), days, np.datetime64("NaT"))


def _clock(
    numbers: dict[str, np.ndarray], table: Table, parts: dict[str, str], journal: Journal
) -> tuple[np.ndarray, float]:
    """The time since midnight and, if the periods of a day are counted from 1, their length in hours."""
    hours, step = numbers.get("hour", np.zeros(1)), 0.0
    if "slot" in numbers:
        slots = min((24, 48, 96, 144, 288), key=lambda count: abs(count - np.nanmax(numbers["slot"])))
        step = 24 / slots
        hours = (numbers["slot"] - 1) * step
        journal.note(f"Read {quoted(parts['slot'])} as {slots} periods a day, of which the first starts at midnight.")
    elif np.nanmin(hours) == 1 and np.nanmax(hours) >= 24 and ":" not in table.sample(parts["hour"])[0]:
        hours, step = hours - 1, 1.0
        journal.note(f"Read the hours 1 to 24 in {quoted(parts['hour'])} as starting at 00:00 to 23:00.")
    elapsed = 3600 * hours + 60 * numbers.get("minute", 0) + numbers.get("second", 0)
    return np.round(elapsed).astype("timedelta64[s]"), step
