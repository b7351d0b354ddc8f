"""Does a run's missing units in order, each in a process of its own."""

import importlib
import math
import pickle
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from tccast.core.errors import Unsuitable
from tccast.core.model import Member, Model, Progress
from tccast.core.processes import run_in_child
from tccast.evaluation.backtest import backtest, context_for, rehearsal_origins
from tccast.models.catalogue import BASELINE, find
from tccast.profiling.peak import PeakMemory
from tccast.store.results import Costs, Result, save_result
from tccast.store.runs import Pulse, RunFolder, Stop, Unit

PULSE_SECONDS = 0.25
OwnModels = Mapping[str, bytes]  # by entry name; still pickled, so that their imports stay in their own process


def work(paths: Sequence[Path], own_models: OwnModels) -> None:
    for path in paths:
        run = RunFolder(path)
        deadline = time.time() + (run.spec.options.time_limit or math.inf)
        # An equal run may have finished while this one was queued.
        units = [unit for unit in run.pending() if not run.reuse_result(unit)]
        for libraries, group in groupby(units, key=lambda unit: unit.entry.libraries):
            batch = list(group)
            run.record(batch[0], Pulse(started=time.time()))
            # Each unit keeps the deadline too; this one also cuts a slow import short.
            limit = deadline if libraries else math.inf
            _isolated(run, batch, limit, _with_libraries, path, libraries, batch, own_models, deadline)


def _with_libraries(
    path: Path, libraries: tuple[str, ...], units: list[Unit], own_models: OwnModels, deadline: float
) -> None:
    """torch and LightGBM crash together on macOS, so each set of libraries gets a process."""
    run = RunFolder(path)
    for library in libraries:
        with suppress(Exception):  # each unit meets the fault again, and reports it in its own row
            importlib.import_module(library)
    for unit in units:
        # The baseline and an ensemble's weighing take no time, and a run says little without them.
        exempt = unit.entry.name == BASELINE or unit.entry.members
        _isolated(run, [unit], math.inf if exempt else deadline, _attempt, path, unit, own_models)


def _isolated(
    run: RunFolder, units: list[Unit], deadline: float, function: Callable[..., None], *arguments: Any
) -> None:
    """Call the function in a child process, and give a reason to each unit that it leaves unfinished."""
    exit_code = run_in_child(function, *arguments, stop=lambda: time.time() > deadline)
    if exit_code is None:
        stop = Stop(status="skipped", reason="It did not finish within the time limit. Resume the run to give it more.")
    else:
        cause = "was killed, most likely for lack of memory" if exit_code == -9 else f"ended with exit code {exit_code}"
        stop = Stop(status="failed", reason=f"Its process {cause}. Resume the run to try it again.")
    for unit in units:
        if not (run.result(unit) or run.stop(unit)):
            run.record(unit, stop)


def _attempt(path: Path, unit: Unit, own_models: OwnModels) -> None:
    run = RunFolder(path)
    try:
        _evaluate(run, unit, _model(unit, own_models))
    except Unsuitable as reason:
        run.record(unit, Stop(status="skipped", reason=str(reason)))
    except Exception as error:
        traceback.print_exc()
        run.record(unit, Stop(status="failed", reason=f"{type(error).__name__}: {error}"))


def _model(unit: Unit, own_models: OwnModels) -> Model:
    entry = unit.entry
    if entry.name in own_models:
        return pickle.loads(own_models[entry.name])
    return find(entry.model).model_class(**entry.settings)


def _evaluate(run: RunFolder, unit: Unit, model: Model) -> None:
    for library in model.libraries:
        importlib.import_module(library)
    dataset, spec, reporter = run.dataset, run.spec, _Reporter(run, unit)
    results = _member_results(run, unit)
    members = {
        name: Member(spec.task.origins, result.forecast, rehearsal_origins(spec.task), result.rehearsal)
        for name, result in results.items()
        if result.rehearsal is not None
    }
    context = replace(context_for(spec.task, unit.seed, spec.options.device), report=reporter, members=members)
    with PeakMemory() as memory:
        outcome = backtest(model, dataset, spec.task, context, rehearse=run.is_member(unit))
    spent = [result.costs for result in results.values()]  # an ensemble is charged for every member that it tried
    costs = Costs(
        fit_seconds=outcome.fit_seconds + sum(costs.fit_seconds for costs in spent),
        predict_seconds=outcome.predict_seconds + sum(costs.predict_seconds for costs in spent),
        peak_mb=max([memory.megabytes, *(costs.peak_mb for costs in spent)]),
        losses=reporter.pulse.losses,
        notes=tuple(context.notes),
        details=context.details,
    )
    save_result(run.result_path(unit), outcome, costs)


def _member_results(run: RunFolder, ensemble: Unit) -> dict[str, Result]:
    members = [unit for unit in run.units if unit.entry.name in ensemble.entry.members and run.is_member(unit)]
    return {unit.entry.name: result for unit in members if (result := run.result(unit))}


class _Reporter:
    """Collects a model's progress, and writes it out a few times a second."""

    def __init__(self, run: RunFolder, unit: Unit) -> None:
        self.run, self.unit, self.pulse = run, unit, Pulse(started=time.time())
        self.written = 0.0
        self(Progress(0.0))

    def __call__(self, progress: Progress) -> None:
        self.pulse.fraction = max(self.pulse.fraction, progress.fraction)
        losses = self.pulse.losses
        for curve, loss in ((losses.train, progress.train_loss), (losses.validation, progress.validation_loss)):
            # A refit counts its steps from the start again; the first fit's curve is the one kept.
            if progress.step is not None and loss is not None and (not curve or progress.step > curve[-1][0]):
                curve.append((progress.step, loss))
        if time.monotonic() - self.written > PULSE_SECONDS:
            self.written = time.monotonic()
            with suppress(OSError):  # Windows refuses to replace a file that is being read; the next pulse will do
                self.run.record(self.unit, self.pulse)
