"""From cells to dates and times. One order of day, month and year holds for a whole column."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from tccast.data.reading.cells.days import ANY, CLOCK, REWRITES, WEEK, Day, day_readings, day_text, is_date
from tccast.data.reading.cells.numbers import bare_numbers
from tccast.data.reading.cells.table import as_labels, captured, encode
from tccast.data.reading.journal import Ambiguous, Journal, ReadError, no_time, quoted
from tccast.data.reading.time.frequency import regularity
from tccast.data.reading.vocabulary import DATE, PARTS, folded

STAMP = "datetime64[us]"
EPOCH_UNITS = {"": 1, "milli": 1e3, "micro": 1e6, "nano": 1e9}
ZONES = {"z": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "mez": 1, "mesz": 2, "eet": 2, "eest": 3}
ZONES |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
CLOCK_REWRITES = {
    r"^(\d\d?)[.:](\d\d)\.": r"\1:\2:",
    r"^(\d\d?)\.(\d\d)": r"\1:\2",
    r"^1 day, 0": "24",
    r"^(\d\d?)( ?[ap]m|h| - \d\d?)$": r"\1:00\2",
}
# How each reading of the digits is described. Of those that fit equally well, the first is taken.
ORDERS = {
    "fiscal": "years that span two calendar years",
    "dmy": "day first",
    "mdy": "month first",
    "ym": "year and month",
    "ymd": "year first",
    "yw": "year and week",
}


@dataclass(frozen=True)
class Times:
    """One entry a row. `wall` is what the clock showed, or step numbers as floats; NaT or NaN where there is none."""

    wall: np.ndarray
    offset: np.ndarray | None = None  # from UTC
    zone: str | None = None
    span: np.ndarray | None = None  # in days, where years, quarters and months are mixed
    split_weeks: str | None = None  # the weekly frequency, if a week that crosses New Year comes in two parts

    @property
    def numbered(self) -> bool:
        return self.wall.dtype.kind != "M"

    def take(self, positions: np.ndarray) -> Self:
        offset, span = (None if array is None else array[positions] for array in (self.offset, self.span))
        return replace(self, wall=self.wall[positions], offset=offset, span=span)


def parse_dates(cells: pa.ChunkedArray, name: str, journal: Journal) -> Times:
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        return _from_stamps(pd.DatetimeIndex(cells.to_pandas(date_as_object=False)))
    codes, texts = _distinct(cells)
    form = journal.options.date_format
    if form and re.search("%[UVW]", form) and not re.search("%[aAuw]", form):  # strptime needs a weekday too
        return _from_text(texts, name, journal).take(codes)
    if form:
        return _from_format(texts, form).take(codes)
    times = _from_iso(texts) or _from_numbers(texts, name, journal) or _from_text(texts, name, journal)
    if journal.options.day_first is None or texts.str.match(r"\d{4}-|.*\b(1[3-9]|2\d)[-/.]").any():
        times = _unswapped(times, name, journal)
    return times.take(codes)


def _distinct(cells: pa.ChunkedArray) -> tuple[np.ndarray, pd.Series]:
    """Each cell's place among the texts to read. Looking for repeats is slow, and wasted if a sample has none."""
    if len(cells) > 100_000:
        sample = cells.take(np.random.default_rng(0).choice(len(cells), 5000, replace=False))
        if len(sample.unique()) > 4990:
            return np.arange(len(cells)), as_labels(cells)
    codes, labels = encode(cells)
    return codes, pd.Series(labels)


def _from_iso(texts: pd.Series) -> Times | None:
    cells = pa.array(texts.mask(texts == ""), pa.string())
    with suppress(pa.ArrowInvalid):
        cells[:20].cast(pa.timestamp("us"))  # a failure is slow, so find most of them early
        return Times(cells.cast(pa.timestamp("us")).to_numpy(zero_copy_only=False))
    return None


