"""The tasks that the benchmarks share, and a workspace with an empty cache."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

import tccast
from tccast.core.grid import Grid
from tccast.runs.jobs.runner import Runner


class MissingData(LookupError):
    """A task's data is not at hand."""


@dataclass(frozen=True)
class Task:
    load: Callable[[], tccast.Dataset]
    horizon: int
    origins: int
    season: int

    @property
    def options(self) -> dict[str, int | str]:
        return {"horizon": self.horizon, "origins": self.origins, "season": self.season, "metric": "mase"}


def from_mirror(name: str) -> tccast.Dataset:
    path = Path(os.environ.get("TCCAST_DATA_MIRROR", "")) / name
    if not path.is_file():
        raise MissingData(f"{name} is not in TCCAST_DATA_MIRROR")
    return tccast.load(path)


def monthly_chain() -> tccast.Dataset:
    chain = tccast.load("pharmacy-chain")
    firsts = np.flatnonzero(chain.stamps.day == 1)
    totals = np.add.reduceat(chain.values, firsts, axis=1)
    return tccast.Dataset(chain.series, totals, Grid(start=str(chain.stamps[firsts[0]].date()), frequency="MS"))


def sparse_sales(count: int, days: int = 1_900) -> tccast.Dataset:
    """A panel like M5's: Poisson sales, mostly sparse, with a weekly cycle."""
    random = np.random.default_rng(0)
    week = 1 + 0.3 * np.sin(2 * np.pi * np.arange(days) / 7)
    values = np.empty((count, days))
    for row in values:
        row[:] = random.poisson(random.lognormal(0, 1.2) * week)
    return tccast.Dataset(tuple(f"item_{n}" for n in range(count)), values, Grid(start="2011-01-29", frequency="D"))


TASKS = {
    "pharmacy": Task(partial(tccast.load, "pharmacy-real"), 28, 6, 7),
    "nn5": Task(partial(from_mirror, "nn5_daily.csv"), 56, 1, 7),
    "m4": Task(partial(from_mirror, "m4_hourly.parquet"), 48, 1, 24),
    "air": Task(partial(from_mirror, "air_passengers.csv"), 12, 3, 12),
    "chain": Task(partial(tccast.load, "pharmacy-chain"), 28, 12, 7),
    "monthly": Task(monthly_chain, 6, 2, 12),
    "etth2": Task(partial(tccast.load, "etth2"), 24, 12, 24),
    "ettm2": Task(partial(tccast.load, "ettm2"), 48, 12, 96),
    "sparse": Task(partial(sparse_sales, 2_000), 28, 1, 7),
}


@contextmanager
def empty_workspace() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, patch.dict(os.environ, TCCAST_HOME=folder):
        try:
            yield Path(folder)
        finally:
            for lock in Path(folder).rglob("running.lock"):  # a job that lived on would disturb the next timing
                Runner(lock.parent).cancel()
