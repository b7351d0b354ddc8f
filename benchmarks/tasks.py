"""The public tasks that the benchmarks share, and a workspace with an empty cache."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import tccast
from tccast.jobs.job import Job

# name: (data, options). The two files are looked for in TCCAST_DATA_MIRROR.
TASKS = {
    "pharmacy": ("pharmacy-real", {"horizon": 28, "origins": 6, "season": 7}),
    "nn5": ("nn5_daily.csv", {"horizon": 56, "origins": 1, "season": 7}),
    "m4": ("m4_hourly.parquet", {"horizon": 48, "origins": 1, "season": 24}),
}


def load_task(name: str) -> tuple[tccast.Dataset, dict[str, int]]:
    data, options = TASKS[name]
    return tccast.load(Path(os.environ["TCCAST_DATA_MIRROR"]) / data if "." in data else data), options


@contextmanager
def empty_workspace() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, patch.dict(os.environ, TCCAST_HOME=folder):
        try:
            yield Path(folder)
        finally:
            for lock in Path(folder).rglob("running.lock"):  # a job that lived on would disturb the next timing
                Job(lock.parent).cancel()