def _unswapped(times: Times, name: str, journal: Journal) -> Times:
    """A spreadsheet in the wrong locale swaps day and month wherever it can, which scrambles a regular series."""
    if times.numbered or times.span is not None or times.split_weeks:
        return times
    codes, found = pd.factorize(times.wall.astype("datetime64[D]").view(np.int64))
    days = pd.DatetimeIndex(found.astype("datetime64[D]")).as_unit("us")
    swapped = np.where(days.day <= 12, dates_of(days.year, month=days.day, day=days.month), days)

    def turns(stamps: np.ndarray) -> int:
        steps = np.diff(stamps[~np.isnat(stamps)].view(np.int64))
        return int(min((steps > 0).sum(), (steps < 0).sum()))

    before = days.to_numpy()
    if len(days) < 20 or turns(swapped) or not (turns(before) > 1 or set(days.month.dropna()) == {1}):
        return times
    if not turns(before) and not regularity(swapped, None) > 5 * regularity(before, None):
        return times
    journal.note(
        f"Swapped day and month back in the dates up to the 12th in {quoted(name)}, which puts the rows in order "
        "(`date_format` reads them as written)."
    )
    return replace(times, wall=times.wall + (swapped - before)[codes])


def time_of_day(texts: pd.Series) -> np.ndarray:
    """'18:30', '18.30.00' or '6 pm' as the time since midnight. A date before it, as workbooks add, is dropped."""
    texts = texts.str.lower()
    for pattern, replacement in CLOCK_REWRITES.items():
        texts = texts.str.replace(pattern, replacement, regex=True)
    parts = captured(texts, CLOCK)
    return np.where(parts["hour"] == "", np.timedelta64("NaT"), _since_midnight(parts))


def _from_stamps(stamps: pd.DatetimeIndex) -> Times:
    wall = stamps.tz_localize(None).to_numpy().astype(STAMP)
    if stamps.tz is None:
        return Times(wall)
    return Times(wall, wall - stamps.tz_convert(None).to_numpy().astype(STAMP), getattr(stamps.tz, "key", None))


def _from_format(texts: pd.Series, form: str) -> Times:
    try:
        return _from_stamps(pd.DatetimeIndex(pd.to_datetime(texts, format=form, errors="coerce", utc="%z" in form)))
    except (ValueError, re.error) as error:
        raise ReadError(f"`date_format` cannot be {quoted(form)}: {error}.") from error


