"""The loop that holds the truth, and measures a model's forecasts against it."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tccast.core.dataset import Dataset
from tccast.core.errors import Unsuitable
from tccast.core.forecast import Forecast
from tccast.core.history import History, outcomes
from tccast.core.model import Context, Model
from tccast.core.series import slices
from tccast.core.task import Task
from tccast.data.outliers import without_outliers
from tccast.evaluation.calibration import Stretches
from tccast.evaluation.metrics import Errors, aim_of, band_sums, inside_band, naive_scales
from tccast.evaluation.protocols import kept_origins, protocol_of
from tccast.evaluation.safeguards import Safeguards
from tccast.evaluation.trial import BATCH_POINTS, Trial, rehearsal_origins, rehearsed_sample

SECONDS_A_WINDOW, SECONDS_A_VALUE = 1e-5, 3e-7  # for the safeguards, the band and the scores


@dataclass(frozen=True, eq=False)
class Backtest:
    """One model's forecasts and errors on one task."""

    errors: Errors
    step_errors: np.ndarray  # [targets, horizon]: absolute errors summed over origins
    forecast: Forecast  # from `kept_origins(task)`
    rehearsal: np.ndarray | None  # this and the next: see Trial
    rehearsed_band: np.ndarray | None
    fit_seconds: float
    predict_seconds: float
    coverage_by_month: tuple[tuple[int, int], ...] = ()  # from January: the points inside the 80% band, and all points
    stretch: tuple[float, ...] = ()  # what `Stretches` had learnt by the end


def backtest(
    model: Model, dataset: Dataset, task: Task, context: Context, is_member: bool = False, prior: Sequence[float] = ()
) -> Backtest:
    """Fit the model, forecast from every origin, and measure the errors."""
    return calibrated(shard_backtest(model, dataset, task, task.targets, context, is_member), dataset, task, prior)


def shard_backtest(
    model: Model, dataset: Dataset, task: Task, shard: tuple[str, ...], context: Context, is_member: bool = False
) -> Backtest:
    """For some of the task's series. Their bands wait for `calibrated`, which learns from all of them."""
    own = task.model_copy(update={"targets": shard})
    if reason := objection(model, dataset, own):
        raise Unsuitable(reason)
    dataset = _entitled(model, dataset, own)
    truth, cleaned = dataset.select(shard).values, _cleaned(dataset, task)
    usual = cleaned.select(shard).values
    safeguards = Safeguards(usual, dataset.grid, dataset.country, own)
    trial = Trial(model, History.of(cleaned, own, model.uses), task, safeguards, is_member)
    scales, kept = naive_scales(usual, task.season, task.origins), kept_origins(task)
    errors, forecasts, step_errors = [], [], np.zeros((len(truth), task.horizon))
    for origins, forecast in trial.forecasts(context):
        actual, scored = outcomes(truth, origins, task.horizon), Forecast(forecast.point)
        if forecast.quantiles is not None and not protocol_of(task).keeps_every_forecast:  # so it is now or never
            scored = forecast = Forecast(forecast.point, safeguards.band(forecast.quantiles, forecast.point, origins))
        errors.append(Errors.of(scored, actual, scales[:, np.searchsorted(task.origins, origins)], task.levels))
        step_errors += np.nansum(np.abs(actual - forecast.point), axis=0)
        forecasts.append(forecast.take(np.isin(origins, kept)))
    learnt = trial.rehearsal, trial.rehearsed_band, trial.fit_seconds, trial.predict_seconds
    return Backtest(Errors.join(errors), step_errors, Forecast.join(forecasts), *learnt)


