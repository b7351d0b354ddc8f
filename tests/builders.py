"""Small data sets and an in-process backtest, for tests."""

import time

import numpy as np

from tccast.core.dataset import Dataset
from tccast.core.grid import Grid
from tccast.core.options import TaskOptions
from tccast.evaluation.backtest import backtest, context_for, error_units
from tccast.evaluation.metrics import score
from tccast.evaluation.planning import plan
from tccast.models.catalogue import find


def dataset_of(values, frequency="D", **fields):
    values = np.atleast_2d(np.asarray(values, dtype=float))
    grid = Grid(start="2020-01-01", frequency=frequency) if frequency else Grid()
    return Dataset(tuple(f"s{row}" for row in range(len(values))), values, grid, **fields)


def seasonal_values(series=3, steps=300, season=7, noise=1.0, seed=0):
    random = np.random.default_rng(seed)
    cycle = np.sin(2 * np.pi * np.arange(steps) / season + random.uniform(0, 6, (series, 1)))
    return random.uniform(30, 60, (series, 1)) + 10 * cycle + random.normal(0, noise, (series, steps))


def evaluate(name, dataset, settings=None, seed=0, **options):
    """Returns (scores by name, the backtest, its context)."""
    task = plan(dataset, TaskOptions(**options))
    context = context_for(task, seed)
    result = backtest(find(name).configure("quick", settings), dataset, task, context)
    return score(result.errors, error_units(dataset, task)).values, result, context


def until(condition, seconds=60):
    """Wait for another process to bring something about."""
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return outcome
