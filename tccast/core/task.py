"""What is to be forecast, and how it is scored."""

import numpy as np
from pydantic import BaseModel

from tccast.core.options import Protocol

LEVELS = (0.1, 0.25, 0.5, 0.75, 0.9)


class Task(BaseModel, frozen=True):
    """An origin is a count of known steps: from origin t, a model forecasts steps t to t + horizon - 1."""

    targets: tuple[str, ...]  # the series that are scored
    horizon: int
    lookback: int
    season: int
    validation_start: int  # the validation block runs from here to the first origin
    first_origin: int
    origin_count: int
    step: int
    protocol: Protocol = "rolling"
    refit: bool = False
    levels: tuple[float, ...] = LEVELS

    @property
    def origins(self) -> np.ndarray:
        return self.first_origin + self.step * np.arange(self.origin_count)
