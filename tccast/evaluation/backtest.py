"""The loop that holds the truth, and measures a model's forecasts against it."""

from dataclasses import dataclass, replace

import numpy as np

from tccast.core.dataset import Dataset
from tccast.core.errors import Unsuitable
from tccast.core.forecast import Forecast
from tccast.core.history import History, outcomes
from tccast.core.model import Context, Model
from tccast.core.task import Task
from tccast.data.outliers import without_outliers
from tccast.evaluation.metrics import Errors, aim_of, naive_scales
from tccast.evaluation.protocols import kept_origins, protocol_of
from tccast.evaluation.safeguards import Safeguards
from tccast.evaluation.trial import Trial


@dataclass(frozen=True, eq=False)
class Backtest:
    """One model's forecasts and errors on one task."""

    errors: Errors
    step_errors: np.ndarray  # [targets, horizon]: absolute errors summed over origins
    forecast: Forecast  # from `kept_origins(task)`
    rehearsal: np.ndarray | None  # point values from `rehearsal_origins(task)`
    fit_seconds: float
    predict_seconds: float


def backtest(model: Model, dataset: Dataset, task: Task, context: Context, rehearse: bool = False) -> Backtest:
    """Fit the model, forecast from every origin, and measure the errors.

    A rehearsal comes free with a conformal band. `rehearse` asks for one from any model, for an ensemble.
    """
    if reason := objection(model, dataset, task):
        raise Unsuitable(reason)
    dataset = _entitled(model, dataset, task)
    truth = _scored(dataset, task)
    if task.outliers == "gap":
        dataset = replace(dataset, values=without_outliers(dataset, task.first_origin))
    usual = _scored(dataset, task)
    safeguards = Safeguards(usual, dataset.grid, dataset.country, task)
    trial = Trial(model, History.of(dataset, task, model.uses), task, safeguards, rehearse)
    scales, kept = naive_scales(usual, task.season, task.origins), kept_origins(task)
    errors, forecasts, step_errors = [], [], np.zeros((len(truth), task.horizon))
    for origins, forecast in trial.forecasts(context):
        actual = outcomes(truth, origins, task.horizon)
        errors.append(Errors.of(forecast, actual, scales[:, np.searchsorted(task.origins, origins)], task.levels))
        step_errors += np.nansum(np.abs(actual - forecast.point), axis=0)
        forecasts.append(forecast.take(np.isin(origins, kept)))
    seconds = trial.fit_seconds, trial.predict_seconds
    return Backtest(Errors.join(errors), step_errors, Forecast.join(forecasts), trial.rehearsal, *seconds)


def context_for(task: Task, seed: int = 0, device: str = "auto") -> Context:
    origins = 1 if task.refit else task.origin_count
    return Context(task.lookback, task.validation_start, task.levels, origins, seed, device, aim=aim_of(task))


def objection(model: Model, dataset: Dataset, task: Task) -> str | None:
    """Why the model would be skipped."""
    return model.objection(_first_history(model, dataset, task), context_for(task))


def estimate(model: Model, dataset: Dataset, task: Task) -> tuple[float, float]:
    """Rough seconds, and bytes besides the data's."""
    history, context = _first_history(model, dataset, task), context_for(task)
    fits = task.origin_count if task.refit else 1
    return fits * model.estimate_seconds(history, context), model.estimate_bytes(history, context)


def _entitled(model: Model, dataset: Dataset, task: Task) -> Dataset:
    return dataset if model.pools else dataset.select(task.targets)


def _scored(dataset: Dataset, task: Task) -> np.ndarray:
    return dataset.select(task.targets).values


def _first_history(model: Model, dataset: Dataset, task: Task) -> History:
    end = task.first_origin if model.holds_out else protocol_of(task).training_steps(task)
    return History.of(_entitled(model, dataset, task), task, model.uses).cut(end)
