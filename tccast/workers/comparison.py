"""Does a run's missing units in order, each in a process of its own."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from pathlib import Path

import psutil

from tccast.core.processes import import_for_good, run_in_child
from tccast.models.catalogue import BASELINE
from tccast.store.archive import Damaged
from tccast.store.runs import Pulse, RunFolder, Stop, Unit
from tccast.workers.assignment import OUT_OF_MEMORY, OUT_OF_TIME, Assignment, OwnModels, crashed, libraries

RESERVE_BYTES = 2**28  # a model is ended before it leaves the machine less than this


def work(paths: Sequence[Path], own_models: OwnModels) -> None:
    for path in paths:
        run = RunFolder(path)
        deadline = time.time() + (run.spec.options.time_limit or math.inf)
        run.take_from_cache()  # again, as an equal run may have finished while this one was queued
        units = run.to_do()
        if run.spec.options.cluster and (remote := [unit for unit in units if not _is_instant(unit)]):
            _work_here(run, [unit for unit in units if unit.entry.name == BASELINE], own_models, deadline)
            # In a child, as the client's threads would make later forks unsafe.
            _isolated(run, remote, math.inf, partial(_on_cluster, path, remote, own_models, deadline))
            units = [unit for unit in units if unit.entry.members]
        _work_here(run, units, own_models, deadline)


def _is_instant(unit: Unit) -> bool:
    """The baseline and an ensemble's weighing take no time, and a run says little without them."""
    return unit.entry.name == BASELINE or bool(unit.entry.members)


def _on_cluster(path: Path, units: list[Unit], own_models: OwnModels, deadline: float) -> None:
    from tccast.workers.cluster import dispatch

    dispatch(RunFolder(path), units, own_models, deadline)


def _work_here(run: RunFolder, units: list[Unit], own_models: OwnModels, deadline: float) -> None:
    for needed, group in groupby(units, key=lambda unit: libraries(unit.entry, own_models)):
        batch = list(group)
        run.record(batch[0], Pulse(started=time.time()))
        # Each unit keeps the deadline too; this one also cuts a slow import short.
        limit = deadline if needed else math.inf
        _isolated(run, batch, limit, partial(_with_libraries, run.path, needed, batch, own_models, deadline))


def _with_libraries(path: Path, needed: tuple[str, ...], units: list[Unit], own: OwnModels, deadline: float) -> None:
    """torch and LightGBM crash together on macOS, so each set of libraries gets a process."""
    run = RunFolder(path)
    for library in needed:
        with suppress(Exception):  # each unit meets the fault again, and reports it in its own row
            import_for_good(library)
    for unit in units:
        limit = math.inf if _is_instant(unit) else deadline
        _isolated(run, [unit], limit, partial(_attempt, path, unit, own), RESERVE_BYTES)


def _isolated(run: RunFolder, units: list[Unit], deadline: float, work: Callable[[], None], reserve: int = 0) -> None:
    """Do the work in a child process, and give a reason to each unit that it leaves unfinished."""
    reason: Stop | None = None

    def stop() -> bool:
        nonlocal reason
        if time.time() > deadline:
            reason = OUT_OF_TIME
        elif reserve and psutil.virtual_memory().available < reserve:
            reason = OUT_OF_MEMORY
        return reason is not None or all(map(run.stop, units))  # a user can skip a model that hangs

    exit_code = run_in_child(work, stop=stop)
    for unit in units:
        if not (run.result(unit) or run.stop(unit)):
            run.record(unit, reason or crashed(exit_code))


def _attempt(path: Path, unit: Unit, own_models: OwnModels) -> None:
    run = RunFolder(path)
    try:
        stop = Assignment.of(run, unit, own_models).attempt(run.result_path(unit), partial(run.record, unit))
    except Damaged as error:
        stop = Stop(status="failed", reason=str(error))
    if stop:
        run.record(unit, stop)
