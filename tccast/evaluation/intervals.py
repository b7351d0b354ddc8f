"""Conformal quantiles for models that have none of their own."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tccast.core.forecast import Forecast

PRIOR_ERRORS = 10  # a series' own error size counts as much as the panel's once it has this many errors


@dataclass(frozen=True)
class Conformal:
    """Offsets [targets, horizon, levels] to add to a point forecast."""

    offsets: np.ndarray

    @classmethod
    def calibrate(cls, errors: np.ndarray, scales: np.ndarray, levels: tuple[float, ...]) -> Self | None:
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
        pooled = pooled[~np.isnan(pooled)]
        # Widths come from absolute errors: a bias during one validation block seldom lasts into the next.
        shares = np.asarray(levels) * 2 - 1
        widths = np.quantile(np.abs(pooled), np.abs(shares), method="weibull")
        return cls((sizes * growth)[..., None] * np.sign(shares) * widths)

    def widen(self, forecast: Forecast) -> Forecast:
        return Forecast(forecast.point, forecast.point[..., None] + self.offsets)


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
