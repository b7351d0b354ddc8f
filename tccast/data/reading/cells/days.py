"""The ways in which one text can name a day or a longer period."""

import re
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache

from tccast.data.reading.vocabulary import WEEKDAY_WORDS, folded, month_number

PERIOD_WORDS = {"q": "Q", "qtr": "Q", "quarter": "Q", "quartal": "Q", "t": "Q", "trimestre": "Q", "k": "Q", "kw": "W"}
PERIOD_WORDS |= {"w": "W", "wk": "W", "week": "W", "m": "M", "mm": "M", "h": "H", "s": "H", "jj": "Y"}
FILLERS = {"st", "nd", "rd", "th", "of", "de", "er", "fy", "年", "月", "日", "년", "월", "일", "г"}
FOOTNOTE = r" ?(?:\(\w{1,4}\)|\[\w{1,4}\]|\*+)$| \d\)$|(?<=\d{4}) ?[eprEPR]$"
CLOCK = (
    r"^(?:(?P<day>.*?)[\st,_:]+)??(?P<hour>\d{1,2})[:h](?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?(?P<rest>.*)$"
)
# What may follow a time: am or pm, a zone or an offset, a year, and the end of a range.
AFTER_CLOCK = r"( ?[ap]\.? ?m\.?)? ?[a-z]{0,4}( ?[-+]\d\d?(:?\d\d)?)?( \d{4})?"
AFTER_CLOCK += r"( ?\(\w+\))?( (-|to) [^,;\t]+)?( ?[(\[][^,;]*[)\]])?"
REWRITES = {
    r"^((?:19|20)\d{6})[t _:]?(\d\d)(\d\d)(\d\d)(z?)$": r"\1 \2:\3:\4\5",
    r"^((?:19|20)\d{6})[t _:]?(\d\d):?(\d\d)(z?)$": r"\1 \2:\3\4",
    r"^((?:19|20)\d{6})[t _:]?(\d\d)$": r"\1 \2:00",
    r"^(\d+[-/.]\w+[-/.]\d+)[ t](\d\d?)( ?[ap]m|z)?$": r"\1 \2:00\3",
    r"^(.*\d\d )(\d\d?)\.(\d\d)\.(\d\d)$": r"\1\2:\3:\4",
    r"^(.*\d\d )(\d\d?)\.(\d\d)$": r"\1\2:\3",
}
ANY = "any"
WEEK = 7
# Where a period starts, and roughly how many days it lasts. Only a whole column tells where its weeks start, so a
# week is given as the day that lies its number of days after 1 January.
Day = tuple[date, int]
Forms = dict[str, Day | None]  # by order of digits


def is_date(text: str) -> bool:
    """Whether a cell holds a date, with or without a time of day."""
    if len(text) > 80 or not re.search(r"\d", text):
        return False
    text = folded(text)
    for pattern, replacement in REWRITES.items():
        text = re.sub(pattern, replacement, text)
    clock = re.match(CLOCK, text)
    return bool(day_readings(day_text(clock["day"] or "", clock["rest"]) if clock else text))


def period_label(name: str) -> str | None:
    """The period that a column is named after, as in 2020-Q1, X1960 or '1960 [YR1960]'."""
    label = re.sub(r"^(?:[XYF]|YR)_?(?=\d{4})|\s*\[.*\]$|" + FOOTNOTE, "", name)
    if label.isdigit():
        return label if re.fullmatch(r"(1[89]|2[01])\d\d((0[1-9]|1[0-2])([0-3]\d)?)?", label) else None
    return label if not re.fullmatch(r"[\d]+[.,]\d+", label) and is_date(label) else None


def day_text(day: str, rest: str) -> str:
    """The day can also follow the time, or only its year: 'Mon Jan 1 00:00:00 UTC 2024'."""
    if not day:
        return re.sub(r"^ ?[ap]m", "", rest) if re.match(r" ?([ap]m)?,? \w", rest) else ""
    if not re.fullmatch(AFTER_CLOCK, rest):
        return ""
    year = re.fullmatch(r"(?: [a-z]+| [-+]\d{4})?( \d{4})", rest)
    return day + year[1] if year else day


@lru_cache(maxsize=4096)
def day_readings(text: str) -> dict[str, Day]:
    """Every valid way to read a day or a longer period, by order of digits."""
    text = re.sub(r"^(.{7,}?)(?: [-–] | to | bis |/(?=\d{4}-\d\d-)).{6,}$", r"\1", text)  # a range's start
    text = re.sub(r"^(\d{4})m(\d\d)d", r"\1-\2-", re.sub(FOOTNOTE, "", text))
    numbers, words = re.findall(r"\d+", text), re.findall(r"[^\W\d_]+", text)
    if not 0 < len(numbers) <= 3 or re.search(r'^[-+(<]|[%$€£#=;|\t"]|^[^a-z]*,[^a-z]*$|,(?!\d{4}$)\d', text):
        return {}
    months = [month for word in words if (month := month_number(word))]
    others = [word for word in words if not month_number(word) and word not in FILLERS and word not in WEEKDAY_WORDS]
    if months:
        forms = {} if others else _with_month(numbers, months[-1])
    elif others:
        forms = _with_letter(numbers, PERIOD_WORDS[others[0]]) if len(others) == 1 and others[0] in PERIOD_WORDS else {}
    else:
        forms = _all_digits(numbers)
    return {order: day for order, day in forms.items() if day}


def _year(digits: str) -> int:
    """0, which no date can have, unless the digits can be a year."""
    if len(digits) == 2:
        return int(digits) + (2000 if int(digits) < 50 else 1900)
    return int(digits) if len(digits) == 4 and 1000 <= int(digits) <= 2500 else 0


def _day(year: str, month: str | int, day: str | int = 1, span: int = 1, later: int = 0) -> Day | None:
    try:
        return date(_year(year), int(month), int(day)) + timedelta(later), span
    except (ValueError, OverflowError):
        return None


def _week(year: str, week: str, day: str = "") -> Day | None:
    if not day:
        return _day(year, 1, span=WEEK, later=int(week)) if int(week) <= 54 else None
    with suppress(ValueError, OverflowError):
        return date.fromisocalendar(_year(year), int(week), int(day)), 1
    return None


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
    if letter == "Y":
        return {ANY: _day(year, 1, span=360)}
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
        case [4, 3] if 1 <= int(numbers[1]) <= 366:
            return {ANY: _day(first, 1, later=int(numbers[1]) - 1)}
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