def _from_numbers(texts: pd.Series, name: str, journal: Journal) -> Times | None:
    """Epochs, spreadsheet serials, fractions of years and step numbers. Years and 20240131 are read as text."""
    numbers = bare_numbers(texts)
    numeric = ~np.isnan(numbers)
    if 2 * numeric.sum() <= texts.str.contains(r"\d").sum():
        return None
    low, high, whole = np.nanmin(numbers), np.nanmax(numbers), not (numbers % 1 > 0).any()
    if whole and texts[numeric].str.fullmatch(r"(1[5-9]|2[01])\d\d(\d\d){0,5}|\d{3,4}(19|20)\d\d|\d{6}").all():
        probe = texts[numeric].iloc[:: max(1, int(numeric.sum()) // 200)]
        if probe.map(is_date).mean() > 0.9 and not 1e9 <= low < 1.9e9 and not 1e11 <= low < 1.9e11:
            return None
    if low >= 1500 and high < 2200 and not whole:
        return _from_years(numbers, name, journal)
    names_days = DATE.within(name) or PARTS["day"].equal(name) or PARTS["month"].equal(name)
    if names_days and low >= 10_000 and high < 80_000:
        journal.note(f"Read {quoted(name)} as spreadsheet day numbers, counted from 30 December 1899.")
        return Times(np.datetime64("1899-12-30", "us") + _duration(np.round(numbers * 86_400)))
    if high >= 1e8:
        unit = next((unit for unit, scale in EPOCH_UNITS.items() if high / scale < 1e10), "nano")
        journal.note(f"Read {quoted(name)} as {unit}seconds since 1970, in UTC.")
        wall = np.datetime64(0, "us") + _duration(np.round(numbers / EPOCH_UNITS[unit], 3))
        return Times(wall, np.zeros(len(wall), "timedelta64[us]"))
    return Times(numbers)


def _from_years(numbers: np.ndarray, name: str, journal: Journal) -> Times:
    """2020.042 is mid-January, but some publishers write January as 2020.01."""
    months = np.round(numbers % 1 * 100, 6)
    if not np.isin(months[~np.isnan(numbers)], np.arange(1, 13)).all():
        months = np.floor(numbers % 1 * 12 + 0.1) + 1
    journal.note(f"Read {quoted(name)} as years, with the month in the fraction.")
    return Times(dates_of(np.floor(numbers), months).astype(STAMP))


def _duration(seconds: np.ndarray) -> np.ndarray:
    return np.round(seconds * 1e6).astype("timedelta64[us]")


def _from_text(texts: pd.Series, name: str, journal: Journal) -> Times:
    lowered = texts.str.lower()
    if lowered.str.contains("[^ -~]").any():
        lowered = lowered.map(folded)
    probe = lowered.iloc[:: max(1, len(lowered) // 50)]
    for pattern, replacement in REWRITES.items():
        if probe.str.contains(re.sub(r"\((?!\?)", "(?:", pattern)).any():
            lowered = lowered.str.replace(pattern, replacement, regex=True)
    if probe.str.contains(r"^\d{4}kw0").any() and not lowered.str.contains(r"kw(?:0[5-9]|[1-5]\d)").any():
        lowered = lowered.str.replace("kw0", "q")  # Dutch quarters, not German weeks
    if re.search("(?i)yyyy ?mm$|month", name):
        lowered = lowered.str.replace(r"^(\d{4})13$", r"\1", regex=True)  # a 13th month is the year's total
    parts = captured(lowered, CLOCK)
    # Stamps can be many, but their days are few enough to read one by one.
    codes, pairs = pd.factorize(parts["day"].where(parts["hour"] != "", lowered) + "\n" + parts["rest"])
    days, rests = zip(*(pair.split("\n") for pair in pairs), strict=True)
    day_texts = [day_text(*pair) for pair in zip(days, rests, strict=True)]
    starts, spans = _days(day_texts, name, journal, "D" if len(texts) > 4 * len(pairs) else None)
    split_weeks = None
    if (weekly := spans == WEEK).any():
        weeks = pd.DatetimeIndex(starts[weekly])
        starts[weekly], split_weeks = week_starts(weeks.year.to_numpy(), weeks.day_of_year.to_numpy() - 1, journal)
    wall = starts[codes] + _since_midnight(parts)
    offsets = _duration(np.array([_offset(rest) for rest in rests]))[codes]
    known = ~np.isnat(offsets[~np.isnat(wall)])
    if known.any() and not known.all():
        example = texts[np.isnat(offsets) & ~np.isnat(wall)].iloc[0]
        raise ReadError(f"{quoted(example)} in {quoted(name)} has no UTC offset, but other times do. Give all or none.")
    span = spans[codes] if len(set(spans) - {0}) > 1 else None
    return Times(wall, offsets if known.any() else None, span=span, split_weeks=split_weeks)


def _since_midnight(parts: pd.DataFrame) -> np.ndarray:
    hour, minute, second = (
        pa.array("0" + parts[name].str.replace(",", ".")).cast(pa.float64()).to_numpy()
        for name in ("hour", "minute", "second")
    )
    morning, afternoon = (parts["rest"].str.match(rf" ?{half}\.? ?m").to_numpy() for half in "ap")
    hour = np.where(morning | afternoon, hour % 12 + np.where(afternoon, 12, 0), hour)
    seconds = 3600 * hour + 60 * minute + second
    return _duration(np.where((seconds <= 86_400) & (minute < 60) & (second <= 60), seconds, np.nan))


def _offset(rest: str) -> float:
    """Seconds east of UTC, from what follows a time. In '00:00-01:00' alone, nothing tells an offset from an end."""
    if given := re.match(r" ?(?:[ap]m ?)?(?:utc|gmt)?([-+])(\d\d?):?(\d\d)?(?:$|[ \[])", rest):
        seconds = 3600.0 * int(given[2]) + 60 * int(given[3] or 0)
        return -seconds if given[1] == "-" else seconds
    named = re.fullmatch(r" ?(?:[ap]m )?([a-z]+)(?: \d{4})?", rest)
    return 3600 * ZONES.get(named[1] if named else "", np.nan)


def _days(texts: list[str], name: str, journal: Journal, frequency: str | None) -> tuple[np.ndarray, np.ndarray]:
    """The start and span of each, in the order of digits that reads the most of them.

    Days that each hold many stamps are expected to follow one another: then `frequency` is daily.
    """
    readings = [day_readings(text) for text in texts]
    found = {order for reading in readings for order in reading}
    orders = [order for order in ORDERS if order in found] or [ANY]
    weeks = pd.DatetimeIndex([reading["yw"][0] for reading in readings if "yw" in reading])
    if "ym" in found and weeks.year.nunique() > 1 and weeks.day_of_year.max() - 1 <= 13:
        orders.remove("yw")  # twelve or thirteen periods a year are not its first weeks
    if journal.options.day_first is not None and {"dmy", "mdy"} & found:
        wanted = "dmy" if journal.options.day_first else "mdy"
        orders = [wanted] + [order for order in orders if order in ("ym", "yw")]
    days = {order: [reading.get(order) or reading.get(ANY) for reading in readings] for order in orders}
    most = max(sum(map(bool, read)) for read in days.values())
    starts = {order: _starts(read, texts) for order, read in days.items() if sum(map(bool, read)) == most}
    if "yw" in starts and (PARTS["week"].within(name) or journal.options.date_format):
        order = "yw"
    else:
        order = _most_regular(starts, texts, name, frequency) if len(starts) > 1 else next(iter(starts))
    if order not in (ANY, "ym", "yw"):
        option = "`day_first`" if order in ("dmy", "mdy") else "`date_format`"
        journal.note(f"Read the dates in {quoted(name)} as {ORDERS[order]} ({option}).")
        journal.settle(day_first={"dmy": True, "mdy": False}.get(order, journal.options.day_first))
    _refuse_yearless(starts[order], texts, name)
    if any(day and not re.search(r"\d{4}", text) for day, text in zip(days[order], texts, strict=True)):
        first, last = (str(extreme(starts[order]))[:4] for extreme in (np.nanmin, np.nanmax))
        journal.note(f"Read the two-digit years as {first} to {last}.")
    return starts[order].copy(), np.array([day[1] if day else 0 for day in days[order]])


def _starts(days: list[Day | None], texts: list[str]) -> np.ndarray:
    """Two-digit years are first put in 1950 to 2049. A run that crosses the end of that range belongs together."""
    starts = pd.DatetimeIndex(np.array([day and day[0] for day in days], dtype=STAMP))
    years = np.unique(starts.year.dropna())
    if len(years) > 1 and not any(re.search(r"\d{4}", t) for t, day in zip(texts, days, strict=True) if day):
        widest = np.diff(years).argmax()
        if years[widest + 1] - years[widest] > 100 - np.ptp(years):
            starts = starts.where(starts.year <= years[widest], starts - pd.DateOffset(years=100))
    return starts.to_numpy()


def _most_regular(starts: dict[str, np.ndarray], texts: list[str], name: str, frequency: str | None) -> str:
    scores = {order: regularity(stamps, frequency) for order, stamps in starts.items()}
    close = [order for order in starts if scores[order] >= 0.8 * max(scores.values())]
    if "dmy" in close and "mdy" in close and not re.match(r"\d+\.\d+\.", texts[0]):  # dots always mean day first
        differ = np.flatnonzero((starts["dmy"] != starts["mdy"]) & ~np.isnat(starts["dmy"]))
        if len(differ):
            one, other = (f"{pd.Timestamp(starts[order][differ[0]]):%d %B %Y}" for order in ("dmy", "mdy"))
            raise Ambiguous(
                f"{quoted(texts[differ[0]])} in {quoted(name)} may be {one} or {other}, and no other date tells. "
                "Say which, with `day_first=True` or `day_first=False`.",
                "day_first",
                (True, False),
            )
    return close[0]


def _refuse_yearless(starts: np.ndarray, texts: list[str], name: str) -> None:
    """'Jan-15' is a month of 2015, unless the number runs faster than the month."""
    stamps = pd.DatetimeIndex(starts).dropna()
    example = texts[int(np.isnat(starts).argmin())]
    if re.fullmatch(r"\d\d\W[a-z]+|[a-z]+\W\d\d", example) and stamps.month.nunique() > 1:
        changes = [np.count_nonzero(np.diff(part)) for part in (stamps.year, stamps.month)]
        if changes[0] > changes[1]:
            raise no_time(f"Dates such as {quoted(example)} in {quoted(name)} have no year. Add it")


@dataclass(frozen=True)
class Numbering:
    description: str
    code: str  # in a date format
    weekday: str  # on which a week starts
    january: int  # week 1 holds this day of January
    is_split: bool  # whether a week that crosses New Year has a number in each year

    def starts(self, years: np.ndarray, weeks: np.ndarray) -> np.ndarray:
        """The first day that carries each number; NaT where the year has no such week."""
        start = self._week_one(years) + (7 * weeks - 7).astype("timedelta64[D]")
        if self.is_split:
            exists = (start + 6 >= dates_of(years)) & (start < dates_of(years + 1))
            start = np.maximum(start, dates_of(years))
        else:
            exists = (weeks > 0) & (start < self._week_one(years + 1))
        return np.where(exists, start, np.datetime64("NaT"))

    def _week_one(self, years: np.ndarray) -> np.ndarray:
        return np.busday_offset(dates_of(years, 1, self.january), 0, "backward", self.weekday)


# Of those that fit equally well, the first is taken.
NUMBERINGS = (
    Numbering("ISO weeks, from Monday", "%V", "Mon", 4, False),
    Numbering("weeks from Sunday, of which the first holds 4 January", "", "Sun", 4, False),
    Numbering("Excel's WEEKNUM counts them: from Sunday, and the first holds 1 January", "", "Sun", 1, True),
    Numbering("weeks from Monday, of which the first holds 1 January", "", "Mon", 1, True),
    Numbering("weeks from Sunday, with week 0 before the first Sunday", "%U", "Sun", 7, True),
    Numbering("weeks from Monday, with week 0 before the first Monday", "%W", "Mon", 7, True),
)


def week_starts(years: np.ndarray, weeks: np.ndarray, journal: Journal) -> tuple[np.ndarray, str | None]:
    """The first day of each, and the weekly frequency if weeks are split at New Year.

    The years in which a week 0, 53 or 54 occurs tell how the weeks were counted.
    """
    codes, found = pd.factorize(100 * years + weeks)
    if not len(found):
        return np.full(len(years), np.datetime64("NaT", "D")), None
    possible = np.arange(found.min(), found.max() + 1)

    def misfits(numbering: Numbering) -> int:
        """Numbers that occur and cannot, or should and do not."""
        existing = possible[~np.isnat(numbering.starts(*np.divmod(possible, 100)))]
        return len(np.setxor1d(found, existing))

    named = [each for each in NUMBERINGS if each.code and each.code in (journal.options.date_format or "")]
    numbering = min(named or NUMBERINGS, key=misfits)
    journal.note(f"Read the week numbers as {numbering.description}.")
    starts = np.where(codes < 0, np.datetime64("NaT"), numbering.starts(*np.divmod(found, 100))[codes])
    return starts, f"W-{numbering.weekday.upper()}" if numbering.is_split else None


def dates_of(year: ArrayLike, month: ArrayLike = 1, day: ArrayLike = 1) -> np.ndarray:
    """NaT where a part is NaN. A day past the end of its month runs on into the next."""
    months = (12 * (np.asarray(year) - 1970) + np.asarray(month) - 1).astype("timedelta64[M]")
    return np.datetime64(0, "M") + months + (np.asarray(day) - 1).astype("timedelta64[D]")
