"""A named set of runs that are done as one job: a study, a lesson, a sweep or a forecast of the future."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd
from filelock import FileLock
from pydantic import BaseModel

from tccast.core.errors import InputError
from tccast.core.status import Standing
from tccast.evaluation.metrics import METRICS
from tccast.results.results import Results
from tccast.results.rows import standing_of
from tccast.runs.jobs.job import Job
from tccast.runs.jobs.runner import Runner
from tccast.runs.run_job import Proposal, RunJob, launch
from tccast.runs.store import workspace
from tccast.runs.store.folder import RunFolder, suite_folder
from tccast.runs.store.provenance import cache_key

_IDENTITY: dict[str, Any] = {
    "include": {"dataset", "task", "options", "entries"},
    "exclude": {"entries": {"__all__": {"changes"}}},  # a setting may be spelt out or left at its default
}
_COLUMNS = ["case", "model", "title", "ranked_by", "error", *METRICS, "mae_sd", "mse_sd", "seconds"]


class Cover(BaseModel, frozen=True):
    """Format 1 has none."""

    kind: str = "suite"
    title: str = "From an earlier tccast"
    made_from: str = ""  # see RunSpec


@dataclass(frozen=True)
class SuiteResults:
    """A suite at one moment. It has no cases before it is started."""

    cases: dict[str, Results]

    @property
    def standing(self) -> Standing:
        if not self.cases:
            return Standing(None)
        unfinished = [one.status for one in self.cases.values() if one.status not in ("done", "failed")]
        doing = (f"{one.running.entry.title}, {case}" for case, one in self.cases.items() if one.running)
        rows = [row for one in self.cases.values() for row in one.rows]
        return standing_of(unfinished[-1] if unfinished else "done", rows, next(doing, ""))

    def table(self) -> pd.DataFrame:
        """One row for each finished model in each case. `error` is what the case is ranked by; `_sd` is over seeds."""
        records = [
            {
                **row.record(),
                "case": case,
                "ranked_by": results.metric,
                "error": row.metric(results.metric),
                "mae_sd": row.spread("mae"),
                "mse_sd": row.spread("mse"),
            }
            for case, results in self.cases.items()
            for row in results.rows
            if row.done
        ]
        return pd.DataFrame(records, columns=_COLUMNS).astype(dict.fromkeys(_COLUMNS[4:], float))


@dataclass
class Suite(Job):
    id: str
    cover: Cover
    proposals: Mapping[str, Proposal] = field(default_factory=dict)  # by case; none if it was opened by its id

    def __post_init__(self) -> None:
        self.runner = Runner(suite_folder(self.id))
        self._index = self.runner.folder / "runs.json"
        self._own_models = {
            name: model for proposal in self.proposals.values() for name, model in proposal.own_models.items()
        }

    @classmethod
    def of(cls, kind: str, title: str, proposals: Mapping[str, Proposal], made_from: str = "") -> Self:
        """Equal proposals are the same suite, so asking again finds it."""
        parts = {case: proposal.spec.model_dump(mode="json", **_IDENTITY) for case, proposal in proposals.items()}
        # A user's own model may have changed since it last ran.
        fresh = time.time_ns() if any(proposal.own_models for proposal in proposals.values()) else None
        return cls(cache_key(parts, made_from, fresh), Cover(kind=kind, title=title, made_from=made_from), proposals)

    @classmethod
    def find(cls, suite_id: str) -> Self | None:
        if not re.fullmatch(r"[0-9a-f]{20}", suite_id) or not (suite_folder(suite_id) / "runs.json").exists():
            return None
        with suppress(OSError, ValueError):
            return cls(suite_id, Cover.model_validate_json((suite_folder(suite_id) / "cover.json").read_bytes()))
        return cls(suite_id, Cover())

    @classmethod
    def all(cls) -> list[Self]:
        """Newest first."""
        found = filter(None, (cls.find(path.name) for path in workspace.folder("suites").glob("*")))
        dated = [(runs[0], suite) for suite in found if (runs := [run.id for run in suite.runs().values()])]
        return [suite for _, suite in sorted(dated, key=lambda pair: pair[0], reverse=True)]

    @property
    def seconds(self) -> float:
        """An estimate for all of it, as if nothing were cached."""
        return sum(proposal.seconds for proposal in self.proposals.values())

    def runs(self) -> dict[str, RunJob]:
        """By case. Empty before it is started."""
        try:
            ids = json.loads(self._index.read_bytes())
            return {case: RunJob(RunFolder.find(run_id), self._own_models) for case, run_id in ids.items()}
        except (OSError, ValueError):
            return {}

    def results(self) -> SuiteResults:
        return SuiteResults({case: run.results() for case, run in self.runs().items()})

    def standing(self) -> Standing:
        return self.results().standing

    def listing(self) -> dict[str, Any]:
        """One line of the history, like a run's."""
        first = next(iter(self.runs().values())).listing()
        try:
            status: str | None = self.standing().status
        except InputError:
            status = "damaged"
        return {
            **first,
            "run": self.id,
            "kind": self.cover.kind,
            "title": self.cover.title,
            "status": status,
            "best": None,
        }

    def start(self) -> Self:
        workspace.check_writable()
        self.runner.folder.mkdir(exist_ok=True)
        with FileLock(self.runner.folder / "index.lock"):  # two tabs may press the same button
            if not (runs := self.runs()):
                self._create()
            elif not self.standing().active:
                for run in runs.values():
                    _discard_plug_ins(run.folder)
                launch(list(runs.values()), again=True)
        return self

    def _create(self) -> None:
        if not self.proposals:
            raise InputError(f"{self.cover.title} has been deleted.")
        runs = {case: proposal.save(self.id, self.cover.made_from) for case, proposal in self.proposals.items()}
        workspace.write_text(self.runner.folder / "cover.json", self.cover.model_dump_json())
        workspace.write_text(self._index, json.dumps({case: run.id for case, run in runs.items()}))
        launch(list(runs.values()))


def _discard_plug_ins(folder: RunFolder) -> None:
    """The key knows a plug-in's own package, but not what else it imports or reads."""
    for unit in folder.units:
        if not unit.entry.built_in:
            folder.discard(unit)
