"""A runner's own program: it waits for its turn, has a child do the work, and watches for a cancel."""

import os
import pickle
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from tccast.core.processes import POLL_SECONDS, import_for_good, run_in_child
from tccast.runs.jobs.runner import Runner, is_held
from tccast.runs.store import workspace


def main(modules: list[str]) -> None:
    with suppress(Exception):  # the work meets the fault again, once there is a log to write it to
        import_for_good(*modules)
    if request := sys.stdin.buffer.read():
        folder, work = pickle.loads(request)
        _serve(Runner(folder), work)


def _serve(runner: Runner, work: bytes) -> None:
    with runner.log.open("ab") as log:
        os.dup2(log.fileno(), sys.stderr.fileno())
    ticket = workspace.folder("queue") / f"{time.time_ns()}-{os.getpid()}.lock"
    with FileLock(runner.running_lock), FileLock(ticket):
        print("ready", flush=True)
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # the starter has stopped listening
        while _anyone_ahead(ticket) and not runner.should_stop():
            time.sleep(POLL_SECONDS)
        if not runner.should_stop():
            # The tickets give the order; this lock settles two that were drawn in the same instant.
            with FileLock(workspace.home() / "machine.lock"):
                runner.has_machine.touch()
                run_in_child(_do, work, stop=runner.should_stop)
    with suppress(OSError):
        ticket.unlink()
    if sys.platform != "win32":
        os.killpg(os.getpid(), signal.SIGKILL)  # a crashed model's own children are nobody's descendants


def _anyone_ahead(ticket: Path) -> bool:
    for other in ticket.parent.glob("*.lock"):
        if other.name < ticket.name:
            if is_held(other):
                return True
            with suppress(OSError):
                other.unlink()  # left by a runner that was killed
    return False


def _do(work: bytes) -> None:
    pickle.loads(work)()


if __name__ == "__main__":
    main(sys.argv[1:])
