"""Starts runner processes. One may be started ahead, so that its imports are done by the time that it is needed."""

import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import IO, Any

from tccast.runs.store import workspace

ENGINE = "tccast.runs.workers.comparison"
# By default glibc hands a step's arrays back to the system, and the next step faults them in again: a third of an
# LSTM's time. The last asks torch for huge pages. Other systems ignore all three.
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27), "THP_MEM_ALLOC_ENABLE": "1"}

_lock = threading.Lock()
_spares: list[tuple[dict[str, Any], subprocess.Popen[bytes]]] = []  # at most one, with what it was started under


def stand_by() -> None:
    """Have a runner import the engine and wait for work. Left unused, it ends when this process does."""
    with _lock:
        if not _spares:
            _spares.append((_surroundings(), _spawn(subprocess.DEVNULL, ENGINE)))


def runner(log: IO[bytes]) -> subprocess.Popen[bytes]:
    """The one that stands by, if it is what a new one would be; else a new one."""
    with _lock:
        if _spares:
            surroundings, spare = _spares.pop()
            if surroundings == _surroundings() and spare.poll() is None:
                return spare
            spare.kill()
            spare.communicate()
    return _spawn(log)


def _spawn(log: IO[bytes] | int, *modules: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "tccast.runs.jobs.serving", *modules],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        **_surroundings(),
        **_detached(),
    )


def _surroundings() -> dict[str, Any]:
    # The runner imports what this process would, and nothing from a folder that it merely runs in.
    paths = os.pathsep.join(dict.fromkeys(str(Path(entry).resolve()) for entry in sys.path))
    variables = {**ALLOCATOR, **os.environ, "PYTHONPATH": paths, "TCCAST_HOME": str(workspace.home())}
    return {"cwd": Path.cwd(), "env": variables}


def _detached() -> dict[str, Any]:
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True}
