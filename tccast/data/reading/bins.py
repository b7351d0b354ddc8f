"""Rows that have been given their series and step."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tccast.core.grid import Grid
from tccast.data.reading.layout.records import Records
from tccast.data.reading.time.zones import newest_first


@dataclass(frozen=True)
class Placement:
    step: np.ndarray  # for each row
    stamps: pd.Index  # for each step; in UTC if there is a zone
    moments: np.ndarray  # for each row, before any rounding
    frequency: str | None = None
    zone: str | None = None
    is_log: bool = False  # whether a row is an event, so that a step without one had none
    adds_up: bool = False  # whether the rows of a step are known to be parts of its value
    expected: np.ndarray | None = None  # [keys, steps]: how many rows of regular data make a whole resampled step
    partial: tuple[int, ...] = ()  # the first or last step, if the data covers only a part of it

    def grid(self, first: int) -> Grid:
        if self.frequency is None:
            return Grid(start=int(self.stamps[first]))
        return Grid(start=self.stamp(first).isoformat(), frequency=self.frequency, timezone=self.zone)

    def stamp(self, step: int) -> pd.Timestamp:
        return self.stamps[step].tz_localize("UTC").tz_convert(self.zone) if self.zone else self.stamps[step]


class Bins:
    """The bin of a [keys, steps] array that each row falls in."""

    def __init__(self, records: Records, placement: Placement) -> None:
        self.shape = (len(records.keys), len(placement.stamps))
        self.flat = records.key.astype(np.int64) * self.shape[1] + placement.step
        self.present = np.zeros(self.shape, bool)
        self.present.ravel()[self.flat] = True
        self.repeats = len(self.flat) - np.count_nonzero(self.present)
        if self.repeats:
            rows = np.arange(len(self.flat))[:: -1 if newest_first(placement.moments) else 1]
            self.in_time = rows[np.argsort(placement.moments[rows], kind="stable")]

    def spread(self, values: np.ndarray, rule: str | None) -> np.ndarray:
        bins = np.full(self.present.size, np.nan)
        if self.repeats:
            groups = pd.Series(values[self.in_time]).groupby(self.flat[self.in_time], sort=False)
            merged = groups.sum(min_count=1) if rule == "sum" else groups.agg(rule)
            bins[merged.index] = merged.to_numpy()
        else:
            bins[self.flat] = values
        return bins.reshape(self.shape)

    def count(self, rows: np.ndarray | slice) -> np.ndarray:
        return np.bincount(self.flat[rows], minlength=self.present.size).reshape(self.shape)
