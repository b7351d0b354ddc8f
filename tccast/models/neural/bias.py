"""Makes forecasts of the mean add up to what happened.

Squared errors alone do not. A normalised window hides the series' level, so the network cannot tell a burst of demand
from a rise in it, and it errs low: by a fifth or more on intermittent series.
"""

import numpy as np

from tccast.core.history import History, fair_outcomes
from tccast.core.model import Forecaster

MOST_WINDOWS = 20_000
FEWEST_ORIGINS = 24  # however many series there are
DOUBT = 4  # this many horizons of evidence earn half the correction


def bias_origins(history: History, lookback: int) -> np.ndarray:
    """A horizon apart, back from the end, so that each value counts once."""
    most = max(MOST_WINDOWS // len(history.targets), FEWEST_ORIGINS)
    return np.arange(history.steps - history.horizon, lookback - 1, -history.horizon)[:most][::-1]


def shortfalls(forecaster: Forecaster, history: History, lookback: int) -> np.ndarray:
    """[targets, 1]: by what share of their size the forecasts of `history` fall short of it."""
    origins, values = bias_origins(history, lookback), history.values[history.targets]
    actual = fair_outcomes(values, origins, history.horizon)
    point = forecaster.predict(history.cut(int(origins[-1])), origins).point
    # The backtest floors these series' forecasts at zero, which adds to their totals.
    point = np.where((values < 0).any(axis=1, keepdims=True), point, np.maximum(point, 0))
    observed = ~np.isnan(actual)
    missed = np.sum(actual - point, axis=(0, 2), where=observed)
    size = np.sum(np.abs(point), axis=(0, 2), where=observed)
    horizons = observed.any(axis=2).sum(axis=0)
    shares = np.divide(missed, size, out=np.zeros_like(size), where=size > 0)
    # A series that slept and then woke has missed by any multiple, which says nothing of the next forecast.
    return (np.clip(shares, -1, 1) * horizons / (horizons + DOUBT))[:, None]
