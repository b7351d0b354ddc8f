"""Networks made ready on a small panel with every kind of input."""

import numpy as np
import torch

from tccast.core.dataset import Covariate
from tccast.core.grid import Grid
from tccast.core.history import History
from tccast.core.model import Context
from tccast.core.options import TaskOptions
from tccast.evaluation.backtest import context_for
from tccast.evaluation.planning import plan
from tccast.models.catalogue import find
from tccast.models.neural import step
from tccast.models.neural.encoding import Encoding
from tccast.models.neural.windows import DeviceWindows
from tests.builders import dataset_of, seasonal_values

NAMES = ["lstm", "temporal_transformer", "tft", "patchtst", "informer_plus", "tcct_3", "logtrans_tcct", "transformer"]


def panel():
    random = np.random.default_rng(0)
    sizes = {"known": (1, 200), "past": (3, 200), "static": (3, 1)}
    covariates = tuple(Covariate(role, role, random.normal(size=size)) for role, size in sizes.items())
    return dataset_of(seasonal_values(3, 200), covariates=covariates, country="FR")


def prepared(name, device="cpu", **settings):
    covariates = {"covariates": True} if name in NAMES[:2] else {}
    model, dataset = find(name).configure("quick", covariates | settings), panel()
    task = plan(dataset, TaskOptions(horizon=3, lookback=21, season=7))
    return model, History.of(dataset, task, model.uses).cut(task.first_origin), context_for(task, device=device)


def step_and_windows(name, device, **settings):
    model, history, context = prepared(name, **{"dropout": 0.1, **settings})
    windows = DeviceWindows(Encoding(model, history, 100), history, context.lookback, True, device)
    learn = step.TrainingStep(model, model.build(windows.shape(1)).to(device), torch.float32)
    return learn, windows, windows.place(windows.pairs(1, 100)[:4])


def fit(name, values, settings=None, *, horizon=7, lookback=21, block=60, season=7, inputs=None, **terms):
    """A network fitted on daily `values`, whose last `block` steps are for validation: (forecaster, history)."""
    values = np.atleast_2d(values)
    names, grid = tuple(f"s{row}" for row in range(len(values))), Grid(start="2020-01-01", frequency="D")
    history = History(names, values, np.arange(len(values)), grid, horizon, season, **inputs or {})
    context = Context(lookback, history.steps - block, device="cpu", **terms)
    return find(name).configure("quick", settings).fit(history, context), history


def next_steps(forecaster, history):
    """[series, horizon], from the end of the history."""
    return forecaster.predict(history, np.array([history.steps])).point[0]
