"""Logs of orders and other events, in which a step without a row is a zero and not a gap."""

import numpy as np
import pandas as pd

from tccast.core.grid import DAY
from tccast.data.reading.layout.records import Records
from tccast.data.reading.time.frequency import gaps, seconds, ticks
from tccast.data.reading.vocabulary import SOLD

WEEK_SECONDS = 7 * DAY
SHORTEST_CLOSURE = 8 * WEEK_SECONDS
MOST_SLOTS = 7 * 96


def week_slots(stamps: pd.DatetimeIndex, seen: pd.DatetimeIndex, frequency: str) -> np.ndarray:
    """Each stamp's step within the week. All share one slot unless `seen` is long enough to show a weekly pattern."""
    count = WEEK_SECONDS / seconds(frequency)
    if count % 1 or count > MOST_SLOTS or seen[-1] - seen[0] < pd.Timedelta(weeks=2):
        return np.zeros(len(stamps), int)
    return np.round((stamps - seen[0]).total_seconds().to_numpy() / seconds(frequency)).astype(int) % int(count)


def is_open(stamps: pd.DatetimeIndex, seen: pd.DatetimeIndex, frequency: str) -> np.ndarray:
    """Whether a weekday and time of day ever has a row."""
    return np.isin(week_slots(stamps, seen, frequency), week_slots(seen, seen, frequency))


def omits_zeros(records: Records, stamps: pd.DatetimeIndex, codes: np.ndarray, frequency: str | None) -> bool:
    """Whether these are sales or small counts that are never zero, but often lack a row at scattered times.

    An outage or a closure is one long stretch, and counts once. Only the first half of the time is looked at, so
    that the rows that are scored do not decide.
    """
    if frequency is None and not (stamps.is_normalized and gaps(stamps).std() > 0.5 * gaps(stamps).mean()):
        return False
    column = next(iter(records.targets.values()))
    early = (stamps <= stamps[0] + (stamps[-1] - stamps[0]) / 2)[codes] & ~np.isnan(column)
    values, key = column[early], records.key[early]
    if not len(values) or (values == 0).mean() > 0.01:
        return False
    are_counts = values.min() == 1 and (values == 1).mean() > 0.2 and not (values % 1).any()
    if not (all(map(SOLD.within, records.targets)) or (are_counts and len(records.targets) == 1)):
        return False
    grid = ticks(stamps[0], stamps[-1], frequency or "D")
    grid = grid[is_open(grid, stamps, frequency or "D")]
    width = len(grid) + 1
    owner, step = np.divmod(np.sort(key.astype(np.int64) * width + grid.searchsorted(stamps)[codes[early]]), width)
    rows = np.bincount(key)
    stretches = np.bincount(owner[1:][(np.diff(step) > 1) & (np.diff(owner) == 0)], minlength=len(rows))
    # Sales that swing widely do fall to zero now and then. Steady ones more likely lack a record.
    swings = rows * np.bincount(key, values**2) > 1.25 * np.bincount(key, values) ** 2
    is_sparse = stretches > np.where(swings, 0.05, 0.25) * rows + 2
    return bool(is_sparse[rows > 0].mean() >= 0.1)


def ordinary_silence(silences: np.ndarray, period: int) -> float:
    """How many days of a period of `period` days can lack a row at its edge, given the runs of such days elsewhere."""
    return max(np.quantile(silences, 0.95), min(silences.max(), period / 20)) if len(silences) else 0


def closures(rows: np.ndarray, step_seconds: float) -> np.ndarray:
    """[keys, steps], from the count of rows in each: the long silences that cannot be chance.

    The whole log can close, and so can a series that had a row on most steps. A slow seller does not.
    """
    days = np.minimum(rows, max(1, step_seconds // DAY))  # the lines of one day are not independent
    total = np.minimum(days.sum(axis=0, keepdims=True), max(1, step_seconds // DAY))
    least, trading = SHORTEST_CLOSURE / step_seconds, np.cumsum(total[0] > 0)
    return _silences(total, least, trading) | _silences(days, least, trading)


def _silences(days: np.ndarray, least: float, trading: np.ndarray) -> np.ndarray:
    key, step = np.nonzero(days)
    first = np.searchsorted(key, key)
    is_last = np.append(np.diff(key) > 0, True)
    length = np.where(is_last, days.shape[1], np.roll(step, -1)) - step - 1
    running = np.cumsum(days[key, step])
    so_far = running - running[first] + days[key, step][first]
    expected = so_far * length / (step - step[first] + 1 + length)
    is_steady = np.arange(len(key)) - first >= 2 / 3 * (trading[step] - trading[step[first]])
    closed = np.zeros(days.shape, bool)
    for run in np.flatnonzero((length >= least) & (expected >= 10) & is_steady):
        closed[key[run], step[run] + 1 : step[run] + 1 + length[run]] = True
    return closed
