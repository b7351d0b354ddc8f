"""A detached process that works in a folder. It outlives whatever started it."""

import pickle
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from tccast.core.processes import POLL_SECONDS
from tccast.jobs import launching

Status = Literal["queued", "running", "done", "skipped", "failed", "cancelled", "interrupted"]
ACTIVE = ("queued", "running")
ENDING_SECONDS = 5


def is_held(path: Path) -> bool:
    """The system frees a lock when its holder dies, so a held lock means alive. Process ids get reused."""
    if not path.exists():
        return False
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True


class Job:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.starting_lock = folder / "starting.lock"  # held by the starter until the runner holds the next one
        self.running_lock = folder / "running.lock"
        self.has_machine = folder / "started"
        self.cancel_request = folder / "cancelled"
        self.log = folder / "log.txt"

    @property
    def status(self) -> Status:
        """The status of work that is still to be done."""
        if is_held(self.starting_lock):
            return "queued"
        if is_held(self.running_lock):
            return "running" if self.has_machine.exists() else "queued"
        return "cancelled" if self.cancel_request.exists() else "interrupted"

    def start(self, work: Callable[[], object]) -> None:
        """Queue `work`, which must be picklable, unless this job is already alive."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.starting_lock), self.log.open("ab") as log:
            # The second look tells a holder from another reader's brief test of the lock.
            if is_held(self.running_lock) and is_held(self.running_lock):
                return
            self.cancel_request.unlink(missing_ok=True)
            self.has_machine.unlink(missing_ok=True)
            runner = launching.runner(log)
            assert runner.stdin and runner.stdout
            # Through a pipe, so that nothing on disk is ever unpickled.
            with runner.stdin, runner.stdout:
                runner.stdin.write(pickle.dumps((self.folder, pickle.dumps(work))))
                runner.stdin.close()
                runner.stdout.readline()
        threading.Thread(target=runner.wait, daemon=True).start()  # leaves no zombie in a long-lived server

    def cancel(self) -> None:
        """Returns once the job's processes have ended."""
        self.cancel_request.touch()
        self.wait_until_ended()

    def wait_until_ended(self) -> None:
        deadline = time.monotonic() + ENDING_SECONDS
        while self.status in ACTIVE and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)

    @contextmanager
    def cancelled_on_interrupt(self) -> Iterator[None]:
        """Ctrl-C does not reach a detached process, but whoever presses it while waiting means it to."""
        try:
            yield
        except KeyboardInterrupt:
            self.cancel()
            raise
