"""Does a run's missing units in order, each in a process of its own."""

import importlib
import pickle
import time
import traceback
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from tccast.core.errors import Unsuitable
from tccast.core.model import Model, Progress
from tccast.core.processes import run_in_child
from tccast.evaluation.backtest import backtest, context_for
from tccast.models.catalogue import find
from tccast.profiling.peak import PeakMemory
from tccast.store.results import Costs, save_result
from tccast.store.runs import Pulse, RunFolder, Stop, Unit

PULSE_SECONDS = 0.25
OwnModels = Mapping[str, bytes]  # by entry name; still pickled, so that their imports stay in their own process


def work(path: Path, own_models: OwnModels) -> None:
    run = RunFolder(path)
    # An equal run may have finished while this one was queued.
    units = [unit for unit in run.pending() if not run.reuse_result(unit)]
    for libraries, group in groupby(units, key=lambda unit: unit.entry.libraries):
        batch = list(group)
        run.record(batch[0], Pulse(started=time.time()))
        _fail_unfinished(run, batch, run_in_child(_with_libraries, path, libraries, batch, own_models))


def _with_libraries(path: Path, libraries: tuple[str, ...], units: list[Unit], own_models: OwnModels) -> None:
    """torch and LightGBM crash together on macOS, so each set of libraries gets a process."""
    run = RunFolder(path)
    for library in libraries:
        with suppress(Exception):  # each unit meets the fault again, and reports it in its own row
            importlib.import_module(library)
    for unit in units:
        _fail_unfinished(run, [unit], run_in_child(_attempt, path, unit, own_models))


def _fail_unfinished(run: RunFolder, units: list[Unit], exit_code: int) -> None:
    cause = "was killed, most likely for lack of memory" if exit_code == -9 else f"crashed with exit code {exit_code}"
    for unit in units:
        if exit_code and not (run.result(unit) or run.stop(unit)):
            run.record(unit, Stop(status="failed", reason=f"Its process {cause}. Resume the run to try it again."))


def _attempt(path: Path, unit: Unit, own_models: OwnModels) -> None:
    run = RunFolder(path)
    try:
        _evaluate(run, unit, build_model(unit, own_models))
    except Unsuitable as reason:
        run.record(unit, Stop(status="skipped", reason=str(reason)))
    except Exception as error:
        traceback.print_exc()
        run.record(unit, Stop(status="failed", reason=f"{type(error).__name__}: {error}"))


def build_model(unit: Unit, own_models: OwnModels) -> Model:
    entry = unit.entry
    if entry.name in own_models:
        return pickle.loads(own_models[entry.name])
    return find(entry.model).model_class(**entry.settings)


def _evaluate(run: RunFolder, unit: Unit, model: Model) -> None:
    for library in model.libraries:
        importlib.import_module(library)
    dataset, spec, reporter = run.dataset, run.spec, _Reporter(run, unit)
    context = replace(context_for(spec.task, unit.seed, spec.options.device), report=reporter)
    with PeakMemory() as memory:
        outcome = backtest(model, dataset, spec.task, context)
    costs = Costs(
        fit_seconds=outcome.fit_seconds,
        predict_seconds=outcome.predict_seconds,
        peak_mb=memory.megabytes,
        losses=reporter.pulse.losses,
        notes=tuple(context.notes),
        details=context.details,
    )
    save_result(run.result_path(unit), outcome, costs)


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
