"""Each series of a panel in three numbers."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from tccast.core.dataset import Dataset
from tccast.data.exploration.decomposition import decompose
from tccast.data.exploration.stretch import NothingToShow

MOST_SERIES = 1_000
MOST_STEPS = 1_000


def mapped_rows(dataset: Dataset) -> np.ndarray:
    """At random, since an even stride can land on the same product in every store."""
    return np.sort(np.random.default_rng(0).permutation(len(dataset.series))[:MOST_SERIES])


def features(dataset: Dataset, rows: Iterable[int], season: int) -> pd.DataFrame:
    """By series, from 0 to 1: the strength of its `trend` and of its `season`, and its share of `zeros`."""
    found = {dataset.series[row]: _features(dataset.values[row], season) for row in rows}
    return pd.DataFrame.from_dict(found, orient="index", columns=["trend", "season", "zeros"]).rename_axis("series")


def _features(values: np.ndarray, season: int) -> tuple[float, float, float]:
    seen = values[~np.isnan(values)][-MOST_STEPS:]
    zeros = float((seen == 0).mean()) if len(seen) else 0.0
    try:
        parts = decompose(values, [season] if season > 1 else [], MOST_STEPS)
    except NothingToShow:
        return 0.0, 0.0, zeros
    return parts.strength(parts.trend), parts.strength(parts.seasons[season]) if parts.seasons else 0.0, zeros
