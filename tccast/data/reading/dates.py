"""From cells to dates and times. One order of day, month and year holds for a whole column."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import lru_cache
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tccast.data.reading.errors import Ambiguous, ReadError
from tccast.data.reading.frequency import regularity
from tccast.data.reading.journal import Journal, quoted
from tccast.data.reading.table import dictionary, encode, is_text
from tccast.data.reading.vocabulary import DATE, PARTS, WEEKDAYS, folded, month_number

STAMP = "datetime64[us]"
CLOCK = (
    r"^(?:(?P<day>.*?)[\st,_:]+)??(?P<hour>\d{1,2})[:h](?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?(?P<rest>.*)$"
)
# What may follow a time: am or pm, a zone or an offset, a year, and the end of a range.
AFTER_CLOCK = r"( ?[ap]\.? ?m\.?)? ?[a-z]{0,4}( ?[-+]\d\d?(:?\d\d)?)?( \d{4})?( (-|to) [^,;\t]+)?( ?[(\[][^,;]*[)\]])?"
REWRITES = {
    r"^((?:19|20)\d{6})[t _:]?(\d\d)(\d\d)(\d\d)(z?)$": r"\1 \2:\3:\4\5",
    r"^((?:19|20)\d{6})[t _:]?(\d\d):?(\d\d)(z?)$": r"\1 \2:\3\4",
    r"^((?:19|20)\d{6})[t _:]?(\d\d)$": r"\1 \2:00",
    r"^(\d+[-/.]\w+[-/.]\d+)[ t](\d\d?)( ?[ap]m|z)?$": r"\1 \2:00\3",
    r"^(.*\d\d )(\d\d?)\.(\d\d)\.(\d\d)$": r"\1\2:\3:\4",
    r"^(.*\d\d )(\d\d?)\.(\d\d)$": r"\1\2:\3",
}
ZONES = {"z": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "mez": 1, "mesz": 2, "eet": 2, "eest": 3}
ZONES |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
PERIOD_WORDS = {"q": "Q", "qtr": "Q", "quarter": "Q", "quartal": "Q", "t": "Q", "trimestre": "Q", "k": "Q", "kw": "W"}
PERIOD_WORDS |= {"w": "W", "wk": "W", "week": "W", "m": "M", "mm": "M", "h": "H", "s": "H"}
FILLERS = {"st", "nd", "rd", "th", "of", "de", "er", "fy", "年", "月", "日", "년", "월", "일", "г"}
# How each reading of the digits is described. Of those that fit equally well, the first is taken.
ORDERS = {
    "fiscal": "years that span two calendar years",
    "dmy": "day first",
    "mdy": "month first",
    "ym": "year and month",
    "ymd": "year first",
    "yw": "year and ISO week",
}
ANY = "any"
Day = tuple[date, int]  # where a period starts, and roughly how many days it lasts


@dataclass(frozen=True)
class Times:
    """One entry a row. `wall` is what the clock showed, or step numbers as floats; NaT or NaN where there is none."""

    wall: np.ndarray
    offset: np.ndarray | None = None  # from UTC
    zone: str | None = None
    span: np.ndarray | None = None  # in days, where years, quarters and months are mixed

    @property
    def numbered(self) -> bool:
        return self.wall.dtype.kind != "M"

    def take(self, positions: np.ndarray) -> Self:
        offset, span = (None if array is None else array[positions] for array in (self.offset, self.span))
        return replace(self, wall=self.wall[positions], offset=offset, span=span)


def is_date(text: str) -> bool:
    """Whether a cell holds a date, with or without a time of day."""
    if len(text) > 80 or not re.search(r"\d", text):
        return False
    text = folded(text)
    for pattern, replacement in REWRITES.items():
        text = re.sub(pattern, replacement, text)
    clock = re.match(CLOCK, text)
    return bool(_readings(_day_text(clock["day"] or "", clock["rest"]) if clock else text))


def period_label(name: str) -> str | None:
    """The period that a column is named after, as in 2020-Q1, X1960 or '1960 [YR1960]'."""
    label = re.sub(r"^(?:[XYF]|YR)_?(?=\d{4})|\s*\[.*\]$|\s*\(\w\)$|\*$", "", name)
    if label.isdigit():
        return label if re.fullmatch(r"(1[89]|2[01])\d\d((0[1-9]|1[0-2])([0-3]\d)?)?", label) else None
    return label if not re.fullmatch(r"[\d]+[.,]\d+", label) and is_date(label) else None


def parse_dates(cells: pa.ChunkedArray, name: str, journal: Journal) -> Times:
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        return _from_stamps(pd.DatetimeIndex(cells.to_pandas(date_as_object=False)))
    if is_text(cells) and not journal.options.date_format:
        codes, distinct = dictionary(cells)
        with suppress(pa.ArrowInvalid):  # plain ISO 8601
            return Times(distinct.cast(pa.timestamp("us")).to_numpy(zero_copy_only=False)[codes])
    codes, labels = encode(cells)
    texts = pd.Series(labels)
    if journal.options.date_format:
        return _from_format(texts, journal.options.date_format).take(codes)
    return (_from_numbers(texts, name, journal) or _from_text(texts, name, journal)).take(codes)


def time_of_day(texts: pd.Series) -> np.ndarray:
    """'18:30', '18.30.00' or '6 pm' as the time since midnight. A date before it, as workbooks add, is dropped."""
    texts = (
        texts.str.lower()
        .str.replace(r"^(\d\d?)\.(\d\d)", r"\1:\2", regex=True)
        .str.replace(r"^1 day, 0", "24", regex=True)
    )
    texts = texts.str.replace(r"^(\d\d?:\d\d)\.", r"\1:", regex=True)
    parts = _clock_parts(texts.str.replace(r"^(\d\d?)( ?[ap]m|h)$", r"\1:00\2", regex=True))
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
        raise ReadError(f"--date-format {quoted(form)} cannot be used: {error}.") from error


def _from_numbers(texts: pd.Series, name: str, journal: Journal) -> Times | None:
    """Epochs, spreadsheet serials, fractions of years and step numbers. Years and 20240131 are read as text."""
    numeric = texts.str.fullmatch(r"-?\d+([.,]\d+)?([eE][-+]?\d+)?")
    if 2 * numeric.sum() <= texts.str.contains(r"\d").sum():
        return None
    numbers = texts.where(numeric).str.replace(",", ".").astype(float).to_numpy()
    low, high, whole = np.nanmin(numbers), np.nanmax(numbers), not (numbers % 1 > 0).any()
    if whole and texts[numeric].str.fullmatch(r"(1[5-9]|2[01])\d\d(\d\d){0,5}|\d{3,4}(19|20)\d\d|\d{6}").all():
        probe = texts[numeric].iloc[:: max(1, int(numeric.sum()) // 200)]
        if probe.map(is_date).mean() > 0.9 and not 1e9 <= low < 1.9e9 and not 1e11 <= low < 1.9e11:
            return None
    if low >= 1500 and high < 2200 and not whole:
        return _from_years(numbers, name, journal)
    if (
        low >= 10_000
        and high < 80_000
        and (DATE.within(name) or PARTS["day"].equal(name) or PARTS["month"].equal(name))
    ):
        journal.note(f"Read {quoted(name)} as spreadsheet day numbers, counted from 30 December 1899.")
        return Times(np.datetime64("1899-12-30", "us") + _duration(np.round(numbers * 86_400)))
    if high >= 1e8:
        unit, scale = next(
            pair
            for pair in (("", 1), ("milli", 1e3), ("micro", 1e6), ("nano", 1e9))
            if high / pair[1] < 1e10 or pair[1] == 1e9
        )
        journal.note(f"Read {quoted(name)} as {unit}seconds since 1970, in UTC.")
        wall = np.datetime64(0, "us") + _duration(np.round(numbers / scale, 3))
        return Times(wall, np.zeros(len(wall), "timedelta64[us]"))
    return Times(numbers)


def _from_years(numbers: np.ndarray, name: str, journal: Journal) -> Times:
    """2020.042 is mid-January, but some publishers write January as 2020.01."""
    years, hundredths = np.floor(numbers), np.round(numbers % 1 * 100, 6)
    if np.isin(hundredths[~np.isnan(numbers)], np.arange(1, 13)).all():
        months = years * 12 + hundredths - 1
    else:
        months = np.floor(numbers * 12 + 0.1)
    journal.note(f"Read {quoted(name)} as years, with the month in the fraction.")
    return Times((np.datetime64(0, "M") + (months - 1970 * 12).astype("timedelta64[M]")).astype(STAMP))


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
    parts = _clock_parts(lowered)
    # Stamps can be many, but their days are few enough to read one by one.
    codes, pairs = pd.factorize(parts["day"].where(parts["hour"] != "", lowered) + "\n" + parts["rest"])
    days, rests = zip(*(pair.split("\n") for pair in pairs), strict=True)
    day_texts = [_day_text(*pair) for pair in zip(days, rests, strict=True)]
    starts, spans = _days(day_texts, name, journal, "D" if len(texts) > 4 * len(pairs) else None)
    wall = starts[codes] + _since_midnight(parts)
    offsets = _duration(np.array([_offset(rest) for rest in rests]))[codes]
    known = ~np.isnat(offsets[~np.isnat(wall)])
    if known.any() and not known.all():
        example = texts[np.isnat(offsets) & ~np.isnat(wall)].iloc[0]
        raise ReadError(f"{quoted(example)} in {quoted(name)} has no UTC offset, but other times do. Give all or none.")
    return Times(wall, offsets if known.any() else None, span=spans[codes] if len(set(spans) - {0}) > 1 else None)


def _clock_parts(texts: pd.Series) -> pd.DataFrame:
    found = pc.extract_regex(pa.array(texts, pa.string()), CLOCK)
    names = ("day", "hour", "minute", "second", "rest")
    return pd.DataFrame({name: pc.struct_field(found, name).fill_null("").to_pandas() for name in names}, dtype=str)


def _since_midnight(parts: pd.DataFrame) -> np.ndarray:
    hour, minute, second = (
        pa.array("0" + parts[name].str.replace(",", ".")).cast(pa.float64()).to_numpy()
        for name in ("hour", "minute", "second")
    )
    morning, afternoon = (parts["rest"].str.match(rf" ?{half}\.? ?m").to_numpy() for half in "ap")
    hour = np.where(morning | afternoon, hour % 12 + 12 * afternoon, hour)
    seconds = 3600 * hour + 60 * minute + second
    return _duration(np.where((seconds <= 86_400) & (minute < 60) & (second <= 60), seconds, np.nan))


def _day_text(day: str, rest: str) -> str:
    """The day can also follow the time, or only its year: 'Mon Jan 1 00:00:00 UTC 2024'."""
    if not day:
        return re.sub(r"^ ?[ap]m", "", rest) if re.match(r" ?([ap]m)?,? \w", rest) else ""
    if not re.fullmatch(AFTER_CLOCK, rest):
        return ""
    year = re.fullmatch(r"(?: [a-z]+| [-+]\d{4})?( \d{4})", rest)
    return day + year[1] if year else day


def _offset(rest: str) -> float:
    """Seconds east of UTC, from what follows a time. In '00:00-01:00' alone, nothing tells an offset from an end."""
    if given := re.match(r" ?(?:[ap]m ?)?(?:utc|gmt)?([-+])(\d\d?):?(\d\d)?(?:$|[ \[])", rest):
        return int(given[1] + "1") * (3600.0 * int(given[2]) + 60 * int(given[3] or 0))
    named = re.fullmatch(r" ?(?:[ap]m )?([a-z]+)(?: \d{4})?", rest)
    return 3600 * ZONES.get(named[1] if named else "", np.nan)


def _days(texts: list[str], name: str, journal: Journal, frequency: str | None) -> tuple[np.ndarray, np.ndarray]:
    """The start and span of each, in the order of digits that reads the most of them.

    Days that each hold many stamps are expected to follow one another: then `frequency` is daily.
    """
    readings = [_readings(text) for text in texts]
    found = {order for reading in readings for order in reading}
    orders = [order for order in ORDERS if order in found] or [ANY]
    if journal.options.day_first is not None and {"dmy", "mdy"} & found:
        wanted = "dmy" if journal.options.day_first else "mdy"
        orders = [wanted] + [order for order in orders if order in ("ym", "yw")]
    days = {order: [reading.get(order) or reading.get(ANY) for reading in readings] for order in orders}
    most = max(sum(map(bool, read)) for read in days.values())
    starts = {order: _starts(read, texts) for order, read in days.items() if sum(map(bool, read)) == most}
    order = _most_regular(starts, texts, name, frequency) if len(starts) > 1 else next(iter(starts))
    if order not in (ANY, "ym"):
        flag = "--day-first" if order in ("dmy", "mdy") else "--date-format"
        journal.note(f"Read the dates in {quoted(name)} as {ORDERS[order]} ({flag}).")
        journal.settle(day_first={"dmy": True, "mdy": False}.get(order, journal.options.day_first))
    _refuse_yearless(starts[order], texts, name)
    if any(day and not re.search(r"\d{4}", text) for day, text in zip(days[order], texts, strict=True)):
        first, last = (str(extreme(starts[order]))[:4] for extreme in (np.nanmin, np.nanmax))
        journal.note(f"Read the two-digit years as {first} to {last}.")
    return starts[order], np.array([day[1] if day else 0 for day in days[order]])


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
    if "yw" in starts and PARTS["week"].within(name):
        return "yw"
    scores = {order: regularity(stamps, frequency) for order, stamps in starts.items()}
    close = [order for order in starts if scores[order] >= 0.8 * max(scores.values())]
    if "dmy" in close and "mdy" in close and not re.match(r"\d+\.\d+\.", texts[0]):  # dots always mean day first
        differ = np.flatnonzero((starts["dmy"] != starts["mdy"]) & ~np.isnat(starts["dmy"]))
        if len(differ):
            one, other = (f"{pd.Timestamp(starts[order][differ[0]]):%d %B %Y}" for order in ("dmy", "mdy"))
            raise Ambiguous(
                f"{quoted(texts[differ[0]])} in {quoted(name)} may be {one} or {other}, and no other date tells. "
                "Pass --day-first or --no-day-first.",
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
            raise Ambiguous(
                f"Dates such as {quoted(example)} in {quoted(name)} have no year. Add it, or number the rows with "
                "--layout untimed.",
                "layout",
                ("untimed",),
            )


@lru_cache(maxsize=4096)
def _readings(text: str) -> dict[str, Day]:
    """Every valid way to read a day or a longer period, by order of digits."""
    text = re.sub(r"^(.{7,}?)(?: [-–] | to | bis |/(?=\d{4}-\d\d-)).{6,}$|\(.\)$", r"\1", text)  # a range's start
    numbers, words = re.findall(r"\d+", text), re.findall(r"[^\W\d_]+", text)
    if not 0 < len(numbers) <= 3 or re.search(r'^[-+(<]|[%$€£;|\t"]|^[^a-z]*,[^a-z]*$|,(?!\d{4}$)\d', text):
        return {}
    months = [month for word in words if (month := month_number(word))]
    others = [word for word in words if not month_number(word) and word not in FILLERS and word not in WEEKDAYS]
    if months:
        forms = {} if others else _with_month(numbers, months[-1])
    elif others:
        forms = _with_letter(numbers, PERIOD_WORDS[others[0]]) if len(others) == 1 and others[0] in PERIOD_WORDS else {}
    else:
        forms = _all_digits(numbers)
    readings = {}
    for order, form in forms.items():
        with suppress(ValueError, OverflowError):
            readings[order] = form()
    return readings


Forms = dict[str, Callable[[], Day]]


def _year(digits: str) -> int:
    if len(digits) == 2:
        return int(digits) + (2000 if int(digits) < 50 else 1900)
    if len(digits) != 4 or not 1000 <= int(digits) <= 2500:
        raise ValueError(digits)
    return int(digits)


def _day(year: str, month: str | int, day: str | int = 1, span: int = 1) -> Callable[[], Day]:
    return lambda: (date(_year(year), int(month), int(day)), span)


def _week(year: str, week: str, day: str = "") -> Callable[[], Day]:
    return lambda: (date.fromisocalendar(_year(year), int(week), int(day or 1)), 1 if day else 7)


def _with_month(numbers: list[str], month: int) -> Forms:
    match numbers:
        case [year]:
            return {ANY: _day(year, month, span=30)}
        case [year, day] if len(year) == 4:
            return {ANY: _day(year, month, day)}
        case [day, year]:
            return {ANY: _day(year, month, day)}
    return {}


def _with_letter(numbers: list[str], letter: str) -> Forms:
    if len(numbers) == 1:
        return {}
    year_first = len(numbers[0]) == 4 or (len(numbers[0]) == 2 and len(numbers[1]) == 1)
    year, part = numbers[:2] if year_first else numbers[1::-1]
    if letter == "W":
        return {ANY: _week(year, part, *numbers[2:])}
    months = {"M": 1, "Q": 3, "H": 6}[letter]
    return {} if numbers[2:] else {ANY: _day(year, (int(part) - 1) * months + 1, span=30 * months)}


def _all_digits(numbers: list[str]) -> Forms:
    first = numbers[0]
    match [len(number) for number in numbers]:
        case [4]:
            return {ANY: _day(first, 1, span=360)}
        case [6]:
            return _all_digits([first[:4], first[4:]]) | _all_digits([first[:2], first[2:4], first[4:]])
        case [7] | [8]:
            padded = first.zfill(8)
            return _all_digits([padded[:2], padded[2:4], padded[4:]]) | {"ymd": _day(first[:4], first[4:6], first[6:])}
        case [4, 3]:
            return {ANY: lambda: (date(_year(first), 1, 1) + timedelta(range(366).index(int(numbers[1]) - 1)), 1)}
        case [4, 1 | 2 | 4]:
            fiscal = str(int(first) + 1).endswith(numbers[1]) and len(numbers[1]) > 1
            forms = {"ym": _day(first, numbers[1], span=30), "yw": _week(first, numbers[1])}
            return forms | ({"fiscal": _day(first, 1, span=360)} if fiscal else {})
        case [1 | 2, 4]:
            return {"ym": _day(numbers[1], first, span=30), "yw": _week(numbers[1], first)}
        case [4, 1 | 2, 1 | 2]:
            return {ANY: _day(first, numbers[1], numbers[2])}
        case [1 | 2, 1 | 2, 2 | 4]:
            _, second, last = numbers
            forms = {"dmy": _day(last, second, first), "mdy": _day(last, first, second)}
            return forms | ({"ymd": _day(first, second, last)} if len(last) == 2 else {})
    return {}
