"""What every network is built from, and what it is called with.

A network maps `Inputs` to [batch, horizon, shape.emitted].
"""

from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor

Columns = tuple[str, ...]  # for each column, the variable that it belongs to


@dataclass(frozen=True)
class Shape:
    lookback: int
    horizon: int
    channels: int = 1  # series in a window
    outputs: int = 1  # the first channels, which are forecast
    quantiles: int = 1  # values for each output and step
    series: int = 1  # distinct values of `Inputs.series`
    calendar: Columns = ()
    known: Columns = ()
    past: Columns = ()
    static: Columns = ()
    season: int = 1

    @property
    def emitted(self) -> int:
        """Values for each step of the horizon: all the quantiles of one output, then of the next."""
        return self.outputs * self.quantiles


class Inputs(NamedTuple):
    """A batch of windows, scaled and without gaps. What a model does not use has no columns."""

    values: Tensor  # [batch, lookback, channels]
    calendar: Tensor  # [batch, lookback + horizon, columns]
    known: Tensor  # [batch, lookback + horizon, columns], holidays included
    past: Tensor  # [batch, lookback, columns]
    static: Tensor  # [batch, columns]
    series: Tensor  # [batch], integers
