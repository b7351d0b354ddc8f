"""Several comparisons that are done as one job: a study, a lesson, a sweep or a forecast of the future."""

import json
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from filelock import FileLock

from tccast.api.run import Run, State, launch
from tccast.core.errors import InputError
from tccast.results.rows import fraction_done
from tccast.runs.jobs.job import ACTIVE, Job, Status
from tccast.runs.store import workspace
from tccast.runs.store.folder import RunFolder, suite_folder
from tccast.runs.store.provenance import cache_key
from tccast.workflows.comparing import Comparison, Draft

POLL_SECONDS = 0.25
_INCIDENTAL = {"entries": {"__all__": {"changes"}}}  # a setting may be spelt out or left at its default


@dataclass(frozen=True)
class SuiteState:
    status: Status | None  # None before it is started
    states: dict[str, State]

    @property
    def active(self) -> bool:
        return self.status in ACTIVE

    @property
    def fraction(self) -> float:
        return fraction_done([row for state in self.states.values() for row in state.rows])

    @property
    def seconds_left(self) -> float:
        return sum(state.seconds_left for state in self.states.values())

    @property
    def problems(self) -> list[str]:
        rows = (row for run in self.states.values() for row in run.rows if row.status in ("failed", "skipped"))
        return list(dict.fromkeys(f"{row.entry.title}: {row.reason}" for row in rows))

    @property
    def stage(self) -> str:
        if self.status == "queued":
            return "Waiting for its turn"
        running = ((label, row) for label, one in self.states.items() for row in one.rows if row.pulse)
        return next((f"{row.entry.title}, {label}" for label, row in running), "Starting")


class Suite:
    """Equal comparisons are the same suite, so asking again finds it, and resumes it if need be."""

    def __init__(self, comparisons: Mapping[str, Comparison]) -> None:
        self.drafts: dict[str, Draft] = {label: comparison.draft() for label, comparison in comparisons.items()}
        self._own_models = {name: model for draft in self.drafts.values() for name, model in draft.own_models.items()}
        fields = {"dataset", "task", "options", "entries", "made_from"}
        parts = {
            label: draft.spec.model_dump(mode="json", include=fields, exclude=_INCIDENTAL)
            for label, draft in self.drafts.items()
        }
        # A user's own model may have changed since it last ran.
        self.key = cache_key(parts, time.time_ns() if self._own_models else None)
        self.job = Job(suite_folder(self.key))
        self._index = self.job.folder / "runs.json"

    @cached_property
    def seconds(self) -> float:
        """An estimate for all of it, as if nothing were cached."""
        return sum(draft.seconds for draft in self.drafts.values())

    def runs(self) -> dict[str, Run]:
        """Empty before it is started."""
        try:
            ids = json.loads(self._index.read_bytes())
            return {label: Run(RunFolder.find(run_id), self._own_models) for label, run_id in ids.items()}
        except (OSError, ValueError):
            return {}

    def state(self) -> SuiteState:
        states = {label: run.state() for label, run in self.runs().items()}
        unfinished = [state.status for state in states.values() if state.status not in ("done", "failed")]
        return SuiteState(unfinished[-1] if unfinished else "done" if states else None, states)

    def start(self) -> Self:
        workspace.check_writable()
        self.job.folder.mkdir(exist_ok=True)
        with FileLock(self.job.folder / "index.lock"):  # two tabs may press the same button
            runs = self.runs()
            if not runs:
                runs = {label: draft.save(self.key) for label, draft in self.drafts.items()}
                workspace.write_text(self._index, json.dumps({label: run.id for label, run in runs.items()}))
                launch(list(runs.values()))
            elif not self.state().active:
                for run in runs.values():
                    _discard_plug_ins(run.folder)
                launch(list(runs.values()), again=True)
        return self

    def wait(self, on_state: Callable[[SuiteState], None] | None = None) -> SuiteState:
        """Block until it ends. An interrupt cancels it, and so does killing this process."""
        with self.job.cancelled_on_interrupt():
            while (state := self.state()).active:
                if on_state:
                    on_state(state)
                time.sleep(POLL_SECONDS * len(self.drafts))  # watching must not slow what is timed
        if state.status != "done":
            raise InputError(f"The work was {state.status}. Ask for it again to resume it.")
        return state


def _discard_plug_ins(folder: RunFolder) -> None:
    """The key knows a plug-in's own package, but not what else it imports or reads."""
    for unit in folder.units:
        if not unit.entry.built_in:
            folder.discard(unit)
