"""One unit of work with all that it needs, to be done here or on another machine."""

import importlib
import pickle
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from tccast.core.dataset import Dataset
from tccast.core.errors import Unsuitable
from tccast.core.model import Member, Model, Progress
from tccast.core.task import Task
from tccast.evaluation.backtest import backtest, context_for, shard_backtest
from tccast.evaluation.trial import rehearsal_origins
from tccast.models.catalogue import find
from tccast.profiling.peak import PeakMemory
from tccast.results.result import Pulse, ResultHeader
from tccast.results.spec import Entry
from tccast.runs.store.folder import RunFolder, Stop, Unit
from tccast.runs.store.result_files import ResultFile, save_result

PULSE_SECONDS = 0.25
OwnModels = Mapping[str, bytes]  # by entry name; still pickled, so that their imports stay in their own process


def libraries(entry: Entry, own_models: OwnModels) -> tuple[str, ...]:
    """From the code where there is some: a run folder may come from anyone, and must not choose what is imported."""
    if entry.name in own_models:
        return entry.libraries
    return find(entry.model).model_class.libraries if entry.built_in else ()


@dataclass(frozen=True)
class PackedUnit:
    entry: Entry
    own_model: bytes | None
    dataset: Dataset
    task: Task
    seed: int
    device: str
    is_member: bool
    maker: str
    members: Mapping[str, ResultFile] = field(default_factory=dict)
    shard: tuple[str, ...] = ()  # if it is to do only some of the series

    @classmethod
    def of(cls, run: RunFolder, unit: Unit, own_models: OwnModels) -> Self:
        spec, entry = run.spec, unit.entry
        return cls(
            entry,
            own_models.get(entry.name),
            run.dataset,
            spec.task,
            unit.seed,
            spec.options.device,
            run.is_member(unit),
            run.maker(unit),
            run.member_results(unit),
        )

    def attempt(self, destination: Path, on_pulse: Callable[[Pulse], None]) -> Stop | None:
        """Save the result, or say why there is none."""
        try:
            self._evaluate(destination, _Reporter(on_pulse))
        except Unsuitable as reason:
            return Stop(status="skipped", reason=str(reason))
        except MemoryError:
            return OUT_OF_MEMORY
        except Exception as error:
            with suppress(OSError):  # the log's disk may be what failed
                traceback.print_exc()
            return Stop(status="failed", reason=f"{type(error).__name__}: {error}")
        return None

    def _model(self) -> Model:
        if self.own_model:
            return pickle.loads(self.own_model)
        return find(self.entry.model).model_class(**self.entry.settings)

    def _evaluate(self, destination: Path, reporter: "_Reporter") -> None:
        model, task = self._model(), self.task
        for library in model.libraries:
            importlib.import_module(library)
        members = {
            name: Member(task.origins, result.forecast, rehearsal_origins(task), result.rehearsal)
            for name, result in self.members.items()
            if result.rehearsal is not None
        }
        context = replace(context_for(task, self.seed, self.device), report=reporter, members=members)
        with PeakMemory() as memory:
            if self.shard:
                outcome = shard_backtest(model, self.dataset, task, self.shard, context)
            else:
                outcome = backtest(model, self.dataset, task, context, self.is_member, self.entry.stretch)
        spent = [result.header for result in self.members.values()]  # an ensemble pays for every member that it tried
        header = ResultHeader(
            fit_seconds=outcome.fit_seconds + sum(header.fit_seconds for header in spent),
            predict_seconds=outcome.predict_seconds + sum(header.predict_seconds for header in spent),
            peak_mb=max([memory.megabytes, *(header.peak_mb for header in spent)]),
            losses=reporter.pulse.losses,
            notes=tuple(context.notes),
            details=context.details,
            maker=self.maker,
            weighed={name: result.checksum for name, result in self.members.items()},
        )
        save_result(destination, outcome, header)


OUT_OF_MEMORY = Stop(
    status="failed", reason="It ran out of memory. Use fewer series, or a shorter lookback or horizon."
)
OUT_OF_TIME = Stop(status="skipped", reason="It did not finish within the time limit. Resume the run to lift that.")


def crashed(exit_code: int | None) -> Stop:
    cause = "was killed, perhaps for lack of memory" if exit_code == -9 else f"ended with exit code {exit_code}"
    return Stop(status="failed", reason=f"Its process {cause}. Resume the run to try it again.")


class _Reporter:
    """Collects a model's progress, and passes it on a few times a second."""

    def __init__(self, on_pulse: Callable[[Pulse], None]) -> None:
        self.on_pulse, self.pulse, self.passed = on_pulse, Pulse(started=time.time()), 0.0
        self(Progress(0.0))

    def __call__(self, progress: Progress) -> None:
        self.pulse.fraction = max(self.pulse.fraction, progress.fraction)
        losses = self.pulse.losses
        for curve, loss in ((losses.train, progress.train_loss), (losses.validation, progress.validation_loss)):
            # A refit counts its steps from the start again; the first fit's curve is the one kept.
            if progress.step is not None and loss is not None and (not curve or progress.step > curve[-1][0]):
                curve.append((progress.step, loss))
        if time.monotonic() - self.passed > PULSE_SECONDS:
            self.passed = time.monotonic()
            with suppress(OSError):  # Windows refuses to replace a file that is being read; the next pulse will do
                self.on_pulse(self.pulse)
