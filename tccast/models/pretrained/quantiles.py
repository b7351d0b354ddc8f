"""Other levels, and the mean, from the few quantiles that a pretrained model gives."""

from collections.abc import Sequence

import numpy as np

Levels = Sequence[float] | np.ndarray

SLICES = (np.arange(400) + 0.5) / 400  # the middles of equally likely slices of a distribution
RARE_TAILS = 2  # the tail is extended from the two highest quantiles, so demand must be common enough to show in both
RECENT_VALUES = 100


def interpolated(quantiles: np.ndarray, levels: Levels, wanted: Levels) -> np.ndarray:
    """[..., levels] to [..., wanted], along straight lines that go on past either end."""
    known = np.asarray(levels)
    upper = np.searchsorted(known, wanted).clip(1, len(known) - 1)
    shares = (wanted - known[upper - 1]) / (known[upper] - known[upper - 1])
    return quantiles[..., upper - 1] + shares * (quantiles[..., upper] - quantiles[..., upper - 1])


def expected_values(quantiles: np.ndarray, levels: Levels, past: np.ndarray) -> np.ndarray:
    """The means [horizon] of one series' quantiles [horizon, levels]."""
    outcomes = interpolated(quantiles, _log_odds(levels), _log_odds(SLICES))  # which makes the tails exponential
    past = past[~np.isnan(past)]
    if (past < 0).any():
        return outcomes.mean(axis=1)
    means = np.maximum(outcomes, 0).mean(axis=1)
    # Rare demand lies past the highest quantiles, which then all say zero. Its recent rate makes up the shortfall.
    if np.count_nonzero(past) < RARE_TAILS * (1 - max(levels)) * len(past):
        means += max(past[-RECENT_VALUES:].mean() - means.mean(), 0)
    return means


def _log_odds(levels: Levels) -> np.ndarray:
    return np.log(np.divide(levels, np.subtract(1, levels)))
