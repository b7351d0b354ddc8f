"""The TCCT networks' memory and time against input length, measured in the background."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import pandas as pd

from tccast.core.errors import InputError
from tccast.core.keywords import pick, refuse_others
from tccast.core.options import CurveOptions
from tccast.core.processes import POLL_SECONDS
from tccast.profiling.points import Point, probes_for
from tccast.runs.jobs.job import ACTIVE, Job
from tccast.runs.store import workspace
from tccast.runs.store.points import load_point
from tccast.runs.store.provenance import cache_key
from tccast.runs.workers import curves


def profile(**options: Any) -> pd.DataFrame:
    """One row for each model and input length. `options` are the fields of `CurveOptions`."""
    refuse_others(options, CurveOptions)
    return Curves(pick(CurveOptions, options)).start().wait().table()


class Curves:
    def __init__(self, options: CurveOptions) -> None:
        self.options, self.probes = options, probes_for(options)
        self.job = Job(workspace.folder("curves/jobs") / cache_key([probe.model_dump() for probe in self.probes]))
        self._failure = self.job.folder / "failure.txt"

    def points(self) -> list[Point]:
        """Those measured so far."""
        return list(filter(None, map(load_point, self.probes)))

    def table(self) -> pd.DataFrame:
        return pd.DataFrame([point.model_dump() for point in self.points()], columns=list(Point.model_fields))

    @property
    def complete(self) -> bool:
        return len(self.points()) == len(self.probes)

    @property
    def active(self) -> bool:
        return self.job.status in ACTIVE and not self.complete

    @property
    def tried(self) -> bool:
        return self.job.folder.exists()

    @property
    def failure(self) -> str:
        """Why measuring ended early."""
        if self._failure.exists():
            return f"Measuring failed: {self._failure.read_text(encoding='utf-8')}"
        return f"Measuring was {self.job.status} after {len(self.points())} of {len(self.probes)} points."

    def start(self) -> Self:
        if not self.complete:
            self._failure.unlink(missing_ok=True)
            self.job.start(partial(curves.work, self.probes, self._failure))
        return self

    def wait(self, on_progress: Callable[[float], None] | None = None) -> Self:
        with self.job.cancelled_on_interrupt():
            while self.active:
                if on_progress:
                    on_progress(len(self.points()) / len(self.probes))
                time.sleep(POLL_SECONDS)
        if not self.complete:
            raise InputError(self.failure)
        return self
