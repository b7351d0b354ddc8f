"""Which regular grid a set of stamps lies on."""

import re
from functools import lru_cache

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from tccast.core.grid import DAY, Grid
from tccast.data.reading.journal import ReadError, quoted
from tccast.data.reading.limits import check_limit

MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
WEEKDAYS = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")
ROUND_SECONDS = np.array([1, 2, 5, 10, 15, 20, 30, 60, 120, 180, 300, 600, 900, 1200, 1800, 3600, 7200, 10800, 21600])
ALIASES = {"m": "MS", "q": "QS", "y": "YS", "a": "YS", "t": "min", "h": "h", "s": "s", "d": "D", "w": "W", "b": "B"}
ALIASES |= {"hourly": "h", "daily": "D", "weekly": "W", "monthly": "MS", "quarterly": "QS", "yearly": "YS"}
ALIASES |= {"hour": "h", "day": "D", "week": "W", "month": "MS", "quarter": "QS", "year": "YS"}


def parse_frequency(text: str, option: str) -> str:
    """As pandas spells it today. A bare W stays bare, as its weekday depends on the use."""
    alias = re.sub(r"(?<![a-zA-Z-])[a-zA-Z]+$", lambda word: ALIASES.get(word[0].lower(), word[0]), text.strip())
    if not re.fullmatch(r"([1-9]\d{0,4})?(ms|s|min|h|D|B|SMS|W(-\w+)?|M[SE]|[QY][SE](-\w+)?)", alias):
        raise ReadError(f"`{option}` cannot be {quoted(text)}. Give a step such as 15min, h, D, B, W, M, Q or Y.")
    try:
        return alias if alias.endswith(("W", "SMS")) else str(to_offset(alias).freqstr)
    except ValueError as error:
        raise ReadError(f"`{option}` cannot be {quoted(text)}. Anchors are spelled as in W-SUN or QS-FEB.") from error


@lru_cache
def seconds(frequency: str) -> float:
    return Grid(start="2001-01-01", frequency=frequency).seconds or 0.0


def gaps(stamps: pd.DatetimeIndex) -> np.ndarray:
    """Seconds between neighbours."""
    return np.diff(stamps.to_numpy()) / np.timedelta64(1, "s")


def distinct(stamps: np.ndarray) -> pd.DatetimeIndex:
    if (stamps[1:] > stamps[:-1]).all():
        return pd.DatetimeIndex(stamps).dropna()
    return pd.DatetimeIndex(pd.unique(stamps)).dropna().sort_values()


def regularity(stamps: np.ndarray, frequency: str | None) -> float:
    """The share of their grid that these days fill."""
    days = distinct(stamps)
    if len(days) < 2:
        return 0.0
    frequency = frequency or infer(days) or "D"
    step = 1.4 * DAY if frequency == "B" else seconds(frequency)
    return min(1.0, len(days) / (gaps(days).sum() / step + 1))


def infer(stamps: pd.DatetimeIndex) -> str | None:
    """From two or more distinct, sorted stamps. None if they are irregular."""
    days = stamps.normalize()
    if np.median(gaps(stamps)) >= 0.9 * DAY and days.is_unique:
        return _monthly(_fiscal_ends(days)) or _daily(days)
    return _within_days(stamps)


