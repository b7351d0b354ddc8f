"""What this machine offers, and what tccast keeps on it."""

import shutil
import subprocess
import sys
import time
from contextlib import suppress

from tccast.api.run import Run
from tccast.core.errors import InputError
from tccast.core.grid import DAY
from tccast.runs.store import workspace
from tccast.runs.store.datasets import dataset_path
from tccast.runs.store.folder import RunFolder

_ASK = "from tccast.nets.device import choose_device, device_name; print(device_name(choose_device()))"


def device_in_use() -> str:
    """Asks another process, as the app never loads torch. It takes a second or two."""
    answer = subprocess.run([sys.executable, "-c", _ASK], capture_output=True, text=True, cwd=workspace.PACKAGE.parent)
    return answer.stdout.strip() or "none, since torch does not load; reinstall it"


def disk_megabytes() -> float:
    total = 0
    for path in workspace.home().rglob("*"):
        with suppress(OSError):  # a draft may be renamed meanwhile
            total += path.stat().st_size
    return total / 2**20


def free_space() -> None:
    """Delete finished studies, lessons and forecasts, uploads older than a day, and data sets that no run needs."""
    for path in workspace.folder("uploads").iterdir():
        if time.time() - path.stat().st_mtime > DAY:
            path.unlink()
    try:
        runs = [(run, run.spec) for run in map(Run, RunFolder.all())]
    except InputError as error:  # it may be a newer tccast's, and need any of the data sets
        raise InputError(f"Nothing more can be freed safely. {error}") from None
    unfinished = {spec.suite for run, spec in runs if spec.suite and run.status != "done"}
    needed = set()
    for run, spec in runs:
        if spec.suite and spec.suite not in unfinished:
            shutil.rmtree(run.job.folder, ignore_errors=True)
            shutil.rmtree(run.folder.path)
        else:
            needed.add(dataset_path(spec.dataset))
    for path in set(workspace.folder("datasets").glob("[0-9a-f]*.npz")) - needed:
        path.unlink()
