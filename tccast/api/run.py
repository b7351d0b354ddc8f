"""A comparison, whether it is queued, running or finished."""

from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self

import pandas as pd

from tccast.core.status import Status
from tccast.report import exports
from tccast.report.sentences import Verdict, judge
from tccast.results.results import Results
from tccast.results.scorecard import scorecard
from tccast.runs import deleting
from tccast.runs.run_job import RunJob
from tccast.runs.store import bundles
from tccast.runs.store.outputs import Output
from tccast.teaching.advice import hindsight
from tccast.workflows.forecasting import Future
from tccast.workflows.refining import propose_refining

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from tccast.report.picture import Pictures


class Run:
    """A front over a job and its results. Each call looks at the run afresh."""

    def __init__(self, job: RunJob) -> None:
        self.job, self.id = job, job.id

    @classmethod
    def open(cls, run_id: str) -> Self:
        return cls(RunJob.open(run_id))

    @classmethod
    def from_zip(cls, source: Path | str | IO[bytes]) -> Self:
        """Add an exported run to this workspace."""
        return cls(RunJob(bundles.unpack(source)))

    @classmethod
    def all(cls) -> list[Self]:
        """Newest first, without the runs that a study, a lesson or a forecast made."""
        return [cls(job) for job in RunJob.all()]

    def __repr__(self) -> str:
        return "<Run {run}: {title}, {status}>".format(**self.job.listing())

    def results(self) -> Results:
        """The run at this moment, as a value that does not change."""
        return self.job.results()

    @property
    def status(self) -> Status:
        return self.results().status

    def wait(self) -> Self:
        """Block until the run ends. An interrupt cancels it."""
        self.job.wait()
        return self

    def cancel(self) -> None:
        """End the run's processes. Finished results stay."""
        self.job.cancel()

    def resume(self) -> Self:
        """Queue what is missing: cancelled, interrupted, failed and skipped models, without a time limit."""
        self.job.start()
        return self

    def rename(self, name: str) -> None:
        self.job.rename(name)

    def delete(self) -> None:
        """With the last run on a data set go the data and the forecasts made from it."""
        deleting.delete(self.job)

    def table(self) -> pd.DataFrame:
        """One row a model, best first, indexed by model name."""
        return self.results().table()

    def backtests(self) -> pd.DataFrame:
        """The scored forecasts beside the actual values, in the long layout. With repeats, the first seed's."""
        return self.results().backtests()

    def verdict(self) -> Verdict:
        return judge(self.results())

    def scorecard(self, model: str | None = None) -> pd.DataFrame:
        """How a model, by default the recommended one, did on each series."""
        return scorecard(self.results(), model)

    def refine(self, detach: bool = False) -> "Run":
        """A new run that tests the models that are still tied on more of the history."""
        run = Run(propose_refining(self.results(), self.job.own_models).start())
        return run if detach else run.wait()

    def summary(self) -> dict[str, Any]:
        """The document that `--json` prints."""
        results = self.results()
        return {**exports.summary(results), "deep_learning": hindsight(results)}

    def plot(self, series: str | None = None, origin: int = -1, models: list[str] | None = None) -> "Figure":
        """The forecasts of one series from one of the kept origins. By default, the recommended model's."""
        from tccast.report.figures import forecast_figure  # the engine runs without Plotly

        return forecast_figure(self.results(), series, origin, models)

    def diagnostics(self, model: str | None = None, series: str | None = None) -> "Pictures":
        """`residual_acf` and, where the model has them, `coefficients`. By default, of the recommended model."""
        from tccast.report.diagnostics import model_pictures  # the engine runs without Plotly

        return model_pictures(self.results(), model, series)

    def forecast(
        self, model: str | None = None, future: pd.DataFrame | Path | str | None = None, force: bool = False
    ) -> pd.DataFrame:
        """Refit a model, by default the recommended one, on all the data, and forecast the steps after it.

        `future` gives the known covariates over the horizon, where the model reads them and the data lacks them.
        `force` accepts values of theirs that are far outside the history. The table's `attrs["notes"]` has the notes.
        """
        return Future(self.results(), model, self.job.own_models).make(future, force)

    def export(self, path: Path | str, scores: bool = False, force: bool = False, scorecard: bool = False) -> None:
        """The suffix picks the format. CSV and Parquet hold the forecasts, the `scores` or the `scorecard`.

        Without `force`, the only file that it replaces is an output of tccast's that has not been edited.
        """
        formats = exports.TABLE_FORMATS if scorecard else exports.RUN_FORMATS
        file = Output(path, formats, [self.job.folder.spec.about.source], force)
        file.write(run_bytes(self.job, file.suffix, "scorecard" if scorecard else "scores" if scores else "forecasts"))


def run_bytes(run: RunJob, suffix: str, table: exports.Exported) -> bytes:
    if suffix == ".zip":
        return bundles.pack(run.folder)
    results = run.results()
    if suffix == ".html":
        from tccast.report.page import page

        return page(results, hindsight(results)).encode()
    return exports.results_bytes(results, suffix, table)
