"""What goes with a run when it is deleted."""

import re
import shutil
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from tccast.core.errors import InputError
from tccast.core.grid import DAY
from tccast.runs.jobs.job import Job
from tccast.runs.store import workspace
from tccast.runs.store.folder import RunFolder, RunSpec, suite_folder
from tccast.workflows.loading import load


def delete(run: RunFolder) -> None:
    """The last run on a data set takes the data with it, and the forecasts and sweeps that were made from it."""
    with workspace.lock():
        run.check_exists()
        others = _readable_specs()
        spec = others.pop(run.path, None)
        _remove(run.path)
        for key in _suites_that_go(spec, others.values()) if spec else ():
            _remove_suite(key, others)
        _remove_unused_datasets()
    sources = {other.about.source for other in others.values() if not other.suite}
    if spec and not spec.suite and spec.about.source not in sources:
        _remove_uploads(spec)


def _readable_specs() -> dict[Path, RunSpec]:
    specs = {}
    for run in RunFolder.all():
        with suppress(InputError):
            specs[run.path] = run.spec
    return specs


def _suites_that_go(deleted: RunSpec, others: Collection[RunSpec]) -> set[str]:
    if deleted.suite:
        return {deleted.suite}
    in_use = {one.dataset for one in others if not one.suite}
    if deleted.dataset in in_use:
        return set()
    return {one.suite for one in others if (one.made_from or one.dataset) not in in_use and _is_made_from(one, deleted)}


def _is_made_from(one: RunSpec, deleted: RunSpec) -> bool:
    """Studies, and lessons on built-in data, are results in their own right and may have taken hours."""
    if one.made_from:
        return one.made_from == deleted.dataset
    return one.about == deleted.about and not deleted.about.key and one.task.protocol == "rolling"


def _remove_suite(key: str, specs: dict[Path, RunSpec]) -> None:
    _remove(suite_folder(key))
    for path, spec in specs.items():
        if spec.suite == key:
            _remove(path)


def _remove(folder: Path) -> None:
    if folder.exists():
        Job(folder).cancel()
        shutil.rmtree(folder)


def _remove_unused_datasets() -> None:
    """Specifications are searched as text, so that a damaged one or a newer tccast's keeps its data too."""
    needed: set[str] = set()
    for run in RunFolder.all():
        with suppress(FileNotFoundError):
            needed.update(re.findall(r"[0-9a-f]{20}", run.spec_path.read_text("utf-8", errors="replace")))
    for path in workspace.folder("datasets").glob("[0-9a-f]*.npz"):
        if path.stem not in needed:
            path.unlink(missing_ok=True)


def _remove_uploads(deleted: RunSpec) -> None:
    """A run keeps no link to its upload, and a recent one may be another visitor's, so each is read to find out."""
    for path in workspace.folder("uploads").glob("[0-9a-f]*"):
        with suppress(InputError, FileNotFoundError):
            if time.time() - path.stat().st_mtime > DAY or _is_source(path, deleted):
                path.unlink()


def _is_source(upload: Path, spec: RunSpec) -> bool:
    return bool(spec.about.source) and load(upload, **spec.about.reading).fingerprint == spec.dataset
