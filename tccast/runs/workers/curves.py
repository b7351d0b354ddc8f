"""Measures the points that the curves are missing."""

from pathlib import Path

from tccast.profiling.points import Probe
from tccast.runs.store import workspace
from tccast.runs.store.points import load_point, save_point


def work(probes: list[Probe], failure: Path) -> None:
    try:
        from tccast.profiling.measure import measure

        for probe in probes:
            if load_point(probe) is None:
                save_point(probe, measure(probe))
    except Exception as error:
        workspace.write_text(failure, str(error))
        raise