def joined(shards: Sequence[Backtest], task: Task) -> Backtest:
    """Consecutive groups of series as one. Their times add up."""
    bands = [shard.rehearsed_band for shard in shards if shard.rehearsed_band is not None]
    complete = sum(band.shape[1] for band in bands) == len(rehearsed_sample(task))
    return Backtest(
        Errors.join([shard.errors for shard in shards], axis=1),
        np.concatenate([shard.step_errors for shard in shards]),
        Forecast.join([shard.forecast for shard in shards], axis=1),
        None,
        np.concatenate(bands, axis=1) if complete else None,
        sum(shard.fit_seconds for shard in shards),
        sum(shard.predict_seconds for shard in shards),
    )


def calibrated(outcome: Backtest, dataset: Dataset, task: Task, prior: Sequence[float] = ()) -> Backtest:
    """With each origin's band stretched by the errors that were known there, and scored. It is changed in place."""
    point, quantiles = outcome.forecast.point, outcome.forecast.quantiles
    if quantiles is None or not protocol_of(task).keeps_every_forecast:
        return outcome
    started, scored = time.perf_counter(), dataset.select(task.targets)
    safeguards = Safeguards(_cleaned(scored, task).values, dataset.grid, dataset.country, task)
    stretches = Stretches.learn(quantiles, outcome.rehearsed_band, safeguards, prior)
    sums, by_month = [], np.zeros((12, 2), int)
    for part in slices(task.origin_count, BATCH_POINTS // point[0].size):
        origins, actual = task.origins[part], outcomes(scored.values, task.origins[part], task.horizon)
        quantiles[part] = safeguards.band(stretches.apply(quantiles[part], origins), point[part], origins)
        sums.append(band_sums(quantiles[part], actual, task.levels))
        if dataset.grid.frequency and task.first_origin < dataset.steps:
            months = dataset.stamps.month.to_numpy()[origins[:, None] + np.arange(task.horizon)]
            counts = [inside_band(quantiles[part], actual, task.levels).sum(axis=1), (~np.isnan(actual)).sum(axis=1)]
            np.add.at(by_month, months - 1, np.stack(counts, axis=-1))
    errors = replace(outcome.errors, **{name: np.concatenate([one[name] for one in sums]) for name in sums[0]})
    return replace(
        outcome,
        errors=errors,
        rehearsed_band=None,
        predict_seconds=outcome.predict_seconds + time.perf_counter() - started,
        coverage_by_month=tuple(map(tuple, by_month.tolist())),
        stretch=stretches.latest,
    )


def context_for(task: Task, seed: int = 0, device: str = "auto") -> Context:
    origins = math.ceil(task.origin_count / task.fit_count)
    return Context(task.lookback, task.validation_start, task.levels, origins, seed, device, aim=aim_of(task))


def objection(model: Model, dataset: Dataset, task: Task) -> str | None:
    """Why the model would be skipped."""
    return model.objection(_first_history(model, dataset, task), context_for(task))


def estimate(model: Model, dataset: Dataset, task: Task) -> tuple[float, float]:
    """Rough seconds, and bytes besides the data's."""
    history, context = _first_history(model, dataset, task), context_for(task)
    scoring = task.origin_count * len(task.targets) * (SECONDS_A_WINDOW + SECONDS_A_VALUE * task.horizon)
    seconds = scoring + task.fit_count * model.estimate_seconds(history, context)
    if model.shards:  # its rehearsal is a cost of its own
        seconds += model.estimate_seconds(history, replace(context, origins=len(rehearsal_origins(task))))
    return seconds, model.estimate_bytes(history, context)


def _entitled(model: Model, dataset: Dataset, task: Task) -> Dataset:
    return dataset if model.pools else dataset.select(task.targets)


def _cleaned(dataset: Dataset, task: Task) -> Dataset:
    return replace(dataset, values=without_outliers(dataset, task.first_origin)) if task.outliers == "gap" else dataset


def _first_history(model: Model, dataset: Dataset, task: Task) -> History:
    end = task.first_origin if model.holds_out else protocol_of(task).training_steps(task)
    return History.of(_entitled(model, dataset, task), task, model.uses).cut(end)
