"""A comparison, whether it is queued, running or finished."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self

import cloudpickle
import numpy as np
import pandas as pd

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError, unknown
from tccast.core.history import windows
from tccast.core.keywords import pick
from tccast.core.model import Model
from tccast.core.options import RunOptions
from tccast.core.processes import POLL_SECONDS
from tccast.core.task import Task
from tccast.core.words import listed
from tccast.evaluation.metrics import STAND_INS
from tccast.evaluation.protocols import kept_origins, protocol_of
from tccast.report.sentences import Verdict, hindsight, judge
from tccast.report.wording import describe_task
from tccast.results.rows import Row, fraction_done, read_row
from tccast.results.tables import forecast_table
from tccast.runs import deleting
from tccast.runs.jobs.job import ACTIVE, Job, Status
from tccast.runs.store.bundles import unpack
from tccast.runs.store.folder import RunFolder, RunSpec, Stop, suite_folder
from tccast.runs.store.outputs import Output
from tccast.runs.workers import comparison

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True)
class State:
    """A run at one moment."""

    status: Status
    rows: tuple[Row, ...]
    metric: str  # what the rows are ranked by

    @property
    def active(self) -> bool:
        return self.status in ACTIVE

    @property
    def ranked(self) -> list[Row]:
        """The finished rows, best first."""
        return sorted((row for row in self.rows if row.done), key=lambda row: row.metric(self.metric) or 0.0)

    @property
    def ordered(self) -> list[Row]:
        """All rows: the ranked ones, then the rest."""
        return [*self.ranked, *(row for row in self.rows if not row.done)]

    @property
    def fraction(self) -> float:
        return fraction_done(self.rows)

    @property
    def seconds_left(self) -> float:
        return sum(row.seconds_left for row in self.rows)

    def row(self, name: str) -> Row:
        rows = {row.entry.name: row for row in self.rows}
        if name not in rows:
            raise unknown("model in this run:", name, rows)
        return rows[name]

    def finished(self, name: str) -> Row:
        if not (row := self.row(name)).done:
            raise InputError(f"{name} has no result: it is {row.status}. {row.reason or 'Wait for it to finish.'}")
        return row


class Run:
    """A view of a run folder. Everything but the data is read afresh at each call."""

    def __init__(self, folder: RunFolder, own_models: Mapping[str, Model] | None = None) -> None:
        self.folder = folder
        self.own_models = own_models or {}  # a user's classes are never saved, so only this process has them

    @classmethod
    def open(cls, run_id: str) -> Self:
        return cls(RunFolder.find(run_id))

    @classmethod
    def from_zip(cls, source: Path | str | IO[bytes]) -> Self:
        """Add an exported run to this workspace."""
        return cls(unpack(source))

    @classmethod
    def all(cls) -> list[Self]:
        """Newest first, without the runs that a study, a lesson or a forecast made."""
        runs = (cls(folder) for folder in RunFolder.all())
        return [run for run in runs if run.job.folder == run.folder.path]

    @classmethod
    def in_suites_at_work(cls) -> list[Self]:
        """One unfinished run of each study, lesson, sweep or forecast in the queue. Cancelling it ends all of them."""
        runs = (cls(folder) for folder in RunFolder.all())
        busy = (run for run in runs if run.job.folder != run.folder.path and run.job.status in ACTIVE)
        return list({run.job.folder: run for run in busy if run.folder.pending()}.values())

    def __repr__(self) -> str:
        return f"<Run {self.id}: {self.title}, {self.status}>"

    @property
    def id(self) -> str:
        return self.folder.path.name

    @cached_property
    def job(self) -> Job:
        try:
            return Job(suite_folder(self.spec.suite) if self.spec.suite else self.folder.path)
        except InputError:  # a damaged run can still be deleted
            return Job(self.folder.path)

    @property
    def spec(self) -> RunSpec:
        return self.folder.fresh_spec()

    @property
    def task(self) -> Task:
        return self.spec.task

    @property
    def dataset(self) -> Dataset:
        return self.folder.dataset

    @property
    def title(self) -> str:
        return self.spec.options.name or self.spec.about.title

    @property
    def description(self) -> str:
        data, task = self.spec.about.title, describe_task(self.task, self.dataset.grid)
        return task if self.title == data else f"{data} · {task}"

    @property
    def status(self) -> Status:
        return self.state().status

    @cached_property
    def error_units(self) -> np.ndarray:
        protocol = protocol_of(self.task)
        # Plain errors need no data set, and so none is read.
        return protocol.error_units(self.dataset, self.task) if protocol.error_unit else np.ones(len(self.task.targets))

    def state(self) -> State:
        # The job first: if it ends in between, its last result is seen too, and nothing looks interrupted.
        waiting, units = self.job.status, self.error_units
        rows = tuple(read_row(self.folder, entry, waiting, units) for entry in self.spec.entries)
        statuses = {row.status for row in rows}
        status: Status = "done" if "done" in statuses else "failed"
        if not statuses <= {"done", "skipped", "failed"}:
            status = waiting
        return State(status, rows, self._ranking_metric(rows))

    def _ranking_metric(self, rows: tuple[Row, ...]) -> str:
        task = self.task
        metric = task.metric or protocol_of(task).metric or ("mase" if len(task.targets) > 1 else "mae")
        defined = all(row.metric(metric) is not None for row in rows if row.done)
        return metric if defined else STAND_INS.get(metric, metric)

    def launch(self) -> Self:
        launch([self])
        return self

    def wait(self, on_state: Callable[[State], None] | None = None) -> Self:
        """Block until the run ends. An interrupt cancels it."""
        with self.job.cancelled_on_interrupt(survives_kill=True):
            while (state := self.state()).active:
                if on_state:
                    on_state(state)
                time.sleep(POLL_SECONDS * len(state.rows) ** 0.5)  # watching must not slow what is timed
        if not self.spec.suite:
            self.job.wait_until_ended()  # so that the caller has the folder to itself
        return self

    def cancel(self) -> None:
        """End the run's processes. Finished results stay."""
        if self.state().active:
            self.job.cancel()

    def skip(self, name: str) -> None:
        """Give up on one model, perhaps one that hangs, and let the others go on."""
        self.state().row(name)  # refuses an unknown name
        with self.folder.locked():
            for unit in self.folder.pending():
                if unit.entry.name == name:
                    self.folder.record(unit, Stop(status="skipped", reason="You skipped it. Resume the run to try it."))

    def resume(self) -> Self:
        """Queue what is missing: cancelled, interrupted, failed and skipped models, without a time limit."""
        with self.folder.locked() as spec:
            if not self.state().active:
                self.folder.write_spec(_with_options(spec, time_limit=None))
                launch([self], again=True)
        return self

    def delete(self) -> None:
        """With the last run on a data set go the data, its upload and the forecasts made from it."""
        deleting.delete(self.folder)

    def listing(self) -> dict[str, Any]:
        """One line of the history. A damaged run gives one too."""
        try:
            state = self.state()
        except InputError as error:
            return {"run": self.id, "title": str(error), "status": "damaged", "models": [], "best": None}
        return {
            "run": self.id,
            "title": self.title,
            "status": state.status,
            "models": [entry.name for entry in self.spec.entries],
            "best": state.ranked[0].entry.name if state.ranked else None,
            "created": self.spec.created.isoformat(timespec="seconds"),
            "data": self.spec.about.title,
            "horizon": self.task.horizon,
        }

    def table(self) -> pd.DataFrame:
        """One row a model, best first, indexed by model name."""
        records = [row.record() for row in self.state().ordered]
        return pd.DataFrame(records).set_index("model", drop=False).rename_axis(None)

    def verdict(self) -> Verdict:
        state = self.state()
        verdict = judge(state.ranked, state.metric, self.task, self.error_units)
        absent = [f"{row.entry.title} ({row.status})" for row in state.rows if not row.done]
        return replace(verdict, text=f"{verdict.text} No result from {listed(absent, 3)}.") if absent else verdict

    def hindsight(self) -> str:
        state = self.state()
        return hindsight(self.spec.advice, state.ranked, state.metric)

    def remarks(self) -> list[str]:
        """Every reason and note, with the models that it concerns. Equal ones are said once."""
        titles: dict[str, list[str]] = {}
        rows = self.state().rows
        for row in rows:
            for remark in filter(None, (row.reason, *row.notes)):
                titles.setdefault(remark, []).append(row.entry.title)
        named = (text if len(who) == len(rows) else f"{', '.join(who)}: {text}" for text, who in titles.items())
        return [*self.spec.notes, *named]

    def noise_floor(self) -> float | None:
        """The MAE of the true mean on the scored points: about the best possible. Only simulated data has one."""
        if not self.spec.about.simulated or self.dataset.true_mean is None:
            return None
        rows = self.dataset.rows(self.task.targets)
        noise = np.abs(self.dataset.values[rows] - self.dataset.true_mean[rows]) / self.error_units[:, None]
        return float(np.nanmean(windows(noise, self.task.origins, self.task.horizon)))

    def summary(self) -> dict[str, Any]:
        state, verdict = self.state(), self.verdict()
        return {
            "run": self.id,
            "status": state.status,
            "data": self.spec.about.title,
            "origins": self.task.origin_count,
            **self.task.model_dump(include={"horizon", "lookback", "season", "protocol"}),
            "ranked_by": state.metric,
            "verdict": verdict.text,
            "best": verdict.best and verdict.best.entry.name,
            "tied": [row.entry.name for row in verdict.tied],
            "deep_learning": self.hindsight(),
            "noise_floor_mae": self.noise_floor(),
            "notes": list(self.spec.notes),
            "models": [row.record() for row in state.rows],
        }

    def backtests(self) -> pd.DataFrame:
        """The scored forecasts beside the actual values, in the long layout. With repeats, the first seed's."""
        forecasts = {row.entry.name: row.results[0].forecast for row in self.state().rows if row.done}
        return forecast_table(forecasts, self.dataset, self.task, kept_origins(self.task))

    def forecast(
        self, model: str | None = None, future: pd.DataFrame | Path | str | None = None, force: bool = False
    ) -> pd.DataFrame:
        """Refit a model, by default the best, on all the data, and forecast the steps after it.

        `future` gives the known covariates over the horizon, where the model reads them and the data lacks them.
        `force` accepts values of theirs that are far outside the history. The table's `attrs["notes"]` has the notes.
        """
        from tccast.workflows.forecasting import Future

        asked = Future(self, model)
        suite = asked.suite({"forecast": future}, force).start()
        suite.wait()
        return asked.table(suite.runs()["forecast"])

    def export(self, path: Path | str, scores: bool = False, force: bool = False) -> None:
        """The suffix picks the format. CSV and Parquet hold the forecasts, or with `scores` the table.

        Without `force`, the only file that it replaces is an output of tccast's that has not been edited.
        """
        from tccast.report import exports

        file = Output(path, exports.RUN_FORMATS, [self.spec.about.source], force)
        file.write(exports.run_bytes(self, file.suffix, scores))

    def rename(self, name: str) -> None:
        with self.folder.locked() as spec:
            self.folder.write_spec(_with_options(spec, name=name))

    def plot(self, series: str | None = None, origin: int = -1, models: list[str] | None = None) -> "Figure":
        """The forecasts of one series from one of the kept origins. By default: the best three and the baseline."""
        from tccast.report.figures import forecast_figure

        return forecast_figure(self, self.state(), series, origin, models)


def _with_options(spec: RunSpec, **changes: Any) -> RunSpec:
    return spec.model_copy(update={"options": pick(RunOptions, {**dict(spec.options), **changes})})


def pickled(name: str, model: Model) -> bytes:
    try:
        return cloudpickle.dumps(model)
    except Exception as error:  # each object's own `__reduce__` chooses what to raise
        raise InputError(
            f"{name} cannot be sent to a process of its own: {error}. "
            "Open files, locks and connections inside its `fit`, not in its class or its module."
        ) from error


def launch(runs: Sequence[Run], again: bool = False) -> None:
    """Take what the cache has, and queue the rest as one job. With `again`, failed and skipped units count too."""
    runs[0].job.wait_until_ended()  # with its last result saved, a job takes a moment to let go
    waiting = []
    for run in runs:
        folder = run.folder
        for unit in folder.units if again else folder.pending():
            folder.forget(unit)
        folder.take_from_cache()
        if folder.pending():
            waiting.append(folder.path)
    if waiting:
        own_models = {name: pickled(name, model) for run in runs for name, model in run.own_models.items()}
        runs[0].job.start(partial(comparison.work, waiting, own_models))
