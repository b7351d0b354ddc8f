"""When each series is closed: the weekdays, hours and holidays on which it never has anything to report."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tccast.core.grid import DAY
from tccast.core.holidays import public_holidays
from tccast.core.series import spans
from tccast.data.kinds import accumulates

REMEMBERED_CYCLES = 52
RECENT_CYCLES = 8  # new opening hours are believed after this many weeks
EXCEPTIONAL = 0.25  # a few open Sundays before Christmas do not open the others
SHORTEST_CLOSURE = 0.1  # of the week; a briefer pause is more likely a sensor being calibrated
# How seldom chance alone may leave a time empty so often. The more times there are to try, the more proof it takes.
HOUR_CHANCE, DATE_CHANCE, HOLIDAY_CHANCE = 0.001, 0.002, 0.05


@dataclass(frozen=True, eq=False)
class Closures:
    values: np.ndarray  # [series, steps]
    kinds: np.ndarray  # [series]
    stamps: pd.Index  # on the wall clock, as far as the last horizon
    seconds: float | None  # in one step
    country: str | None

    def ahead(self, origin: int, horizon: int) -> np.ndarray:
        """[series, horizon]: the steps that the values before `origin` show to be closed."""
        closed = np.zeros((len(self.values), horizon), bool)
        if self.seconds is None or self.seconds > DAY or not len(rows := self._sometimes_idle):
            return closed
        closed[rows] = self._closed_hours(origin, horizon) | self._closed_days(origin, horizon)
        found = np.flatnonzero(closed.any(axis=1))
        closed[found] &= accumulates(self.values[found, :origin], self.kinds[found])[:, None]
        return closed

    @cached_property
    def _sometimes_idle(self) -> np.ndarray:
        return np.flatnonzero(~self._busy.all(axis=1))

    @cached_property
    def _busy(self) -> np.ndarray:
        return (self.values != 0) & ~np.isnan(self.values)

    def _closed_hours(self, origin: int, horizon: int) -> np.ndarray:
        """From the times of the week; or of the day, while there are too few weeks."""
        elapsed = self._elapsed[: origin + horizon]
        length = DAY if elapsed[origin] - elapsed[0] < 21 * DAY and (self.seconds or 0) < DAY else 7 * DAY
        start = int(np.searchsorted(elapsed, elapsed[origin] - REMEMBERED_CYCLES * length))
        cycle = ((elapsed[origin] - elapsed[start:origin] - 1e-6) // length).astype(int)  # 0 is the latest
        slot, slots = pd.factorize(elapsed[start:] % length)
        past = self.values[self._sometimes_idle, start:origin]

        def by_cycle(flags: np.ndarray) -> np.ndarray:
            table = np.zeros((len(past), cycle.max() + 1, len(slots)), bool)
            table[:, cycle, slot[: len(cycle)]] = flags
            return table

        first, end = spans(past)
        steps = np.arange(past.shape[1])
        present, busy = by_cycle(~np.isnan(past)), by_cycle(self._busy[self._sometimes_idle, start:origin])
        # A week without any business says nothing about opening hours.
        occasions = by_cycle((first[:, None] <= steps) & (steps < end[:, None])) & busy.any(axis=2, keepdims=True)
        closed = _closed_slots(occasions, present, busy)
        brief = (closed.mean(axis=1) < SHORTEST_CLOSURE) & (self.kinds[self._sometimes_idle] != "amount")
        return (closed & ~brief[:, None])[:, slot[len(cycle) :]]

    def _closed_days(self, origin: int, horizon: int) -> np.ndarray:
        """From the same date in earlier years, the same public holiday, and all public holidays together."""
        today, days = self._day[origin], self._day[origin : origin + horizon]
        expected, idle = (flags[:, :today] for flags in self._days)
        idle_share = idle.sum(axis=1) / np.maximum(expected.sum(axis=1), 1)
        closed = np.zeros((len(expected), horizon), bool)
        for names, fewest, chance in self._occasions:
            for name in set(names[days]) - {""}:
                earlier = np.flatnonzero(names[:today] == name)
                count = expected[:, earlier].sum(axis=1)
                always = (idle[:, earlier].sum(axis=1) == count) & (count >= fewest) & (idle_share**count < chance)
                closed[:, names[days] == name] |= always[:, None]
        return closed

    @cached_property
    def _elapsed(self) -> np.ndarray:
        return (self.stamps - self.stamps[0].normalize()).total_seconds().to_numpy()

    @cached_property
    def _day(self) -> np.ndarray:
        return (self._elapsed // DAY).astype(int)

    @cached_property
    def _days(self) -> tuple[np.ndarray, np.ndarray]:
        """[series, days]: where that weekday had business in the fortnight before, and where it then had none."""
        days, starts = np.unique(self._day[: self.values.shape[1]], return_index=True)
        busy = np.zeros((len(self._sometimes_idle), 14 + self._day[-1] + 1), bool)
        busy[:, 14 + days] = np.logical_or.reduceat(self._busy[self._sometimes_idle], starts, axis=1)
        expected = busy[:, :-14] | busy[:, 7:-7]
        return expected, expected & ~busy[:, 14:]

    @cached_property
    def _occasions(self) -> list[tuple[np.ndarray, int, float]]:
        """Ways to name each day, each with the fewest closures and the chance that it takes."""
        dates = pd.date_range(self.stamps[0].normalize(), periods=self._day[-1] + 1)
        holidays = public_holidays(self.country, dates).reindex(dates, fill_value="").to_numpy(str)
        return [
            ((100 * dates.month + dates.day).to_numpy().astype(str), 2, DATE_CHANCE),
            (holidays, 1, HOLIDAY_CHANCE),
            (np.where(holidays == "", "", "any"), 2, DATE_CHANCE),
        ]


def _closed_slots(occasions: np.ndarray, present: np.ndarray, busy: np.ndarray) -> np.ndarray:
    """[series, slots] from [series, cycles, slots], the latest cycle first."""
    count, rows, business = (flags.sum(axis=1, dtype=np.int8) for flags in (occasions, occasions & present, busy))
    recent = occasions & (occasions.cumsum(axis=1, dtype=np.int8) <= RECENT_CYCLES)
    recent_rows = (recent & present).sum(axis=1, dtype=np.int8)
    exceptional = (rows < EXCEPTIONAL * count) & (recent_rows <= RECENT_CYCLES / 2)
    usual = (business > 0) & ~exceptional
    # One idle step is added to the count, as a short record without any proves little.
    idle_share = 1 - (business * usual).sum(axis=1, keepdims=True) / ((count * usual).sum(axis=1, keepdims=True) + 1)
    evidence = np.where(usual, np.minimum(count, RECENT_CYCLES), count - business)
    beyond_chance = (count >= 2) & (idle_share < 0.5) & (idle_share**evidence < HOUR_CHANCE)
    return (~usual | (recent_rows == 0)) & beyond_chance
