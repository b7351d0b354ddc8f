"""What is to be forecast, and how it is scored."""

from typing import Literal

import numpy as np
from pydantic import BaseModel

from tccast.core.options import Floor, Metric, Outliers, ProtocolName

LEVELS = (0.1, 0.25, 0.5, 0.75, 0.9)

# amount: counted or summed, such as sales. reading: measured, such as a price. signed: a reading that may be negative.
Kind = Literal["amount", "reading", "signed"]


class Task(BaseModel, frozen=True):
    """An origin is a count of known steps: from origin t, a model forecasts steps t to t + horizon - 1."""

    targets: tuple[str, ...]  # the series that are scored
    horizon: int
    lookback: int
    season: int  # for models that take one
    validation_start: int  # the validation block runs from here to the first origin
    first_origin: int
    origin_count: int
    step: int
    protocol: ProtocolName = "rolling"
    refit: bool = False  # at every origin
    fits: int = 1  # otherwise
    levels: tuple[float, ...] = LEVELS
    seasons: tuple[int, ...] = ()  # every cycle that the training steps show
    metric: Metric | None = None  # None in format 1, which ranked by absolute errors
    floor: Floor = "auto"
    outliers: Outliers = "keep"
    kinds: dict[str, Kind] = {}  # by series, where a name tells

    @property
    def origins(self) -> np.ndarray:
        return self.first_origin + self.step * np.arange(self.origin_count)

    @property
    def overlap(self) -> float:
        """How often each tested value is forecast."""
        return min(max(self.horizon / self.step, 1), self.origin_count)

    @property
    def fit_count(self) -> int:
        return self.origin_count if self.refit else min(self.fits, self.origin_count)
