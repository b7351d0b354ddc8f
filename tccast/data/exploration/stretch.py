"""The part of a series that a picture is drawn from."""

import numpy as np
import pandas as pd

from tccast.core.dataset import Dataset
from tccast.core.series import spans, varies

FEWEST_VALUES = 8


class NothingToShow(Exception):
    """A picture cannot be drawn of this series. The message is shown in its place."""


def observed(dataset: Dataset, row: int) -> pd.Series:
    """One series from its first value to its last, by the wall clock."""
    span = observed_steps(dataset.values[row])
    return pd.Series(dataset.values[row, span], dataset.grid.local_stamps(dataset.steps)[span])


def observed_steps(values: np.ndarray) -> slice:
    (start,), (end,) = spans(values[None])
    if start >= end:
        raise NothingToShow("This series has no values.")
    return slice(start, end)


def require_variation(values: np.ndarray, noun: str = "values") -> None:
    seen = values[~np.isnan(values)]
    if len(seen) < FEWEST_VALUES:
        raise NothingToShow(f"This takes at least {FEWEST_VALUES} {noun}, and has only {len(seen)}.")
    if not varies(seen[None])[0]:
        raise NothingToShow(f"The {noun} are all {seen[0]:,.10g}, so there is no pattern to find.")
