"""What is knowable at an origin."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from tccast.core.dataset import Covariate, Dataset
from tccast.core.grid import Grid
from tccast.core.series import by_position, first_steps, first_values
from tccast.core.task import Task


@dataclass(frozen=True, eq=False)
class History:
    """The past of every series, and the future of known covariates as far as the horizon."""

    series: tuple[str, ...]
    values: np.ndarray  # [series, steps], NaN at gaps
    targets: np.ndarray  # the rows to forecast; the others are there to learn from
    grid: Grid
    horizon: int
    season: int
    known: tuple[Covariate, ...] = ()  # steps + horizon long
    past: tuple[Covariate, ...] = ()
    static: tuple[Covariate, ...] = ()
    country: str | None = None
    seasons: tuple[int, ...] = ()  # every cycle that the data shows, for models that take several

    @classmethod
    def of(cls, dataset: Dataset, task: Task, uses: Collection[str]) -> Self:
        """All of the data set, less the inputs that are not in `uses`. Cut it before a model sees it."""

        def covariates(role: str) -> tuple[Covariate, ...]:
            return tuple(c for c in dataset.covariates if c.role == role and role in uses)

        return cls(
            series=dataset.series,
            values=dataset.values,
            targets=dataset.rows(task.targets),
            grid=dataset.grid,
            horizon=task.horizon,
            season=task.season,
            known=covariates("known"),
            past=covariates("past"),
            static=covariates("static"),
            country=dataset.country if "holidays" in uses else None,
            seasons=task.seasons,
        ).cut(dataset.steps)

    @property
    def steps(self) -> int:
        return int(self.values.shape[1])

    def cut(self, origin: int) -> Self:
        """What was knowable at an earlier origin."""
        values = self.values[:, :origin]
        values.flags.writeable = False  # a model that wrote to this view would change the truth
        return replace(
            self,
            values=values,
            known=tuple(covariate.resized(origin + self.horizon) for covariate in self.known),
            past=tuple(covariate.resized(origin) for covariate in self.past),
        )

    @cached_property
    def stamps(self) -> pd.Index:
        """Wall-clock stamps (or step numbers) of the past and the horizon."""
        return self.grid.local_stamps(self.steps + self.horizon)

    @cached_property
    def filled(self) -> np.ndarray:
        """`values` without gaps, for model inputs. A filled-in value is no training target."""
        return fill_gaps(self.values, self.season)


def carry_forward(values: np.ndarray, period: int = 1) -> np.ndarray:
    """Fill each gap in [series, steps] with the latest value a whole number of periods earlier, if there is one."""
    if not np.isnan(values).any():
        return values
    rows, steps = values.shape
    cycles = by_position(values, period)
    latest = np.where(np.isnan(cycles), 0, np.arange(cycles.shape[1], dtype=np.int32)[:, None])
    return np.take_along_axis(cycles, np.maximum.accumulate(latest, axis=1), axis=1).reshape(rows, -1)[:, :steps]


def fill_gaps(values: np.ndarray, season: int = 1) -> np.ndarray:
    """Fill gaps from the past: the latest value at the same point of the season, else the latest value.

    Steps before a series starts take its first value, which is known at any origin that can be scored. A series with
    no value becomes zeros.
    """
    if not np.isnan(values).any():
        return values
    filled = carry_forward(values, season)
    if season > 1:
        filled = np.where(np.isnan(filled), carry_forward(values), filled)
    return np.where(np.isnan(filled), first_values(values), filled)


def windows(values: np.ndarray, starts: np.ndarray, length: int) -> np.ndarray:
    """[series, steps] to [starts, series, length]. Steps off either end repeat the value at that end."""
    steps = np.clip(starts[:, None] + np.arange(length), 0, values.shape[1] - 1)
    return values[:, steps].swapaxes(0, 1)


def outcomes(values: np.ndarray, origins: np.ndarray, horizon: int) -> np.ndarray:
    """[origins, series, horizon]: what followed each origin, NaN past the end."""
    beyond = origins[:, None, None] + np.arange(horizon) >= values.shape[1]
    return np.where(beyond, np.nan, windows(values, origins, horizon))


def fair_outcomes(values: np.ndarray, origins: np.ndarray, horizon: int) -> np.ndarray:
    """The same, and NaN too from the origins at which a series had not begun."""
    return np.where((origins[:, None] <= first_steps(values))[..., None], np.nan, outcomes(values, origins, horizon))
