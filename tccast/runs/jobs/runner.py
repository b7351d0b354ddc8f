"""A detached process that works in a folder, as seen from outside. It outlives whatever started it."""

import pickle
import secrets
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from tccast.core.processes import POLL_SECONDS
from tccast.core.status import ACTIVE, Status
from tccast.runs.jobs import launching
from tccast.runs.store import workspace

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
    except OSError:  # FileLock opens the file for writing, which a read-only workspace refuses
        return _is_held_read_only(path)


def _is_held_read_only(path: Path) -> bool:
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _is_left_behind(mark: Path) -> bool:
    # In this order, as a waiter that leaves in peace removes its mark and then frees its lock.
    return not is_held(mark.with_suffix(".lock")) and mark.exists()


class Runner:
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
        """Queue `work`, which must be picklable, unless this runner is already alive."""
        workspace.check_writable()
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.starting_lock), self.log.open("ab") as log:
            # The second look tells a holder from another reader's brief test of the lock.
            if is_held(self.running_lock) and is_held(self.running_lock):
                return
            self.cancel_request.unlink(missing_ok=True)
            self.has_machine.unlink(missing_ok=True)
            for mark in self.folder.glob("*.waiter"):
                if _is_left_behind(mark):
                    mark.unlink(missing_ok=True)
            process = launching.runner(log)
            assert process.stdin and process.stdout
            # Through a pipe, so that nothing on disk is ever unpickled.
            with process.stdin, process.stdout:
                process.stdin.write(pickle.dumps((self.folder, pickle.dumps(work))))
                process.stdin.close()
                process.stdout.readline()
        threading.Thread(target=process.wait, daemon=True).start()  # leaves no zombie in a long-lived server

    def cancel(self) -> None:
        """Returns once the job's processes have ended."""
        self.cancel_request.touch()
        self.wait_until_ended()

    def should_stop(self) -> bool:
        """For the runner: whether the job is cancelled. It is, once all who waited for it have been killed."""
        marks = list(self.folder.glob("*.waiter"))
        if marks and all(map(_is_left_behind, marks)):
            self.cancel_request.touch()
        return self.cancel_request.exists()

    def wait_until_ended(self) -> None:
        deadline = time.monotonic() + ENDING_SECONDS
        while self.status in ACTIVE and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)

    @contextmanager
    def cancelled_on_interrupt(self, survives_kill: bool = False) -> Iterator[None]:
        """Ctrl-C does not reach a detached process, but whoever presses it while waiting means it to.

        Killing the waiter ends the work too, unless it `survives_kill` because it can be found in the history.
        """
        mark = self.folder / f"{secrets.token_hex(4)}.waiter"
        with ExitStack() as held:
            if watched := not survives_kill and self.status in ACTIVE:
                held.enter_context(FileLock(mark.with_suffix(".lock")))
                mark.touch()
            try:
                yield
            except KeyboardInterrupt:
                self.cancel()
                raise
            if watched:
                mark.unlink(missing_ok=True)
