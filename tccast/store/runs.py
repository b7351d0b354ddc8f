"""A run is a folder: a specification that is written once, and files that appear as the work is done."""

import json
import re
import secrets
import shutil
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, Field, ValidationError

from tccast.core.dataset import About, Dataset
from tccast.core.errors import InputError
from tccast.core.options import RunOptions, TaskOptions
from tccast.core.task import Task
from tccast.evaluation.advice import Advice
from tccast.store import workspace
from tccast.store.archive import Damaged
from tccast.store.datasets import load_dataset
from tccast.store.provenance import cache_key
from tccast.store.results import Losses, Result, open_result

FORMAT = 1
_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{4}")
Record = TypeVar("Record", bound=BaseModel)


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
    advice: Advice  # given before any result was known
    example: str = ""
    suite: str = Field("", pattern=r"^([0-9a-f]{20})?$")  # the study, lesson or forecast whose job does this run
    versions: dict[str, str]
    hardware: str


@dataclass(frozen=True)
class Unit:
    """The unit of work: one entry with one seed."""

    position: int
    entry: Entry
    seed: int

    @property
    def slot(self) -> str:
        return f"{self.position}-{self.seed}"


class Stop(BaseModel, frozen=True):
    """Why a unit has no result."""

    status: Literal["skipped", "failed"]
    reason: str


class Pulse(BaseModel):
    """How far a running unit has come."""

    started: float  # seconds since the epoch
    fraction: float = 0.0
    losses: Losses = Losses()


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def create(cls, spec: RunSpec) -> Self:
        run = cls(workspace.folder("runs") / f"{spec.created:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}")
        try:
            run.path.mkdir()
        except FileExistsError:  # a study makes dozens in one second
            return cls.create(spec)
        (run.path / "results").mkdir()
        try:
            run.write_spec(spec)
        except OSError:
            shutil.rmtree(run.path)
            raise
        return run

    @classmethod
    def find(cls, run_id: str) -> Self:
        if not _ID.fullmatch(run_id) or not (workspace.folder("runs") / run_id).is_dir():
            raise InputError(f"There is no run '{run_id}' in {workspace.home()}. `tccast runs` lists those there are.")
        return cls(workspace.folder("runs") / run_id)

    @classmethod
    def all(cls) -> list[Self]:
        """Newest first."""
        paths = sorted(workspace.folder("runs").iterdir(), reverse=True)
        return [cls(path) for path in paths if _ID.fullmatch(path.name)]

    @cached_property
    def spec(self) -> RunSpec:
        try:
            stored = json.loads((self.path / "spec.json").read_bytes())
            if stored["format"] <= FORMAT:
                return RunSpec.model_validate(stored)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise Damaged(f"Run {self.path.name} is damaged: its spec.json cannot be read. Delete the run.") from error
        raise InputError(
            f"Run {self.path.name} was saved by a newer tccast (format {stored['format']}). Upgrade tccast."
        )

    def write_spec(self, spec: RunSpec) -> None:
        workspace.write_text(self.path / "spec.json", spec.model_dump_json(indent=1))
        self.spec = spec

    @cached_property
    def dataset(self) -> Dataset:
        return load_dataset(self.spec.dataset, self.spec.about)

    @property
    def units(self) -> list[Unit]:
        return [Unit(position, entry, seed) for position, entry in enumerate(self.spec.entries) for seed in entry.seeds]

    def pending(self) -> list[Unit]:
        return [unit for unit in self.units if not (self.result(unit) or self.stop(unit))]

    def result(self, unit: Unit) -> Result | None:
        whole = filter(None, map(open_result, (self.path / "results").glob(f"{unit.slot}.*.npz")))
        return max(whole, key=lambda result: result.modified, default=None)

    def is_member(self, unit: Unit) -> bool:
        """Whether an ensemble of this run weighs the unit's forecasts."""
        return unit.seed == unit.entry.seeds[0] and any(unit.entry.name in one.members for one in self.spec.entries)

    def result_path(self, unit: Unit) -> Path:
        """The name carries the cache key, so that every run's results are the cache."""
        return self.path / "results" / f"{unit.slot}.{self._key(unit)}.npz"

    def reuse_result(self, unit: Unit) -> bool:
        """Copy an equal unit's result from any run."""
        if unit.entry.members or not unit.entry.built_in:
            return False
        equal = filter(None, map(open_result, self.path.parent.glob(f"*/results/*.{self._key(unit)}.npz")))
        earlier = next((one for one in equal if one.rehearsal is not None or not self.is_member(unit)), None)
        if earlier:
            with workspace.atomic(self.result_path(unit)) as draft:
                shutil.copyfile(earlier.path, draft)
        return bool(earlier)

    def stop(self, unit: Unit) -> Stop | None:
        return self._read(unit, Stop)

    def pulse(self, unit: Unit) -> Pulse | None:
        return self._read(unit, Pulse)

    def record(self, unit: Unit, record: Stop | Pulse) -> None:
        workspace.write_text(self._record_path(unit, type(record)), record.model_dump_json())

    def forget(self, unit: Unit) -> None:
        """Let the unit be tried again."""
        for kind in (Stop, Pulse):
            self._record_path(unit, kind).unlink(missing_ok=True)

    def to_do(self) -> list[Unit]:
        """The pending units, less those that the cache answers, and the finished ones that an ensemble needs again.

        An ensemble is weighed again after a member lands, and a member is fitted again if it has no validation
        forecasts. Their results stand until the new ones replace them.
        """
        missing = [unit for unit in self.pending() if not self.reuse_result(unit)]
        names, weighed = {unit.entry.name for unit in missing}, {name for one in missing for name in one.entry.members}

        def again(unit: Unit) -> bool:
            result, wanted = self.result(unit), unit.entry.name in weighed and self.is_member(unit)
            return result is not None and bool((wanted and result.rehearsal is None) or names & {*unit.entry.members})

        return [unit for unit in self.units if unit in missing or again(unit)]

    def _key(self, unit: Unit) -> str:
        spec, entry = self.spec, unit.entry
        device = spec.options.device if "torch" in entry.libraries else None
        return cache_key(
            spec.dataset, spec.task.model_dump(), entry.model, entry.settings, unit.seed, device, spec.options.cluster
        )

    def _record_path(self, unit: Unit, kind: type[BaseModel]) -> Path:
        return self.path / "results" / f"{unit.slot}.{kind.__name__.lower()}.json"

    def _read(self, unit: Unit, kind: type[Record]) -> Record | None:
        try:
            return kind.model_validate_json(self._record_path(unit, kind).read_bytes())
        except (OSError, ValidationError):
            return None


def suite_folder(key: str) -> Path:
    return workspace.folder("suites") / key
