"""The work of one run, and its results as they stand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import Any, Self

import cloudpickle
import numpy as np

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError
from tccast.core.model import Model
from tccast.core.status import Standing, Status
from tccast.evaluation.metrics import Scores, score
from tccast.evaluation.protocols import protocol_of
from tccast.results.result import Result
from tccast.results.results import Results
from tccast.results.rows import Row
from tccast.results.spec import Entry, RunSpec
from tccast.runs.jobs.job import Job, OnStanding
from tccast.runs.jobs.runner import Runner
from tccast.runs.jobs.scheduler import check_scheduler
from tccast.runs.store.folder import RunFolder, Stop, suite_folder
from tccast.runs.store.outputs import protect
from tccast.runs.workers import comparison

IMPORT_SECONDS = 1.5
_UNFINISHED = {
    "cancelled": "Cancelled. Resume the run to finish it.",
    "interrupted": "Its process ended before the result was saved. Resume the run to finish it.",
}


class RunJob(Job):
    """Everything but the data is read afresh at each call."""

    survives_kill = True  # it can be found in the history

    def __init__(self, folder: RunFolder, own_models: Mapping[str, Model] | None = None) -> None:
        self.folder, self.id = folder, folder.path.name
        self.own_models = own_models or {}  # a user's classes are never saved, so only this process has them
        try:
            self.suite = folder.spec.suite
        except InputError:  # a damaged run can still be listed and deleted
            self.suite = ""
        self.runner = Runner(suite_folder(self.suite) if self.suite else folder.path)

    @classmethod
    def open(cls, run_id: str) -> Self:
        return cls(RunFolder.find(run_id))

    @classmethod
    def all(cls) -> list[Self]:
        """Newest first, without those that belong to a suite."""
        return [run for run in map(cls, RunFolder.all()) if not run.suite]

    def results(self) -> Results:
        # The runner first: if it ends in between, its last result is seen too, and nothing looks interrupted.
        waiting, spec = self.runner.status, self.folder.fresh_spec()
        rows = tuple(self._row(entry, waiting) for entry in spec.entries)
        statuses = {row.status for row in rows}
        status: Status = "done" if "done" in statuses else "failed"
        if not statuses <= {"done", "skipped", "failed"}:
            status = waiting
        return Results(self.id, spec, status, rows, self._error_units, lambda: self.folder.dataset)

    def standing(self) -> Standing:
        return self.results().standing

    def listing(self) -> dict[str, Any]:
        """One line of the history. A damaged run gives one too."""
        try:
            results = self.results()
        except InputError as error:
            return {"run": self.id, "kind": "run", "title": str(error), "status": "damaged", "models": [], "best": None}
        return {
            "run": self.id,
            "kind": "run",
            "title": results.spec.title,
            "status": results.status,
            "models": [row.entry.name for row in results.rows],
            "best": results.ranked[0].entry.name if results.ranked else None,
            "created": results.spec.created.isoformat(timespec="seconds"),
            "data": results.spec.about.title,
            "horizon": results.task.horizon,
        }

    def start(self) -> Self:
        """Cancelled, interrupted, failed and skipped models are tried again, without a time limit."""
        with self.folder.locked() as spec:
            if not self.standing().active:
                self._write_options(spec, time_limit=None)
                launch([self], again=True)
        return self

    def wait(self, on_standing: OnStanding | None = None) -> Self:
        super().wait(on_standing)
        if not self.suite:
            self.runner.wait_until_ended()  # so that the caller has the folder to itself
        return self

    def skip(self, name: str) -> None:
        """Give up on one model, perhaps one that hangs, and let the others go on."""
        self.results().row(name)  # refuses an unknown name
        with self.folder.locked():
            for unit in self.folder.pending():
                if unit.entry.name == name:
                    self.folder.record(unit, Stop(status="skipped", reason="You skipped it. Resume the run to try it."))

    def rename(self, name: str) -> None:
        with self.folder.locked() as spec:
            self._write_options(spec, name=name)

    def _write_options(self, spec: RunSpec, **changes: Any) -> None:
        self.folder.write_spec(spec.model_copy(update={"options": spec.recipe.with_options(**changes).options}))

    @cached_property
    def _error_units(self) -> np.ndarray:
        task = self.folder.spec.task
        if not protocol_of(task).error_unit:  # plain errors need no data set, and so none is read
            return np.ones(len(task.targets))
        return protocol_of(task).error_units(self.folder.dataset, task)

    def _row(self, entry: Entry, waiting: Status) -> Row:
        """`waiting` is the runner's status, which unfinished work takes on."""
        found = [(unit, self.folder.result(unit)) for unit in self.folder.units if unit.entry is entry]
        results = tuple(result for _, result in found if result)
        missing = [unit for unit, result in found if result is None]
        if not missing:
            scores = [_scores(result, self._error_units.tobytes()) for result in results]
            undefined = " ".join(dict.fromkeys(scores[0].reasons.values()))
            return Row(entry, "done", undefined or None, results, tuple(one.values for one in scores))
        stops = [self.folder.stop(unit) for unit in missing]
        if all(stops) and stops[0]:
            return Row(entry, stops[0].status, stops[0].reason, results)
        if waiting != "running":
            return Row(entry, waiting, _UNFINISHED.get(waiting), results)
        pulse = self.folder.pulse(missing[stops.index(None)])
        return Row(entry, "running" if pulse or results else "queued", None, results, pulse=pulse)


