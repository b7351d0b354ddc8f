"""Small data sets and an in-process backtest, for tests."""

import os
import time

import numpy as np
import psutil

import tccast
from tccast.core.dataset import Dataset
from tccast.core.grid import Grid
from tccast.core.options import TaskOptions
from tccast.evaluation.backtest import backtest, context_for
from tccast.evaluation.metrics import score
from tccast.evaluation.planning import plan
from tccast.evaluation.protocols import protocol_of
from tccast.models.catalogue import find
from tccast.workflows.comparing import add_models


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
    return score(result.errors, protocol_of(task).error_units(dataset, task)).values, result, context


def with_more(run, names):
    add_models(run.job, names)
    return run


def until(condition, seconds=180):
    """Wait for another process to bring something about."""
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return outcome


def scripted(name, action):
    """A user's model that does `action` when fitted. It is made here so that it is sent to the worker by value."""

    def fit(self, history, context):
        action()
        return tccast.EachOrigin(lambda seen: np.ones((len(seen.targets), seen.horizon)))

    return type(name, (tccast.Model,), {"fit": fit, "__module__": "__main__"})


def gated(folder):
    """A model that writes its process id, and then waits for a file called `open`."""

    def wait():
        (folder / "pid.draft").write_text(str(os.getpid()))
        (folder / "pid.draft").replace(folder / "pid")
        deadline = time.monotonic() + 180
        while not (folder / "open").exists() and time.monotonic() < deadline:
            time.sleep(0.02)

    return scripted("Gated", wait)


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
