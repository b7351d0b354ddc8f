"""Does a run's missing units in order, each in a process of its own."""

import math
import multiprocessing
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from itertools import groupby
from multiprocessing.process import BaseProcess
from pathlib import Path

import psutil

from tccast.core.processes import child_process, import_for_good, wait_for
from tccast.models.catalogue import BASELINE
from tccast.results.result import Pulse
from tccast.runs.store.archive import Damaged
from tccast.runs.store.folder import RunFolder, Stop, Unit
from tccast.runs.workers.packed_unit import OUT_OF_MEMORY, OUT_OF_TIME, OwnModels, PackedUnit, crashed, libraries

Process = AbstractContextManager[BaseProcess]  # at work from when it is entered

RESERVE_BYTES = 2**28  # a model is ended before it leaves the machine less than this
SLOW_IMPORTS = {"chronos"}  # they take seconds, so they go on beside the earlier models


def work(paths: Sequence[Path], own_models: OwnModels) -> None:
    for path in paths:
        run = RunFolder(path)
        deadline = time.time() + (run.spec.options.time_limit or math.inf)
        run.take_from_cache()  # again, as an equal run may have finished while this one was queued
        units = run.to_do()
        if run.spec.options.cluster and (remote := [unit for unit in units if not _is_instant(unit)]):
            _work_here(run, [unit for unit in units if unit.entry.name == BASELINE], own_models, deadline)
            # In a child, as the client's threads would make later forks unsafe.
            _isolated(run, remote, math.inf, child_process(_on_cluster, path, remote, own_models, deadline))
            units = [unit for unit in units if unit.entry.members]
        _work_here(run, units, own_models, deadline)


def _is_instant(unit: Unit) -> bool:
    """The baseline and an ensemble's weighing take no time, and a run says little without them."""
    return unit.entry.name == BASELINE or bool(unit.entry.members)


def _on_cluster(path: Path, units: list[Unit], own_models: OwnModels, deadline: float) -> None:
    from tccast.runs.workers.cluster import dispatch

    dispatch(RunFolder(path), units, own_models, deadline)


def _work_here(run: RunFolder, units: list[Unit], own_models: OwnModels, deadline: float) -> None:
    """torch and LightGBM crash together on macOS, so each set of libraries gets a process."""
    with ExitStack() as early:
        turns = []
        for needed, group in groupby(units, key=lambda unit: libraries(unit.entry, own_models)):
            batch = list(group)
            work = partial(_attempt_each, run.path, batch, own_models, deadline)
            if SLOW_IMPORTS.intersection(needed):
                process = _importing_ahead(early, needed, work)
            else:
                process = child_process(_with_libraries, needed, work)
            # Each unit keeps the deadline too; this one also cuts a slow import short.
            turns.append((batch, deadline if needed else math.inf, process))
        for batch, limit, process in turns:
            run.record(batch[0], Pulse(started=time.time()))
            _isolated(run, batch, limit, process)


def _importing_ahead(early: ExitStack, needed: tuple[str, ...], work: Callable[[], None]) -> Process:
    """A process that imports now, and does its work once it is entered. It ends with `early` at the latest."""
    gate, opener = map(early.enter_context, multiprocessing.Pipe(duplex=False))
    own = early.enter_context(ExitStack())
    child = own.enter_context(child_process(_with_libraries, needed, gate.recv_bytes, work))

    @contextmanager
    def turn() -> Iterator[BaseProcess]:
        with own:
            opener.send_bytes(b"go")
            yield child

    return turn()


def _with_libraries(needed: tuple[str, ...], *steps: Callable[[], object]) -> None:
    for library in needed:
        with suppress(Exception):  # each unit meets the fault again, and reports it in its own row
            import_for_good(library)
    for step in steps:
        step()


def _attempt_each(path: Path, units: list[Unit], own_models: OwnModels, deadline: float) -> None:
    run = RunFolder(path)
    for unit in units:
        limit = math.inf if _is_instant(unit) else deadline
        _isolated(run, [unit], limit, child_process(_attempt, path, unit, own_models), RESERVE_BYTES)


def _isolated(run: RunFolder, units: list[Unit], deadline: float, process: Process, reserve: int = 0) -> None:
    """Let a child process do its work, and give a reason to each unit that it leaves unfinished."""
    reason: Stop | None = None

    def stop() -> bool:
        nonlocal reason
        if time.time() > deadline:
            reason = OUT_OF_TIME
        elif reserve and psutil.virtual_memory().available < reserve:
            reason = OUT_OF_MEMORY
        return reason is not None or all(map(run.stop, units))  # a user can skip a model that hangs

    with process as child:
        exit_code = wait_for(child, stop)
    for unit in units:
        if not (run.result(unit) or run.stop(unit)):
            run.record(unit, reason or crashed(exit_code))


def _attempt(path: Path, unit: Unit, own_models: OwnModels) -> None:
    run = RunFolder(path)
    try:
        stop = PackedUnit.of(run, unit, own_models).attempt(run.result_path(unit), partial(run.record, unit))
    except Damaged as error:
        stop = Stop(status="failed", reason=str(error))
    if stop:
        run.record(unit, stop)