@lru_cache(maxsize=512)  # a watched run is read several times a second
def _scores(result: Result, units: bytes) -> Scores:
    return score(result.errors, np.frombuffer(units))


@dataclass(frozen=True)
class Proposal:
    """A run that has been checked but not saved."""

    dataset: Dataset
    spec: RunSpec
    objections: dict[str, str]  # by entry name
    models: dict[str, Model]
    own_models: dict[str, Model]

    def downloads(self) -> list[str]:
        """A sentence for each model that must fetch something first."""
        sizes = ((entry.title, self.models[entry.name].download_size()) for entry in self.spec.entries)
        return [f"{title} will first download its weights ({size})." for title, size in sizes if size]

    def with_stretches(self, stretches: Mapping[str, tuple[float, ...]]) -> Self:
        entries = (entry.model_copy(update={"stretch": stretches.get(entry.name, ())}) for entry in self.spec.entries)
        return replace(self, spec=self.spec.model_copy(update={"entries": tuple(entries)}))

    @property
    def seconds(self) -> float:
        entries = [entry for entry in self.spec.entries if entry.name not in self.objections]
        imports = IMPORT_SECONDS * len({entry.libraries for entry in entries if entry.libraries})
        return imports + sum(entry.estimated_seconds * len(entry.seeds) for entry in entries)

    def save(self, suite: str = "", made_from: str = "") -> RunJob:
        if self.spec.options.cluster:
            check_scheduler(self.spec.options.cluster)
        _pickled(self.own_models)  # refused before there is a run that could never start
        folder = RunFolder.create(self.spec.model_copy(update={"suite": suite, "made_from": made_from}), self.dataset)
        if not suite:
            protect(self.spec.about.source)
        for unit in folder.units:
            if reason := self.objections.get(unit.entry.name):
                folder.record(unit, Stop(status="skipped", reason=reason))
        return RunJob(folder, self.own_models)

    def start(self) -> RunJob:
        launch([run := self.save()])
        return run


def launch(runs: Sequence[RunJob], again: bool = False) -> None:
    """Take what the cache has, and give the rest to one runner. With `again`, failed and skipped units count too."""
    runs[0].runner.wait_until_ended()  # with its last result saved, a runner takes a moment to let go
    waiting = []
    for run in runs:
        folder = run.folder
        for unit in folder.units if again else folder.pending():
            folder.forget(unit)
        folder.take_from_cache()
        if folder.pending():
            waiting.append(folder.path)
    if waiting:
        own_models = _pickled({name: model for run in runs for name, model in run.own_models.items()})
        runs[0].runner.start(partial(comparison.work, waiting, own_models))


def _pickled(models: Mapping[str, Model]) -> dict[str, bytes]:
    pickled = {}
    for name, model in models.items():
        try:
            pickled[name] = cloudpickle.dumps(model)
        except Exception as error:  # each object's own `__reduce__` chooses what to raise
            raise InputError(
                f"{name} cannot be sent to a process of its own: {error}. "
                "Open files, locks and connections inside its `fit`, not in its class or its module."
            ) from error
    return pickled
