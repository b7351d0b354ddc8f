"""Fits a model and asks it for forecasts, handing it no more than it may know."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from tccast.core.errors import Unsuitable
from tccast.core.forecast import Forecast
from tccast.core.history import History, fair_outcomes
from tccast.core.model import Context, Forecaster, Model, Progress
from tccast.core.series import slices
from tccast.core.task import Task
from tccast.evaluation.intervals import Conformal, calibration_origins, variability
from tccast.evaluation.protocols import protocol_of, spread
from tccast.evaluation.safeguards import Safeguards

BATCH_POINTS = 1_000_000  # forecast values in memory at once
REHEARSAL_WINDOWS = 48
REHEARSAL_ORIGINS = 8
FIT_SHARE = 0.9  # of the progress bar


def rehearsal_origins(task: Task) -> np.ndarray:
    """The latest origins of the validation block: several for a few series, one for a large panel."""
    last = max(task.validation_start, task.first_origin - task.horizon)
    count = int(np.clip(REHEARSAL_WINDOWS // len(task.targets), 1, REHEARSAL_ORIGINS))
    stride = int(np.clip((last - task.validation_start) // max(count - 1, 1), 1, task.horizon))
    return np.arange(last, task.validation_start - 1, -stride)[:count][::-1]


def rehearsed_sample(task: Task) -> tuple[str, ...]:
    """The series on which a model's own band is tried. A second fit of them all would double its time."""
    count = len(task.targets)
    return tuple(task.targets[row] for row in spread(np.arange(count), max(REHEARSAL_WINDOWS, count // 8)))


@dataclass(frozen=True)
class Fit:
    """A model fitted at an origin."""

    origin: int
    context: Context
    forecaster: Forecaster
    understudy: Forecaster | None  # one that has not learnt the validation block, if fitting gave one


@dataclass
class Trial:
    """The rehearsal is what an understudy forecasts inside the validation block. Bands and ensembles learn from it."""

    model: Model
    everything: History
    task: Task  # of all series, even if `everything` holds only a shard of them
    safeguards: Safeguards
    is_member: bool  # of an ensemble, which needs a rehearsal of every series
    rehearsal: np.ndarray | None = None  # point values from `rehearsal_origins(task)`
    rehearsed_band: np.ndarray | None = None  # the model's own quantiles from there, for `rehearsed_sample(task)`
    conformal: Conformal | None = None  # outlasts a refit whose validation block is one gap
    fit_seconds: float = 0.0
    predict_seconds: float = 0.0

    def forecasts(self, context: Context) -> Iterator[tuple[np.ndarray, Forecast]]:
        """Batches of origins, each with its forecast. The bands have not passed the safeguards."""
        groups = np.array_split(self.task.origins, self.task.fit_count)
        for index, group in enumerate(groups):
            share = _within(context, index / len(groups), 1 / len(groups))
            fit = self._fit(int(group[0]), _within(share, 0, FIT_SHARE))
            for origins, forecast in self._banded(fit, group):
                yield origins, Forecast(self.safeguards.points(forecast.point, origins), forecast.quantiles)
                done = (np.searchsorted(group, origins[-1]) + 1) / len(group)
                share.report(Progress(FIT_SHARE + (1 - FIT_SHARE) * done))

    def _fit(self, origin: int, context: Context) -> Fit:
        # With refitting, the validation block moves along with the origin.
        context = replace(context, validation_start=context.validation_start + origin - self.task.first_origin)
        started, history = time.perf_counter(), self.everything.cut(origin)
        understudy: Forecaster | None
        if not protocol_of(self.task).learns_validation:
            allowed = history if self.model.holds_out else history.cut(context.validation_start)
            forecaster = understudy = self.model.fit(allowed, context)
        elif self.model.holds_out:
            understudy = self.model.fit(history, replace(context, extends=True))
            forecaster = understudy.extend(history)
        else:
            forecaster, understudy = self.model.fit(history, context), None
        self.fit_seconds += time.perf_counter() - started
        return Fit(origin, context, forecaster, understudy)

    def _banded(self, fit: Fit, origins: np.ndarray) -> Iterator[tuple[np.ndarray, Forecast]]:
        """Only a model's first forecast tells whether it has a band of its own."""
        batches = self._predictions(fit.forecaster, origins, self.everything)
        first = next(batches)
        weighed = fit.origin == self.task.first_origin and protocol_of(self.task).keeps_every_forecast
        if first[1].quantiles is None:
            self._rehearse_points(fit, weighed)
        elif weighed and not fit.context.members:  # an ensemble's members have been rehearsed
            self._rehearse_band(fit)
        for batch, forecast in chain([first], batches):
            yield batch, self.conformal.widen(forecast) if self.conformal else forecast

    def _rehearse_points(self, fit: Fit, weighed: bool) -> None:
        """One pass over the validation block serves both a conformal band and an ensemble."""
        for_ensemble = rehearsal_origins(self.task) if weighed else np.zeros(0, int)
        for_band = calibration_origins(self.task, fit.context.validation_start, fit.origin)
        origins = np.union1d(for_band, for_ensemble)
        if not (rehearsed := self._understudy_forecast(fit, origins, self.everything)):
            return
        points = self.safeguards.points(rehearsed.point, origins)
        if weighed:
            self.rehearsal = points[np.isin(origins, for_ensemble)]
        self.conformal = self._calibrate(points[np.isin(origins, for_band)], for_band, fit) or self.conformal

    def _rehearse_band(self, fit: Fit) -> None:
        history, origins = self.everything, rehearsal_origins(self.task)
        sampled = np.isin(np.array(history.series)[history.targets], rehearsed_sample(self.task))
        whole = self.is_member or not self.model.shards
        if not whole:
            history = replace(history, targets=history.targets[sampled])
        if not (rehearsed := self._understudy_forecast(fit, origins, history)):
            return
        if whole:
            self.rehearsal = self.safeguards.points(rehearsed.point, origins)
        if rehearsed.quantiles is not None:
            self.rehearsed_band = rehearsed.quantiles[:, sampled] if whole else rehearsed.quantiles

    def _understudy_forecast(self, fit: Fit, origins: np.ndarray, history: History) -> Forecast | None:
        if not len(origins) or not len(history.targets):
            return None
        understudy = fit.understudy or self._fit_understudy(history, replace(fit.context, origins=len(origins)))
        return (
            Forecast.join([one for _, one in self._predictions(understudy, origins, history)]) if understudy else None
        )

    def _fit_understudy(self, history: History, context: Context) -> Forecaster | None:
        started, history = time.perf_counter(), history.cut(context.validation_start)
        quiet = replace(context, report=lambda progress: None, notes=[], details={})
        try:
            return None if self.model.objection(history, quiet) else self.model.fit(history, quiet)
        except Unsuitable:
            return None
        finally:
            self.fit_seconds += time.perf_counter() - started

    def _calibrate(self, points: np.ndarray, origins: np.ndarray, fit: Fit) -> Conformal | None:
        """Quantiles from the errors of `points` at open steps, as far as they were known at the fit's origin."""
        past = self.everything.values[self.everything.targets, : fit.origin]
        errors = fair_outcomes(past, origins, self.task.horizon) - points
        errors[self.safeguards.closed(origins)] = np.nan
        return Conformal.calibrate(errors, variability(past, self.task.season), self.task.levels, fit.context.aim)

    def _predictions(
        self, forecaster: Forecaster, origins: np.ndarray, history: History
    ) -> Iterator[tuple[np.ndarray, Forecast]]:
        shape = (len(history.targets), self.task.horizon)
        for part in slices(len(origins), BATCH_POINTS // (shape[0] * shape[1])):
            started, batch = time.perf_counter(), origins[part]
            forecast = forecaster.predict(history.cut(int(batch[-1])), batch)
            self.predict_seconds += time.perf_counter() - started
            forecast.check((len(batch), *shape), len(self.task.levels))
            yield batch, forecast


def _within(context: Context, start: float, share: float) -> Context:
    """A context whose progress from 0 to 1 fills one stretch of the whole."""
    return replace(context, report=lambda step: context.report(replace(step, fraction=start + share * step.fraction)))
