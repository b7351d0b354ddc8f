"""Measured points of the memory and time curves, cached by hardware and code."""

from pathlib import Path

from pydantic import ValidationError

from tccast.profiling.points import Point, Probe
from tccast.runs.store import workspace
from tccast.runs.store.provenance import cache_key


def _path(probe: Probe) -> Path:
    return workspace.folder("curves/points") / f"{cache_key(probe.model_dump())}.json"


def save_point(probe: Probe, point: Point) -> None:
    workspace.write_text(_path(probe), point.model_dump_json())


def load_point(probe: Probe) -> Point | None:
    try:
        return Point.model_validate_json(_path(probe).read_bytes())
    except (OSError, ValidationError):
        return None
