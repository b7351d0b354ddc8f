"""What this machine offers, and what tccast keeps on it."""

import subprocess
import sys
from contextlib import suppress

from tccast.runs.store import workspace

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
