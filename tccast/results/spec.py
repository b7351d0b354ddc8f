"""What a run was asked to do, as it is saved."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from tccast.core.dataset import About
from tccast.core.options import RunOptions, TaskOptions
from tccast.core.task import Task
from tccast.data.options import ReadOptions
from tccast.evaluation.protocols import protocol_of
from tccast.results.recipe import Recipe

FORMAT = 2


class Entry(BaseModel, frozen=True):
    """One row of the table."""

    name: str  # "lstm", or "lstm@wide" where a model appears twice
    model: str  # its name in the catalogue, or a user's class name
    title: str
    settings: dict[str, Any]
    seeds: tuple[int, ...]
    saw: str  # the inputs that it is shown, in words
    uses: tuple[str, ...] = ()
    built_in: bool = True  # other models' code is unknown, so their results are never reused
    libraries: tuple[str, ...] = ()
    estimated_seconds: float = 0.0  # for one seed
    members: tuple[str, ...] = ()  # the entries that it combines
    changes: dict[str, Any] = {}  # the settings that the user chose
    caution: str | None = None
    fingerprint: str = ""  # of what it reads from outside, and of a plug-in's code
    stretch: tuple[float, ...] = ()  # for a forecast: what its band learnt in the backtest


class RunSpec(BaseModel, frozen=True):
    format: int = FORMAT
    created: datetime
    dataset: str = Field(pattern=r"^[0-9a-f]{20}$")
    about: About
    task: Task
    task_options: TaskOptions  # as given, to repeat the run
    options: RunOptions
    entries: tuple[Entry, ...]
    notes: tuple[str, ...] = ()
    example: str = ""
    suite: str = Field("", pattern=r"^([0-9a-f]{20})?$")  # the study, lesson or forecast whose job does this run
    made_from: str = ""  # for a forecast or a sweep: the data set that its own was cut or filled from
    versions: dict[str, str]
    hardware: str

    @property
    def title(self) -> str:
        return self.options.name or self.about.title

    @property
    def recipe(self) -> Recipe:
        """What repeats the run. Defaults that came from the data are written out."""
        settled = self.task.model_dump(include={"horizon", "lookback", "season", "metric"}) | protocol_of(
            self.task
        ).settled(self.task)
        return Recipe(
            source=self.about.source,
            reading=ReadOptions(**self.about.reading),
            task=self.task_options.model_copy(update=settled),
            options=self.options,
            models=tuple(entry.name for entry in self.entries),
            settings={entry.name: entry.changes for entry in self.entries if entry.changes},
            titles={entry.name: entry.title for entry in self.entries},
            example=self.example,
        )
