"""The regular time axis that all series of a data set share."""

from datetime import datetime
from functools import cached_property

import pandas as pd
from pydantic import BaseModel

DAY = 86_400.0
YEAR = 365.25 * DAY


class Grid(BaseModel, frozen=True):
    """Dates a pandas frequency apart or, without a frequency, whole numbers."""

    start: str | int = 0  # ISO 8601; with a time zone it carries its UTC offset
    frequency: str | None = None
    timezone: str | None = None

    def stamps(self, count: int) -> pd.Index:
        """The first `count` stamps, in local time."""
        if self.frequency is None:
            return pd.RangeIndex(int(self.start), int(self.start) + count)
        start = pd.Timestamp(self.start)
        if self.timezone:
            start = start.tz_convert(self.timezone)
        return pd.date_range(start, periods=count, freq=self.frequency, unit="us")

    def local_stamps(self, count: int) -> pd.Index:
        """The stamps as a wall clock shows them, without a time zone."""
        stamps = self.stamps(count)
        return stamps.tz_localize(None) if self.timezone else stamps

    @cached_property
    def seconds(self) -> float | None:
        """The usual length of a step; None for whole numbers."""
        if self.frequency is None:
            return None
        return float(self.stamps(6).to_series().diff().median().total_seconds())

    @cached_property
    def seasons(self) -> tuple[int, ...]:
        """The calendar's cycles in steps, shortest first: the day, the week and the year, as far as steps fit them."""
        if self.seconds is None:
            return ()
        if self.frequency in _UNEVEN_SEASONS:
            return _UNEVEN_SEASONS[self.frequency]
        if self.seconds < 60:
            cycles: tuple[float, ...] = (60, 3600, DAY, 7 * DAY)
        elif self.seconds <= 28 * DAY:
            # 52 weeks rather than 365 days, so that a year ago is the same weekday.
            cycles = (DAY, 7 * DAY, 364 * DAY)
        else:
            cycles = (YEAR,)
        return tuple(steps for cycle in cycles if (steps := round(cycle / self.seconds)) > 1)

    def written(self, stamp: object) -> str:
        """A stamp as precisely as the steps call for."""
        if not isinstance(stamp, datetime):
            return f"step {stamp}"
        if (self.seconds or 0) >= DAY:
            return f"{stamp:%Y-%m-%d}"
        return f"{stamp:%Y-%m-%d %H:%M}" if (self.seconds or 0) >= 60 else f"{stamp:%Y-%m-%d %X}"

    @property
    def unit(self) -> str:
        """What steps are called, in the plural."""
        return _NAMES.get(self._alias, ("", "steps"))[1]

    @property
    def label(self) -> str:
        """The frequency in words."""
        if self.frequency is None:
            return "numbered steps"
        return _NAMES.get(self._alias, (f"every {self.frequency}", ""))[0]

    @property
    def _alias(self) -> str:
        alias = (self.frequency or "").split("-")[0]
        return alias[0] if alias in ("MS", "ME", "QS", "QE", "YS", "YE") else alias


_UNEVEN_SEASONS = {"B": (5, 261), "SMS": (24,)}
_NAMES = {
    "s": ("every second", "seconds"),
    "min": ("every minute", "minutes"),
    "h": ("hourly", "hours"),
    "D": ("daily", "days"),
    "B": ("business-daily", "business days"),
    "W": ("weekly", "weeks"),
    "M": ("monthly", "months"),
    "Q": ("quarterly", "quarters"),
    "Y": ("yearly", "years"),
}
