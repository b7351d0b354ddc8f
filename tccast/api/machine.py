"""What this machine offers, and what tccast keeps on it."""

import shutil
import subprocess
import sys
from contextlib import suppress

from tccast.api.run import Run
from tccast.core.errors import InputError
from tccast.jobs.job import ACTIVE
from tccast.store import workspace
from tccast.store.datasets import dataset_path
from tccast.store.runs import RunFolder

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
    """Delete finished studies, lessons and forecasts, and the saved data sets that no run needs any more."""
    needed = set()
    for run in map(Run, RunFolder.all()):
        if run.job.folder != run.folder.path and run.job.status not in ACTIVE:
            shutil.rmtree(run.folder.path)
            shutil.rmtree(run.job.folder, ignore_errors=True)
            continue
        try:
            needed.add(dataset_path(run.spec.dataset))
        except InputError:
            return  # a run that cannot be read, perhaps a newer tccast's, may need any of them
    for path in set(workspace.folder("datasets").glob("[0-9a-f]*.npz")) - needed:
        path.unlink()
