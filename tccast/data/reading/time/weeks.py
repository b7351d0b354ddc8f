"""Week numbers, which calendars and programs count in different ways."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tccast.data.reading.journal import Journal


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
            exists = (start + 6 >= _new_year(years)) & (start < _new_year(years + 1))
            start = np.maximum(start, _new_year(years))
        else:
            exists = (weeks > 0) & (start < self._week_one(years + 1))
        return np.where(exists, start, np.datetime64("NaT"))

    def _week_one(self, years: np.ndarray) -> np.ndarray:
        return np.busday_offset(_new_year(years) + self.january - 1, 0, "backward", self.weekday)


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


def _new_year(years: np.ndarray) -> np.ndarray:
    return (years.astype(int) - 1970).astype("datetime64[Y]").astype("datetime64[D]")
