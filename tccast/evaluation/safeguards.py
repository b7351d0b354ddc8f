"""What every model's forecast gets, whatever the model: closures, the floor at zero, and doubt about new series."""

from dataclasses import dataclass, field
from functools import cached_property
from statistics import NormalDist

import numpy as np

from tccast.core.grid import Grid
from tccast.core.series import first_steps, means, observed_counts
from tccast.core.task import Task
from tccast.data.closures import Closures
from tccast.data.kinds import Floors, kinds_of
from tccast.evaluation.protocols import protocol_of

NEW_STEPS = 28  # a series that started late is new for this many steps, or until it spans half of the data
FIRST_DOUBT = 0.5  # the least standard deviation after one value, as a share of it


def is_new(starts: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """[origins, series], from each series' first step."""
    ages = origins[:, None] - starts
    return (ages > 0) & (ages < np.minimum(NEW_STEPS, starts))


@dataclass(frozen=True, eq=False)
class Safeguards:
    """Each origin is judged by the values before it alone."""

    values: np.ndarray  # [targets, steps]
    grid: Grid
    country: str | None
    task: Task
    _closed: dict[int, np.ndarray] = field(default_factory=dict)  # by origin

    def points(self, point: np.ndarray, origins: np.ndarray) -> np.ndarray:
        return np.where(self.closed(origins), 0.0, np.maximum(point, self._lowest(origins)))

    def band(self, quantiles: np.ndarray, point: np.ndarray, origins: np.ndarray) -> np.ndarray:
        quantiles = np.maximum(self._doubted(quantiles, point, origins), self._lowest(origins)[..., None])
        quantiles[self.closed(origins)] = 0.0
        return quantiles

    def closed(self, origins: np.ndarray) -> np.ndarray:
        """[origins, targets, horizon]."""
        if not protocol_of(self.task).looks_after_data:
            return np.zeros((len(origins), len(self.values), self.task.horizon), bool)
        for origin in set(origins.tolist()) - self._closed.keys():
            self._closed[origin] = self._closures.ahead(origin, self.task.horizon)
        return np.array([self._closed[origin] for origin in origins.tolist()])

    @cached_property
    def _kinds(self) -> np.ndarray:
        return kinds_of(self.task.targets, self.task.kinds)

    @cached_property
    def _closures(self) -> Closures:
        stamps = self.grid.local_stamps(self.values.shape[1] + self.task.horizon)
        return Closures(self.values, self._kinds, stamps, self.grid.seconds, self.country)

    @cached_property
    def _floors(self) -> Floors:
        return Floors(self.values, self._kinds)

    def _lowest(self, origins: np.ndarray) -> np.ndarray:
        """[origins, targets, 1]."""
        floored = np.full((len(origins), len(self.values)), self.task.floor == "zero")
        if self.task.floor == "auto" and protocol_of(self.task).looks_after_data:
            floored = self._floors.at(origins)
        return np.where(floored, 0.0, -np.inf)[..., None]

    @cached_property
    def _starts(self) -> np.ndarray:
        return first_steps(self.values)

    def _doubted(self, quantiles: np.ndarray, point: np.ndarray, origins: np.ndarray) -> np.ndarray:
        """A few values that happen to agree make any model too sure of a new series."""
        new = is_new(self._starts, origins)
        normal = np.array([NormalDist().inv_cdf(level) for level in self.task.levels])
        quantiles = quantiles.copy() if new.any() else quantiles
        for position in np.flatnonzero(new.any(axis=1)):
            rows, end = np.flatnonzero(new[position]), origins[position]
            recent = np.abs(self.values[:, max(0, end - NEW_STEPS) : end])
            sizes = means(recent)
            own = np.where(sizes[rows] > 0, sizes[rows], np.median(sizes))
            doubt = FIRST_DOUBT * own / np.sqrt(observed_counts(recent[rows]))
            least = point[position, rows, :, None] + doubt[:, None, None] * normal
            band = quantiles[position, rows]
            wider = np.where(normal < 0, np.minimum(band, least), np.where(normal > 0, np.maximum(band, least), band))
            quantiles[position, rows] = np.sort(wider, axis=-1)
        return quantiles
