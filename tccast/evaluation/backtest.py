"""The loop that holds the truth and the clock."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tccast.core.dataset import Dataset
from tccast.core.errors import Unsuitable
from tccast.core.forecast import Forecast
from tccast.core.history import History, fair_outcomes, outcomes
from tccast.core.model import Context, Forecaster, Model, Progress
from tccast.core.series import slices
from tccast.core.task import Task
from tccast.evaluation.intervals import Conformal
from tccast.evaluation.metrics import Errors, naive_scales
from tccast.models.features import location_and_scale

BATCH_POINTS = 1_000_000  # forecast values in memory at once
CALIBRATION_POINTS = 50_000
CALIBRATION_ORIGINS = 64
REHEARSAL_WINDOWS = 48
REHEARSAL_ORIGINS = 8
KEPT_ORIGINS = 60  # under the paper protocol
FIT_SHARE = 0.9  # of the progress bar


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
    trial = Trial(model, shown(model, dataset, task), task, rehearse)
    truth = trial.everything.values[trial.everything.targets]
    scales = naive_scales(truth, task.season, task.origins)
    kept = kept_origins(task)
    errors, forecasts, step_errors = [], [], np.zeros((len(truth), task.horizon))
    for origins, forecast in trial.forecasts(context):
        actual = outcomes(truth, origins, task.horizon)
        errors.append(Errors.of(forecast, actual, scales[np.searchsorted(task.origins, origins)], task.levels))
        step_errors += np.nansum(np.abs(actual - forecast.point), axis=0)
        forecasts.append(forecast.take(np.isin(origins, kept)))
    return Backtest(
        Errors.join(errors),
        step_errors,
        Forecast.join(forecasts),
        trial.rehearsal,
        trial.fit_seconds,
        trial.predict_seconds,
    )


def context_for(task: Task, seed: int = 0, device: str = "auto") -> Context:
    return Context(
        task.lookback, task.validation_start, task.levels, 1 if task.refit else task.origin_count, seed, device
    )


def shown(model: Model, dataset: Dataset, task: Task) -> History:
    """The series and inputs that the model is entitled to, over all time."""
    return History.of(dataset if model.pools else dataset.select(task.targets), task, model.uses)


def objection(model: Model, dataset: Dataset, task: Task) -> str | None:
    """Why the model would be skipped."""
    return model.objection(_first_history(model, dataset, task), context_for(task))


def estimate(model: Model, dataset: Dataset, task: Task) -> tuple[float, float]:
    """Rough seconds, and bytes besides the data's."""
    history, context = _first_history(model, dataset, task), context_for(task)
    fits = task.origin_count if task.refit else 1
    return fits * model.estimate_seconds(history, context), model.estimate_bytes(history, context)


def _first_history(model: Model, dataset: Dataset, task: Task) -> History:
    end = task.first_origin if model.holds_out or task.protocol == "rolling" else task.validation_start
    return shown(model, dataset, task).cut(end)


def kept_origins(task: Task) -> np.ndarray:
    """The origins whose full forecasts are stored."""
    return task.origins if task.protocol == "rolling" else _spread(task.origins, KEPT_ORIGINS)


