"""Conformal quantiles for models that have none of their own."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tccast.core.forecast import Forecast
from tccast.core.model import Aim
from tccast.core.series import means
from tccast.core.task import Task
from tccast.evaluation.metrics import naive_scales
from tccast.evaluation.protocols import spread

PRIOR_ERRORS = 10  # a series' own error size counts as much as the panel's once it has this many errors
CALIBRATION_POINTS = 50_000
CALIBRATION_ORIGINS = 64
SKEWED = 0.3  # errors lean if their mean and median lie this share of their typical size apart
FEWEST_TO_LEAN = 100


def calibration_origins(task: Task, start: int, end: int) -> np.ndarray:
    """Origins inside the validation block from `start` to `end`."""
    # Whole horizons where the block has room, and otherwise as much of each as falls inside it.
    last = max(end - task.horizon, (start + end - 1) // 2)
    most = int(np.clip(CALIBRATION_POINTS // (len(task.targets) * task.horizon), 3, CALIBRATION_ORIGINS))
    candidates = np.arange(start, last + 1)
    # Errors from a Sunday differ from those from a Tuesday, so keep to the scored origins' point of the season.
    alike = candidates[(end - candidates) % np.gcd(task.step, task.season) == 0]
    return spread(alike if len(alike) >= 3 else candidates, most)


def variability(past: np.ndarray, season: int) -> np.ndarray:
    """[series]: the seasonal-naive MAE. A series too new to have one is taken to vary like the others, for its size."""
    scales = naive_scales(past, season, np.array([past.shape[1]]))[0, 0]
    new, sizes = np.isnan(scales), means(np.abs(past))
    if new.any() and (others := ~new & (sizes > 0)).any():
        scales[new] = sizes[new] * np.median(scales[others] / sizes[others])
    return scales


@dataclass(frozen=True)
class Conformal:
    """Offsets [targets, horizon, levels] to add to a point forecast."""

    offsets: np.ndarray

    @classmethod
    def calibrate(cls, errors: np.ndarray, scales: np.ndarray, levels: tuple[float, ...], aim: Aim) -> Self | None:
        """Learn from out-of-sample errors [origins, targets, horizon], NaN where unobserved.

        A validation block holds too few independent errors for each series and step to have its own quantiles. So
        errors are divided by a size for the series and a growth over the horizon, and then pooled. `scales` [targets]
        is the series' own variability, which stands in where it has few errors.
        """
        if np.isnan(errors).all():
            return None
        sizes = _series_sizes(np.abs(errors), scales)[:, None]
        relative = errors / np.where(sizes > 0, sizes, np.nan)
        if np.isnan(relative).all():
            return cls(np.zeros((*errors.shape[1:], len(levels))))
        growth = _growth(np.abs(relative))
        pooled = (relative / growth).ravel()
        return cls((sizes * growth)[..., None] * _quantiles(pooled[~np.isnan(pooled)], np.asarray(levels), aim))

    def widen(self, forecast: Forecast) -> Forecast:
        return Forecast(forecast.point, forecast.point[..., None] + self.offsets)


def _quantiles(errors: np.ndarray, levels: np.ndarray, aim: Aim) -> np.ndarray:
    """About the point forecast. A bias during one validation block seldom lasts into the next, so none is kept."""
    mean, median = errors.mean(), np.median(errors)
    if len(errors) >= FEWEST_TO_LEAN and abs(mean - median) > SKEWED * np.abs(errors - median).mean():
        return np.quantile(errors, levels, method="weibull") - (mean if aim == "mean" else median)
    shares = levels * 2 - 1
    return np.sign(shares) * np.quantile(np.abs(errors), np.abs(shares), method="weibull")


def _series_sizes(absolute: np.ndarray, scales: np.ndarray) -> np.ndarray:
    totals, counts = np.nansum(absolute, axis=(0, 2)), (~np.isnan(absolute)).sum(axis=(0, 2))
    comparable = (counts > 0) & (scales > 0)
    if not comparable.any():
        return totals / np.maximum(counts, 1)
    usual = np.median(totals[comparable] / counts[comparable] / scales[comparable])
    return (totals + PRIOR_ERRORS * usual * np.nan_to_num(scales)) / (counts + PRIOR_ERRORS)


def _growth(absolute: np.ndarray) -> np.ndarray:
    """[horizon]: a power law through the mean error at each step, between flat and linear."""
    totals, counts = np.nansum(absolute, axis=(0, 1)), (~np.isnan(absolute)).sum(axis=(0, 1))
    steps, seen = np.arange(1.0, len(totals) + 1), totals > 0
    if seen.sum() < 2:
        return np.ones(len(steps))
    power = np.polyfit(np.log(steps[seen]), np.log(totals[seen] / counts[seen]), 1, w=np.sqrt(counts[seen]))[0]
    return steps ** np.clip(power, 0, 1)