def _fiscal_ends(days: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Periods of whole weeks (4-4-5, or years of 52 and 53) end on a weekday near the month end that they stand for."""
    apart, late = gaps(days) // DAY, days.day > 20
    if len(days) > 3 and not (apart % 7).any() and 28 <= apart.min() < apart.max() and late.any():
        return days - pd.Timedelta(days=8) + pd.offsets.MonthEnd(0) if (late | (days.day <= 8)).all() else days
    return days


def _monthly(days: pd.DatetimeIndex) -> str | None:
    months, apart = np.diff(days.year * 12 + days.month), (gaps(days) // DAY).astype(int)
    same_day = np.bincount(days.day).max() > 0.9 * len(days)
    at_ends = days.is_month_end.mean() > 0.9 or (days.day.min() >= 25 and not same_day)
    weeks_apart = np.gcd.reduce(apart) % 7 == 0 and not (same_day or at_ends)
    if (months == 0).mean() > 0.1 or np.median(apart) < 28 or (weeks_apart and np.ptp(apart) != 7):
        return None
    step, edge, month = int(np.gcd.reduce(months)), "E" if at_ends else "S", MONTHS[days[0].month - 1]
    alias = f"{step // 12}Y{edge}-{month}" if step % 12 == 0 else f"Q{edge}-{month}" if step == 3 else f"{step}M{edge}"
    return str(to_offset(alias).freqstr)


def _daily(days: pd.DatetimeIndex) -> str | None:
    apart = (gaps(days) // DAY).astype(int)
    step, usual, weekdays = int(np.gcd.reduce(apart)), np.median(apart), np.bincount(days.day_of_week, minlength=7)
    if step % 7 == 0 or (usual == 7 and weekdays.max() >= 0.7 * len(days)):  # holidays move a weekly figure by a day
        return str(to_offset(f"{max(step // 7, 1)}W-{WEEKDAYS[weekdays.argmax()]}").freqstr)
    if set(days.day) == {1, 15}:
        return "SMS"
    if step > 1 and len(days) > 3:
        return f"{step}D"
    if usual > 3:
        return None
    weekends = np.busday_count(days[0].date(), days[-1].date(), weekmask="Sat Sun")
    return "B" if weekends and not weekdays[5:].any() and weekdays[:5].all() else "D"


def _within_days(stamps: pd.DatetimeIndex) -> str | None:
    apart = np.round(gaps(stamps) * 1e6).astype(np.int64)
    step = int(np.gcd.reduce(apart))
    if (apart == step).mean() >= 0.3:
        return _alias(step)
    # A logger's stamps drift a little around a round step.
    step = int(ROUND_SECONDS[np.abs(np.log(ROUND_SECONDS * 1e6 / np.median(apart))).argmin()]) * 10**6
    steady = (np.abs(apart - step) <= 0.2 * step).mean() >= 0.7
    return _alias(step) if steady and stamps.round(_alias(step)).is_unique else None


def _alias(microseconds: int) -> str:
    return str(to_offset(pd.Timedelta(microseconds=microseconds)).freqstr)


def ticks(first: pd.Timestamp, last: pd.Timestamp, frequency: str) -> pd.DatetimeIndex:
    remedy = f"It runs from {first} to {last} in steps of {frequency}. Correct a stray date, or use `resample`."
    check_limit("steps", (last - first).total_seconds() / seconds(frequency), remedy)
    return pd.date_range(first, last, freq=frequency, unit="us")


def snapped(stamps: pd.DatetimeIndex, frequency: str) -> pd.DatetimeIndex:
    """Each stamp moved to the step that it stands for."""
    days, alias = stamps.normalize(), frequency.lstrip("0123456789")
    if alias[:2] in ("ME", "QE", "YE"):
        return _fiscal_ends(days) + pd.offsets.MonthEnd(0)
    if alias[0] in "MQY":
        return days - pd.to_timedelta(days.day - 1, "D")
    if alias[0] == "W":
        return days + pd.to_timedelta((WEEKDAYS.index(alias[2:]) - days.day_of_week + 3) % 7 - 3, "D")
    return days if alias in ("D", "B", "SMS") else stamps.round(frequency)


def period_starts(stamps: pd.DatetimeIndex, frequency: str) -> pd.DatetimeIndex:
    """The starts of the periods that cover the stamps, and of one more."""
    offset = to_offset(frequency)
    first = stamps[0].floor(frequency) if seconds(frequency) < DAY else offset.rollback(stamps[0].normalize())
    starts = ticks(first, stamps[-1], frequency)
    return starts.append(pd.DatetimeIndex([starts[-1] + offset]).as_unit("us"))
