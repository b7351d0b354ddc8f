"""What one fit of one model leaves behind, and how far one that is under way has come."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel

from tccast.core.forecast import Forecast
from tccast.evaluation.metrics import Errors


class Losses(BaseModel):
    """(step, loss) pairs."""

    train: list[tuple[int, float | None]] = []
    validation: list[tuple[int, float | None]] = []


class ResultHeader(BaseModel, frozen=True):
    """All of a result but its arrays."""

    fit_seconds: float
    predict_seconds: float
    peak_mb: float
    losses: Losses = Losses()
    notes: tuple[str, ...] = ()
    details: dict[str, Any] = {}
    maker: str | None = None  # see RunFolder.maker; the earliest results do not say
    coverage_by_month: tuple[tuple[int, int], ...] = ()  # this and the next: see Backtest
    stretch: tuple[float, ...] = ()
    weighed: dict[str, int] = {}  # for an ensemble: the checksum of each member's result

    @property
    def seconds(self) -> float:
        return self.fit_seconds + self.predict_seconds


class Pulse(BaseModel):
    started: float  # seconds since the epoch
    fraction: float = 0.0
    losses: Losses = Losses()


@dataclass(frozen=True, eq=False)
class Result:
    """A `Backtest` whose forecasts, which are most of it, are fetched on first use."""

    header: ResultHeader
    errors: Errors
    step_errors: np.ndarray
    rehearsal: np.ndarray | None
    fetch_forecast: Callable[[], Forecast]

    @property
    def forecast(self) -> Forecast:
        return self.fetch_forecast()

    @property
    def weights(self) -> dict[str, float]:
        """For `auto`: the share of each member that it weighed."""
        return self.header.details["explanation"]["values"]
