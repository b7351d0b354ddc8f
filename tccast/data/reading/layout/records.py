"""What every layout is brought to before it is put on a grid."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from tccast.core.dataset import Role
from tccast.data.reading.cells.table import combined
from tccast.data.reading.time.dates import Times

JOINER = " / "


@dataclass(frozen=True)
class Field:
    """A covariate's cells, as numbers or as codes into `categories`."""

    name: str
    role: Role
    values: np.ndarray
    categories: tuple[str, ...] = ()


@dataclass(frozen=True)
class Records:
    """Arrays with one entry a row. Each target gives one series for each key."""

    times: Times
    rows: np.ndarray  # numbers in the file
    key: np.ndarray  # positions in `keys`
    keys: pd.DataFrame  # the cells of the key columns, indexed by their joined names; one empty row if there are none
    targets: dict[str, np.ndarray]
    preview: pd.DataFrame
    fields: tuple[Field, ...] = ()
    traits: tuple[Field, ...] = ()  # static covariates that already have one entry a series
    target_keys: pd.DataFrame | None = None  # where each target is a row of the file, its key columns
    measure: str = ""  # what the targets measure, if they all measure the same
    lists_events: bool = False  # whether the rows are counted, or carry order numbers

    def take(self, kept: np.ndarray) -> Self:
        return replace(
            self,
            times=self.times.take(kept),
            rows=self.rows[kept],
            key=self.key[kept],
            targets={name: values[kept] for name, values in self.targets.items()},
            fields=tuple(replace(field, values=field.values[kept]) for field in self.fields),
        )

    @cached_property
    def repeats(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows that have the series and time of an earlier row, and for each the first such row."""
        key, time = np.diff(self.key), self.times.wall
        later, same = time[1:] > time[:-1], time[1:] == time[:-1]
        if ((key > 0) | ((key == 0) & later)).all() or (later | (same & (key > 0))).all():  # sorted, so no search
            return np.zeros(0, int), np.zeros(0, int)
        groups = combined([self.key, pd.factorize(time)[0]])
        is_repeat = pd.Series(groups).duplicated().to_numpy()
        return np.flatnonzero(is_repeat), np.flatnonzero(~is_repeat)[groups[is_repeat]]

    @property
    def is_keyed(self) -> bool:
        return len(self.keys.columns) > 0

    @property
    def series(self) -> tuple[str, ...]:
        if not self.is_keyed:
            return tuple(self.targets)
        if len(self.targets) == 1:
            return tuple(self.keys.index)
        return tuple(f"{key}{JOINER}{target}" for target in self.targets for key in self.keys.index)

    @property
    def series_keys(self) -> dict[str, tuple[str, ...]]:
        """Each key column's value for each series."""
        if self.target_keys is not None:
            return {column: tuple(cells) for column, cells in self.target_keys.items()}
        return {column: tuple(cells) * len(self.targets) for column, cells in self.keys.items()}
