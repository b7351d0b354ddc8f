"""Calendar, holiday and covariate inputs that several models share."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from tccast.core.dataset import Covariate
from tccast.core.grid import DAY, YEAR
from tccast.core.history import History, carry_forward
from tccast.core.holidays import public_holidays
from tccast.core.series import location_and_scale

MOST_CATEGORIES = 32  # one-hot columns for one covariate; rarer categories share the all-zero row


def calendar(history: History) -> dict[str, tuple[np.ndarray, int]]:
    """Where each step of the past and the horizon lies in the cycles that the frequency can show.

    Maps a name to (positions from 0, the cycle's length). Numbered steps have only the task's season.
    """
    stamps, seconds = history.stamps, history.grid.seconds
    fields = {}
    if seconds is not None:
        cycles = {
            "second": (60, lambda: stamps.second, 60),
            "minute": (3600, lambda: stamps.minute, 60),
            "hour": (DAY, lambda: stamps.hour, 24),
            "weekday": (7 * DAY, lambda: stamps.day_of_week, 7),
            "day": (7 * DAY, lambda: stamps.day - 1, 31),
            "day_of_year": (28 * DAY, lambda: stamps.day_of_year - 1, 366),
            "month": (0.9 * YEAR, lambda: stamps.month - 1, 12),
        }
        fields = {name: (np.asarray(get()), size) for name, (under, get, size) in cycles.items() if seconds < under}
    if history.season > 1 and history.season not in history.grid.seasons:
        fields["season"] = (np.arange(len(stamps)) % history.season, history.season)
    return fields


def holiday_counts(history: History, shift_days: int = 0) -> np.ndarray:
    """[steps + horizon]: the public holidays in each step, so 0 or 1 for daily and finer data.

    With `shift_days=1` it marks the day after a holiday, with -1 the day before.
    """
    days = public_holidays(history.country, history.stamps).index + pd.Timedelta(days=shift_days)
    if days.empty:
        return np.zeros(len(history.stamps))
    stamps, offset = history.stamps.normalize(), to_offset(history.grid.frequency)
    if (history.grid.seconds or 0) <= DAY:
        first, after = stamps, stamps + pd.Timedelta(days=1)
    elif isinstance(offset, pd.offsets.MonthEnd | pd.offsets.QuarterEnd | pd.offsets.YearEnd):
        first, after = stamps - offset + pd.Timedelta(days=1), stamps + pd.Timedelta(days=1)
    else:
        first, after = stamps, stamps + offset
    return (days.searchsorted(after) - days.searchsorted(first)).astype(float)


class CovariateEncoder:
    """Turns a covariate into numbers without gaps: a z-score or one-hot columns, learnt from the training steps."""

    def __init__(self, covariate: Covariate, training_steps: int) -> None:
        training = covariate.values[:, :training_steps]
        if covariate.categories:
            codes, counts = np.unique(training[~np.isnan(training)], return_counts=True)
            self.codes = codes[np.argsort(-counts, kind="stable")]  # the commonest first
            self.names = [f"{covariate.name}={covariate.categories[int(c)]}" for c in self.codes[:MOST_CATEGORIES]]
        else:
            self.mean, self.scale = location_and_scale(training.reshape(1, -1))
            self.names = [covariate.name]

    def encode(self, covariate: Covariate, steps: int) -> np.ndarray:
        """float32 [series or 1, steps, names]."""
        values = carry_forward(covariate.values[:, :steps])[..., None]
        if covariate.categories:
            return (values == self.codes[:MOST_CATEGORIES]).astype(np.float32)
        return np.nan_to_num((values - self.mean) / self.scale).astype(np.float32)


class KnownInputs:
    """The known covariates and, where there is a country, its holidays, as the columns of a regression."""

    def __init__(self, training: History) -> None:
        self.encoders = {covariate.name: CovariateEncoder(covariate, training.steps) for covariate in training.known}
        self.country = training.country
        self.owners = [name for name, encoder in self.encoders.items() for _ in encoder.names]  # of each column
        if self.country:
            self.owners.append("holidays")

    def columns(self, history: History, rows: np.ndarray, holidays: np.ndarray) -> Iterator[np.ndarray]:
        """Each [rows or 1, steps + horizon]. The caller keeps the `holiday_counts`, which are slow to find."""
        for covariate in history.known:
            if encoder := self.encoders.get(covariate.name):
                yield from np.moveaxis(encoder.encode(covariate.select(rows), len(holidays)), -1, 0)
        if self.country:
            yield holidays[None]
