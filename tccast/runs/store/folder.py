"""A run is a folder: a specification, and files that appear as the work is done."""

import json
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Literal, Self, TypeVar

from pydantic import BaseModel, ValidationError

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError
from tccast.core.remedies import LIST_RUNS
from tccast.results.result import Pulse
from tccast.results.spec import FORMAT, Entry, RunSpec
from tccast.runs.store import workspace
from tccast.runs.store.archive import damage_as
from tccast.runs.store.datasets import load_dataset, save_dataset
from tccast.runs.store.provenance import cache_key, digest
from tccast.runs.store.result_files import ResultFile, open_result

_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{4}")
Record = TypeVar("Record", bound=BaseModel)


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


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.spec_path = path, path / "spec.json"
        self._spec: RunSpec | None = None
        self._spec_bytes = b""

    @classmethod
    def create(cls, spec: RunSpec, dataset: Dataset) -> Self:
        with workspace.lock():  # or a deletion might take the data before the run claims it
            save_dataset(dataset)
            run = cls(_new_folder(spec.created))
            try:
                (run.path / "results").mkdir()
                run.write_spec(spec)
            except OSError:
                shutil.rmtree(run.path)
                raise
        return run

    @classmethod
    def find(cls, run_id: str) -> Self:
        if not _ID.fullmatch(run_id) or not (workspace.folder("runs") / run_id).is_dir():
            raise InputError(f"There is no run '{run_id}' in {workspace.home()}. {LIST_RUNS.python}")
        return cls(workspace.folder("runs") / run_id)

    @classmethod
    def all(cls) -> list[Self]:
        """Newest first."""
        paths = sorted(workspace.folder("runs").glob("*"), reverse=True)
        return [cls(path) for path in paths if _ID.fullmatch(path.name)]

    def check_exists(self) -> None:
        if not self.path.is_dir():
            raise InputError(f"Run {self.path.name} has been deleted.")

    @property
    def spec(self) -> RunSpec:
        """As it was last read."""
        return self._spec or self._read_spec()

    def fresh_spec(self) -> RunSpec:
        """As it is on disk. Whoever is watching a run when it is deleted keeps what they last saw."""
        with suppress(InputError):
            self._read_spec()
        return self.spec

    @contextmanager
    def locked(self) -> Iterator[RunSpec]:
        """Yields the specification as it is on disk. Nobody else can change or delete the run meanwhile."""
        with workspace.lock():
            yield self._read_spec()

    def write_spec(self, spec: RunSpec) -> None:
        """Only inside `locked`, and from the specification that it gave."""
        workspace.write_text(self.spec_path, spec.model_dump_json(indent=1))
        self._read_spec()

    def _read_spec(self) -> RunSpec:
        self.check_exists()
        with damage_as(f"Run {self.path.name} is damaged: its spec.json cannot be read. Delete the run."):
            written = self.spec_path.read_bytes()
            if self._spec and written == self._spec_bytes:
                return self._spec
            stored = json.loads(written)
            if stored["format"] <= FORMAT:
                self._spec, self._spec_bytes = RunSpec.model_validate(stored), written
                return self._spec
        raise InputError(
            f"Run {self.path.name} was saved by a newer tccast (format {stored['format']}). Upgrade tccast."
        )

    @cached_property
    def dataset(self) -> Dataset:
        return load_dataset(self.spec.dataset, self.spec.about)

    @property
    def units(self) -> list[Unit]:
        return [Unit(position, entry, seed) for position, entry in enumerate(self.spec.entries) for seed in entry.seeds]

    def pending(self) -> list[Unit]:
        return [unit for unit in self.units if not (self.result(unit) or self.stop(unit))]

    def to_do(self) -> list[Unit]:
        """The pending units, with the finished ones that ensembles need again."""
        pending = self.pending()
        again = [*self._unrehearsed_members(pending), *self._ensembles_awaiting(pending)]
        return [unit for unit in self.units if unit in pending or unit in again]

    def _unrehearsed_members(self, pending: list[Unit]) -> list[Unit]:
        """Those that were fitted before their ensemble was added may have no validation forecasts."""
        members = (member for unit in pending for member in self.members(unit))
        return [member for member in members if (result := self.result(member)) and result.rehearsal is None]

    def _ensembles_awaiting(self, pending: list[Unit]) -> list[Unit]:
        ensembles = (unit for unit in self.units if any(member in pending for member in self.members(unit)))
        return [unit for unit in ensembles if not self.stop(unit)]

    def members(self, unit: Unit) -> list[Unit]:
        """The units whose forecasts an ensemble weighs: the first seed of each member."""
        if not unit.entry.members:
            return []
        return [one for one in self.units if one.entry.name in unit.entry.members and one.seed == one.entry.seeds[0]]

    def is_member(self, unit: Unit) -> bool:
        return any(unit in self.members(one) for one in self.units)

    def member_results(self, unit: Unit) -> dict[str, ResultFile]:
        return {one.entry.name: result for one in self.members(unit) if (result := self.result(one))}

    def maker(self, unit: Unit) -> str:
        """Written into a result, to tie it to its model. Unlike the cache key, it outlasts an upgrade."""
        return digest(self.spec.dataset, unit.entry.model, unit.entry.settings, unit.seed)

    def result(self, unit: Unit) -> ResultFile | None:
        whole = filter(None, map(open_result, (self.path / "results").glob(f"{unit.slot}.*.npz")))
        return max((one for one in whole if self._answers(one, unit)), key=lambda one: one.modified, default=None)

    def _answers(self, result: ResultFile, unit: Unit) -> bool:
        """Whether the unit's model made it and, for an ensemble, from the members' results as they are now."""
        members = self.member_results(unit)
        if result.header.maker is None:
            rehearsed = {name for name, member in members.items() if member.rehearsal is not None}
            return unit.entry.model != "auto" or rehearsed <= result.weights.keys()
        checksums = {name: member.checksum for name, member in members.items()}
        return result.header.maker == self.maker(unit) and result.header.weighed == checksums

    def result_path(self, unit: Unit) -> Path:
        """The name carries the cache key, so that every run's results are the cache."""
        return self.path / "results" / f"{unit.slot}.{self._key(unit)}.npz"

    def take_from_cache(self) -> None:
        """Give each pending unit a copy of an equal unit's result, from any run."""
        for unit in self.pending():
            if earlier := self._cached(unit):
                # That run may be deleted meanwhile.
                with suppress(FileNotFoundError), workspace.atomic(self.result_path(unit)) as draft:
                    shutil.copyfile(earlier.path, draft)

    def _cached(self, unit: Unit) -> ResultFile | None:
        if unit.entry.members or not unit.entry.built_in:
            return None
        equal = filter(None, map(open_result, self.path.parent.glob(f"*/results/*.{self._key(unit)}.npz")))
        usable = (one for one in equal if one.rehearsal is not None or not self.is_member(unit))
        return next((one for one in usable if self._answers(one, unit)), None)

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

    def discard(self, unit: Unit) -> None:
        """Remove all that is in the unit's slot, its result too."""
        for path in (self.path / "results").glob(f"{unit.slot}.*"):
            path.unlink(missing_ok=True)

    def _key(self, unit: Unit) -> str:
        spec, entry = self.spec, unit.entry
        device = spec.options.device if "torch" in entry.libraries else None
        return cache_key(
            self.maker(unit), entry.fingerprint, entry.stretch, spec.task.model_dump(), device, spec.options.cluster
        )

    def _record_path(self, unit: Unit, kind: type[BaseModel]) -> Path:
        return self.path / "results" / f"{unit.slot}.{kind.__name__.lower()}.json"

    def _read(self, unit: Unit, kind: type[Record]) -> Record | None:
        try:
            return kind.model_validate_json(self._record_path(unit, kind).read_bytes())
        except (OSError, ValidationError):
            return None


def _new_folder(created: datetime) -> Path:
    while True:
        path = workspace.folder("runs") / f"{created:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
        with suppress(FileExistsError):  # a study makes dozens in one second
            path.mkdir()
            return path


def suite_folder(key: str) -> Path:
    return workspace.folder("suites") / key