def rehearsal_origins(task: Task) -> np.ndarray:
    """The latest origins of the validation block: several for a few series, one for a large panel."""
    last = max(task.validation_start, task.first_origin - task.horizon)
    count = int(np.clip(REHEARSAL_WINDOWS // len(task.targets), 1, REHEARSAL_ORIGINS))
    stride = int(np.clip((last - task.validation_start) // max(count - 1, 1), 1, task.horizon))
    return np.arange(last, task.validation_start - 1, -stride)[:count][::-1]


def error_units(dataset: Dataset, task: Task) -> np.ndarray:
    """[targets]: 1 for errors in the data's units, or the training rows' standard deviation for the paper protocol."""
    if task.protocol == "rolling":
        return np.ones(len(task.targets))
    return location_and_scale(dataset.values[dataset.rows(task.targets), : task.validation_start])[1][:, 0]


def _spread(origins: np.ndarray, most: int) -> np.ndarray:
    return origins[np.unique(np.linspace(0, len(origins) - 1, most).round().astype(int))]


@dataclass
class Trial:
    """Hands a model no more than it may know, and times it."""

    model: Model
    everything: History
    task: Task
    rehearse: bool
    rehearsal: np.ndarray | None = None
    fit_seconds: float = 0.0
    predict_seconds: float = 0.0

    def forecasts(self, context: Context) -> Iterator[tuple[np.ndarray, Forecast]]:
        """Batches of origins, each with its forecast."""
        groups = self.task.origins[:, None] if self.task.refit else self.task.origins[None]
        conformal: Conformal | None = None  # kept from the last fit where a refit's validation block is one gap
        for index, group in enumerate(groups):
            # With refitting, the validation block moves along with the origin.
            terms = replace(context, validation_start=context.validation_start + int(group[0] - groups[0, 0]))
            fitting = _within(terms, index / len(groups), FIT_SHARE / len(groups))
            forecaster, rehearsal = self._fit(int(group[0]), fitting)
            for origins in self._batches(group):
                forecast = self._predict(forecaster, origins)
                if origins[0] == group[0] and (forecast.quantiles is None or (self.rehearse and not index)):
                    rehearsal = rehearsal or self._fit_rehearsal(terms)
                    if rehearsal:
                        found = self._rehearse(
                            rehearsal, int(group[0]), terms.validation_start, forecast.quantiles is None
                        )
                        conformal = found or conformal
                yield origins, self._floored(conformal.widen(forecast) if conformal else forecast, origins)
                done = (np.searchsorted(group, origins[-1]) + 1) / len(group)
                context.report(Progress((index + FIT_SHARE + (1 - FIT_SHARE) * done) / len(groups)))

    def _fit(self, origin: int, context: Context) -> tuple[Forecaster, Forecaster | None]:
        """The forecaster and, if fitting gave one, a rehearsal: one that has not learnt the validation block."""
        started, history = time.perf_counter(), self.everything.cut(origin)
        rehearsal: Forecaster | None
        if self.task.protocol == "paper":
            allowed = history if self.model.holds_out else history.cut(context.validation_start)
            forecaster = rehearsal = self.model.fit(allowed, context)
        elif self.model.holds_out:
            rehearsal = self.model.fit(history, replace(context, extends=True))
            forecaster = rehearsal.extend(history)
        else:
            forecaster, rehearsal = self.model.fit(history, context), None
        self.fit_seconds += time.perf_counter() - started
        return forecaster, rehearsal

    def _fit_rehearsal(self, context: Context) -> Forecaster | None:
        started, history = time.perf_counter(), self.everything.cut(context.validation_start)
        quiet = replace(context, report=lambda progress: None, notes=[], details={})
        rehearsal = None if self.model.objection(history, quiet) else self.model.fit(history, quiet)
        self.fit_seconds += time.perf_counter() - started
        return rehearsal

    def _rehearse(self, rehearsal: Forecaster, origin: int, start: int, calibrate: bool) -> Conformal | None:
        """One pass over the validation block, from `start` to `origin`, serves both a band and an ensemble."""
        keep = origin == self.task.first_origin and self.task.protocol == "rolling"
        for_band = self._calibration_origins(origin, start) if calibrate else np.zeros(0, int)
        origins = np.union1d(for_band, rehearsal_origins(self.task)) if keep else for_band
        if not len(origins):
            return None
        points = np.concatenate([self._floored(self._predict(rehearsal, o), o).point for o in self._batches(origins)])
        if keep:
            self.rehearsal = points[np.isin(origins, rehearsal_origins(self.task))]
        return self._calibrate(points[np.isin(origins, for_band)], for_band, origin) if calibrate else None

    def _calibration_origins(self, origin: int, start: int) -> np.ndarray:
        horizon = self.task.horizon
        # Whole horizons where the block has room, and otherwise as much of each as falls inside it.
        last = max(origin - horizon, (start + origin - 1) // 2)
        most = int(np.clip(CALIBRATION_POINTS // (len(self.task.targets) * horizon), 3, CALIBRATION_ORIGINS))
        candidates = np.arange(start, last + 1)
        # Errors from a Sunday differ from those from a Tuesday, so keep to the scored origins' point of the season.
        alike = candidates[(origin - candidates) % np.gcd(self.task.step, self.task.season) == 0]
        return _spread(alike if len(alike) >= 3 else candidates, most)

    def _calibrate(self, points: np.ndarray, origins: np.ndarray, end: int) -> Conformal | None:
        """Quantiles from the errors of `points`, as far as they were known at `end`."""
        past = self.everything.values[self.everything.targets, :end]
        errors = fair_outcomes(past, origins, self.task.horizon) - points
        return Conformal.calibrate(errors, _variability(past, self.task.season), self.task.levels)

    def _batches(self, origins: np.ndarray) -> list[np.ndarray]:
        size = BATCH_POINTS // (len(self.task.targets) * self.task.horizon)
        return [origins[part] for part in slices(len(origins), size)]

    def _predict(self, forecaster: Forecaster, origins: np.ndarray) -> Forecast:
        started = time.perf_counter()
        forecast = forecaster.predict(self.everything.cut(int(origins[-1])), origins)
        self.predict_seconds += time.perf_counter() - started
        forecast.check((len(origins), len(self.task.targets), self.task.horizon), len(self.task.levels))
        return forecast

    @cached_property
    def _first_negative(self) -> np.ndarray:
        negative = self.everything.values[self.everything.targets] < 0
        return np.where(negative.any(axis=1), negative.argmax(axis=1), np.inf)

    def _floored(self, forecast: Forecast, origins: np.ndarray) -> Forecast:
        """No negative forecast for a series that had never been negative by the origin."""
        floor = np.where(self._first_negative < origins[:, None], -np.inf, 0.0)[..., None]
        quantiles = None if forecast.quantiles is None else np.maximum(forecast.quantiles, floor[..., None])
        return Forecast(np.maximum(forecast.point, floor), quantiles)


def _variability(past: np.ndarray, season: int) -> np.ndarray:
    """[series]: the seasonal-naive MAE. A series too new to have one is taken to vary like the others, for its size."""
    scales = naive_scales(past, season, np.array([past.shape[1]]))[0]
    new, sizes = np.isnan(scales), location_and_scale(np.abs(past))[0][:, 0]
    if new.any() and (others := ~new & (sizes > 0)).any():
        scales[new] = sizes[new] * np.median(scales[others] / sizes[others])
    return scales


def _within(context: Context, start: float, share: float) -> Context:
    """A context whose progress from 0 to 1 fills one stretch of the whole."""
    return replace(context, report=lambda step: context.report(replace(step, fraction=start + share * step.fraction)))
