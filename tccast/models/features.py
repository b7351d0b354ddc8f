"""Calendar, holiday and covariate inputs that several models share."""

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


def holiday_names(history: History) -> pd.Series:
    return public_holidays(history.country, history.stamps)


def holiday_counts(history: History, shift_days: int = 0) -> np.ndarray:
    """[steps + horizon]: the public holidays in each step, so 0 or 1 for daily and finer data.

    With `shift_days=1` it marks the day after a holiday, with -1 the day before.
    """
    days = holiday_names(history).index + pd.Timedelta(days=shift_days)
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
    """Turns covariates into numbers without gaps: z-scores and one-hot columns, both learnt from training steps."""

    def __init__(self, covariates: tuple[Covariate, ...], training_steps: int) -> None:
        self.names: list[str] = []  # one for each output column
        self._moments: dict[str, tuple[float, float]] = {}
        self._codes: dict[str, np.ndarray] = {}
        for covariate in covariates:
            training = covariate.values[:, :training_steps]
            if covariate.categories:
                codes, counts = np.unique(training[~np.isnan(training)], return_counts=True)
                self._codes[covariate.name] = codes = codes[np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]]
                self.names += [f"{covariate.name}={covariate.categories[int(code)]}" for code in codes]
            else:
                mean, scale = location_and_scale(training.reshape(1, -1))
                self._moments[covariate.name] = (mean.item(), scale.item())
                self.names.append(covariate.name)

    def encode(self, covariates: tuple[Covariate, ...], steps: int) -> np.ndarray:
        """float32 [series, steps, columns]; the first axis is 1 if all series share all the covariates."""
        rows = max((len(covariate.values) for covariate in covariates), default=1)
        columns = [np.zeros((rows, steps, 0), np.float32)]
        for covariate in covariates:
            values = carry_forward(covariate.values[:, :steps])[..., None]
            if covariate.categories:
                encoded = values == self._codes[covariate.name]
            else:
                mean, scale = self._moments[covariate.name]
                encoded = np.nan_to_num((values - mean) / scale)
            columns.append(np.broadcast_to(encoded.astype(np.float32), (rows, steps, encoded.shape[-1])))
        return np.concatenate(columns, axis=-1)
