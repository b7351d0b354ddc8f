"""What goes with a run or a suite when it is deleted."""

import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tccast.core.errors import InputError
from tccast.results.spec import RunSpec
from tccast.runs.jobs.runner import Runner
from tccast.runs.run_job import RunJob
from tccast.runs.store import workspace
from tccast.runs.store.folder import RunFolder, suite_folder
from tccast.runs.suite import Suite


def delete(job: RunJob | Suite) -> None:
    """The last run on a data set takes the data with it, and the forecasts and sweeps that were made from it."""
    with workspace.lock():
        specs = _readable_specs()
        if isinstance(job, Suite):
            _remove_suites([job.id], specs)
        else:
            _remove_run(job, specs)
        _remove_unused_datasets()


def free_space() -> None:
    """Delete finished suites, and data sets that no run needs."""
    with workspace.lock():
        finished = [suite.id for suite in Suite.all() if suite.listing()["status"] == "done"]
        _remove_suites(finished, _readable_specs())
        _remove_unused_datasets()


def _readable_specs() -> dict[Path, RunSpec]:
    specs = {}
    for run in RunFolder.all():
        with suppress(InputError):
            specs[run.path] = run.spec
    return specs


def _remove_run(run: RunJob, specs: dict[Path, RunSpec]) -> None:
    run.folder.check_exists()
    deleted = specs.pop(run.folder.path, None)
    _remove(run.folder.path)
    if deleted and deleted.suite:
        _remove_suites([deleted.suite], specs)
    elif deleted and all(spec.suite or spec.dataset != deleted.dataset for spec in specs.values()):
        _remove_suites({spec.suite for spec in specs.values() if spec.made_from == deleted.dataset}, specs)


def _remove_suites(ids: Iterable[str], specs: dict[Path, RunSpec]) -> None:
    for suite_id in ids:
        _remove(suite_folder(suite_id))
        for path, spec in specs.items():
            if spec.suite == suite_id:
                _remove(path)


def _remove(folder: Path) -> None:
    if folder.exists():
        Runner(folder).cancel()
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
