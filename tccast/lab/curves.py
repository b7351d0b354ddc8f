"""The TCCT networks' memory and time against input length. Points are cached by hardware and code."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Self

import pandas as pd

from tccast.core.options import CurveOptions
from tccast.core.status import Standing
from tccast.profiling.points import Point, Probe, probes_for
from tccast.runs.jobs.job import Job
from tccast.runs.jobs.runner import Runner
from tccast.runs.store import workspace
from tccast.runs.store.provenance import cache_key


class Curves(Job):
    def __init__(self, options: CurveOptions) -> None:
        self.probes = probes_for(options)
        key = cache_key([probe.model_dump() for probe in self.probes])
        self.runner = Runner(workspace.folder("curves/jobs") / key)
        self._failure = self.runner.folder / "failure.txt"

    def points(self) -> list[Point]:
        """Those measured so far."""
        return list(filter(None, map(_saved, self.probes)))

    def table(self) -> pd.DataFrame:
        return pd.DataFrame([point.model_dump() for point in self.points()], columns=list(Point.model_fields))

    def standing(self) -> Standing:
        waiting, count = self.runner.status if self.runner.folder.exists() else None, len(self.points())
        problems = (f"Measuring failed: {self._failure.read_text('utf-8')}",) if self._failure.exists() else ()
        status = "done" if count == len(self.probes) else waiting
        return Standing(status, count, count / len(self.probes), "Measuring", problems=problems)

    def start(self) -> Self:
        if self.standing().status != "done":
            self._failure.unlink(missing_ok=True)
            self.runner.start(partial(_measure, self.probes, self._failure))
        return self


def _measure(probes: list[Probe], failure: Path) -> None:
    try:
        from tccast.profiling.measure import measure

        for probe in probes:
            if _saved(probe) is None:
                workspace.write_text(_path(probe), measure(probe).model_dump_json())
    except Exception as error:
        workspace.write_text(failure, str(error))
        raise


def _path(probe: Probe) -> Path:
    return workspace.folder("curves/points") / f"{cache_key(probe.model_dump())}.json"


def _saved(probe: Probe) -> Point | None:
    with suppress(OSError, ValueError):
        return Point.model_validate_json(_path(probe).read_bytes())
    return None
