"""MASE and seconds of every model."""

from collections.abc import Sequence

import tccast
from benchmarks.tasks import TASKS, empty_workspace
from tccast.models.catalogue import BUILT_IN


def main(tasks: Sequence[str] = ("pharmacy",)) -> None:
    for name in tasks:
        with empty_workspace():
            run = tccast.compare(TASKS[name].load(), [listing.name for listing in BUILT_IN], **TASKS[name].options)
            table = run.table()[["status", "mase", "coverage_80", "seconds", "peak_mb"]]
        print(name, table.to_string(float_format="{:.3f}".format), sep="\n")
