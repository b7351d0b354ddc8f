"""Series on one time grid, with their covariates."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from tccast.core.errors import unknown
from tccast.core.grid import Grid

Role = Literal["known", "past", "static"]


@dataclass(frozen=True, eq=False)
class Covariate:
    """An explanatory column.

    `values` is float [series, steps], or [1, steps] when all series share it, or [series, 1] when static. A known
    covariate may run past the last target value. With `categories`, values are codes into them, numbered in order of
    first appearance in time, so that a later category cannot renumber an earlier one. NaN is a gap.
    """

    name: str
    role: Role
    values: np.ndarray
    categories: tuple[str, ...] = ()

    def select(self, rows: np.ndarray) -> Self:
        return self if len(self.values) == 1 else replace(self, values=self.values[rows])

    def resized(self, steps: int) -> Self:
        """Cut to `steps`, or padded with gaps."""
        missing = steps - self.values.shape[1]
        if missing <= 0:
            return replace(self, values=self.values[:, :steps])
        return replace(self, values=np.pad(self.values, ((0, 0), (0, missing)), constant_values=np.nan))


class About(BaseModel, frozen=True):
    """What is said of a data set. None of it reaches a model or the content hash."""

    title: str = "data"
    key: str | None = None  # the name of a built-in data set
    credit: str = ""
    unit: str = ""
    measure: str = ""  # the target column's name, where the series are named by keys instead
    simulated: bool = False
    paper_split: tuple[int, int, int] | None = None  # where published training, validation and test rows end
    notes: tuple[str, ...] = ()  # what was done while reading
    source: str = ""  # with `reading`, what to pass to `load` to get the data again
    reading: dict[str, Any] = {}
    upload: str = ""  # the content hash of the upload that it was read from


@dataclass(frozen=True, eq=False)
class Dataset:
    """`values` is float64 [series, steps]. Gaps, late starts and early ends are NaN.

    `keys` gives each key column's value for each series. It is empty where no such columns name the series.
    """

    series: tuple[str, ...]
    values: np.ndarray
    grid: Grid = field(default_factory=Grid)
    covariates: tuple[Covariate, ...] = ()
    country: str | None = None  # ISO code, for public holidays
    true_mean: np.ndarray | None = None  # simulated data only: the values without their noise
    about: About = field(default_factory=About)
    keys: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.values.ndim != 2 or len(self.values) != len(set(self.series)):
            raise ValueError(f"Values of shape {self.values.shape} need one row for each distinct series name.")
        for column, values in self.keys.items():
            if len(values) != len(self.series):
                raise ValueError(f"The key {column!r} has {len(values)} values for {len(self.series)} series.")

    @property
    def steps(self) -> int:
        return int(self.values.shape[1])

    @cached_property
    def stamps(self) -> pd.Index:
        return self.grid.stamps(self.steps)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of everything that can change a forecast or a score."""
        columns = [(c.name, c.role, c.categories, c.values.shape) for c in self.covariates]
        digest = hashlib.sha256(json.dumps([self.series, self.grid.model_dump(), self.country, columns]).encode())
        if self.keys:  # so that a data set without keys keeps the hash under which it was saved
            digest.update(json.dumps(self.keys).encode())
        for array in (self.values, self.true_mean, *(c.values for c in self.covariates)):
            if array is not None:
                digest.update(np.ascontiguousarray(array, dtype=np.float64).data)
        return digest.hexdigest()[:20]

    def rows(self, names: Sequence[str]) -> np.ndarray:
        """The positions of the named series."""
        positions = pd.Index(self.series).get_indexer(list(names))
        if (positions < 0).any():
            raise unknown("series", names[int(positions.argmin())], self.series)
        return positions

    def select(self, names: Sequence[str]) -> Self:
        """Only the named series."""
        if tuple(names) == self.series:
            return self
        rows = self.rows(names)
        return replace(
            self,
            series=tuple(names),
            values=self.values[rows],
            covariates=tuple(covariate.select(rows) for covariate in self.covariates),
            true_mean=None if self.true_mean is None else self.true_mean[rows],
            keys={column: tuple(values[row] for row in rows) for column, values in self.keys.items()},
        )

    def between(self, start: int, end: int) -> Self:
        """Only the steps from `start` up to `end`."""
        first = self.stamps[start]
        return replace(
            self,
            values=self.values[:, start:end],
            grid=self.grid.model_copy(update={"start": first.isoformat() if self.grid.frequency else int(first)}),
            covariates=tuple(
                c if c.role == "static" else replace(c, values=c.values[:, start:end]) for c in self.covariates
            ),
            true_mean=None if self.true_mean is None else self.true_mean[:, start:end],
            about=self.about.model_copy(update={"paper_split": None}),
        )
