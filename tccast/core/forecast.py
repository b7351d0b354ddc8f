"""What a forecaster returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Forecast:
    """Point values [origins, targets, horizon] in the data's own units.

    `quantiles` adds a last axis, one entry for each level. A model without quantiles of its own leaves them out, and
    the backtest calibrates some.
    """

    point: np.ndarray
    quantiles: np.ndarray | None = None

    def check(self, shape: tuple[int, int, int], levels: int) -> None:
        if self.point.shape != shape:
            raise ValueError(f"The forecast has shape {self.point.shape}; (origins, targets, horizon) is {shape}.")
        if not np.isfinite(self.point).all():
            raise ValueError("The forecast holds NaN or infinite values.")
        if self.quantiles is None:
            return
        if self.quantiles.shape != (*shape, levels):
            raise ValueError(f"The quantiles have shape {self.quantiles.shape}, not {(*shape, levels)}.")
        if not np.isfinite(self.quantiles).all():
            raise ValueError("The quantiles hold NaN or infinite values.")
        if (self.quantiles[..., 1:] < self.quantiles[..., :-1]).any():
            raise ValueError("The quantiles cross: sort them along their last axis.")

    def take(self, origins: np.ndarray) -> Self:
        return type(self)(self.point[origins], None if self.quantiles is None else self.quantiles[origins])

    @classmethod
    def join(cls, parts: Sequence[Self], axis: int = 0) -> Self:
        """The forecasts of consecutive batches of origins, or with `axis=1` of series, as one."""
        quantiles = [part.quantiles for part in parts if part.quantiles is not None]
        point = np.concatenate([part.point for part in parts], axis)
        return cls(point, np.concatenate(quantiles, axis) if len(quantiles) == len(parts) else None)
