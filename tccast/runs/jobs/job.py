"""The one way to start, follow and cancel background work."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Self

from tccast.core.errors import InputError
from tccast.core.processes import POLL_SECONDS
from tccast.core.status import Standing
from tccast.runs.jobs.runner import Runner

WATCHING_SHARE = 0.05  # of a core, since watching must not slow what is timed
LONGEST_PAUSE = 2.0
OnStanding = Callable[[Standing], None]


class Job(ABC):
    """A run, a suite, the curves or a lesson. A runner does the work, and its results are on disk."""

    runner: Runner
    survives_kill = False  # of the process that waits for it

    @abstractmethod
    def standing(self) -> Standing: ...

    @abstractmethod
    def start(self) -> Self:
        """Queue whatever is missing, unless the job is at work. This also resumes it."""

    def cancel(self) -> None:
        """End its processes. Finished results stay."""
        if self.standing().active:
            self.runner.cancel()

    def wait(self, on_standing: OnStanding | None = None) -> Self:
        """Block until it ends. An interrupt cancels it."""
        with self.runner.cancelled_on_interrupt(self.survives_kill):
            while True:
                started = time.thread_time()
                if not (standing := self.standing()).active:
                    return self
                pause = (time.thread_time() - started) / WATCHING_SHARE
                if on_standing:
                    on_standing(standing)
                time.sleep(min(POLL_SECONDS + pause, LONGEST_PAUSE))

    def finish(self, on_standing: OnStanding | None = None) -> Self:
        """Start it and wait for it. Raises InputError if it ends early."""
        standing = self.start().wait(on_standing).standing()
        if standing.status != "done":
            raise InputError(" ".join([*standing.problems, f"The work was {standing.status}. Ask again to resume it."]))
        return self
