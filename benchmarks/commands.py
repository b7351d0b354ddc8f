"""Whole commands by the wall clock: on an empty cache, asked again, and their run reopened."""

import json
import statistics
import time
from collections.abc import Iterator, Sequence

import tccast
from benchmarks.printing import print_table
from benchmarks.processes import run_tccast
from benchmarks.tasks import empty_workspace
from tccast.data.builtin import BUILT_IN
from tccast.models.pretrained.chronos import ChronosBolt
from tccast.models.pretrained.weights import locate
from tccast.workflows.loading import fetch

COMMANDS = (
    "compare pharmacy",
    "compare etth1 --protocol paper --horizon 96 --lookback 512 --models linear",
    "compare etth1 --protocol paper --horizon 48 --models tcct_3",
    "compare etth1 --protocol paper --horizon 96 --models sarima,holt_winters",
    "example module",
    "profile",
    "profile --subject attention",
)
REPEATS = 5
PAUSE_SECONDS = 0.5  # for an unused runner to end


def median_seconds(*arguments: str) -> str:
    def once() -> float:
        time.sleep(PAUSE_SECONDS)
        return run_tccast(*arguments).wall

    return f"{statistics.median(once() for _ in range(REPEATS)):.2f}"


def row(command: str) -> list[object]:
    with empty_workspace():
        for word in command.split():  # downloads are not timed
            if word in BUILT_IN and BUILT_IN[word].download:
                fetch(BUILT_IN[word])
        first = run_tccast(*command.split(), "--json")
        cells = [f"`{command}`", f"{first.wall:.1f}", median_seconds(*command.split())]
        if "run" not in (summary := json.loads(first.output)):
            return [*cells, "", "", ""]
        started = time.perf_counter()
        tccast.Run.open(summary["run"]).summary()
        in_python = f"{time.perf_counter() - started:.2f}"
        failed = [one["model"] for one in summary["models"] if one["status"] != "done"]
        assert not failed, f"{command} has no result for {failed}"
        return [*cells, median_seconds("show", summary["run"]), in_python, summary["recommended"]]


def rows(commands: Sequence[str]) -> Iterator[list[object]]:
    yield ["`--help`", median_seconds("--help"), "", "", "", ""]
    yield from map(row, commands)


def main(commands: Sequence[str] = COMMANDS) -> None:
    if any(command.startswith("example") for command in commands):
        locate(ChronosBolt().weights, lambda share: None)
    headers = ["`tccast ...`", "Seconds", "Cached", "Reopened by `show`", "Reopened in Python", "Recommended"]
    print_table("Commands", headers, rows(commands))
