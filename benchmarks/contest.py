"""One task, done in turn by `tccast compare` and by a peer: the same file, cores, allocator and scoring code."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import tccast
from benchmarks.environments import python_for
from benchmarks.processes import Usage, run, run_tccast
from benchmarks.tasks import MissingData, Task, empty_workspace
from tccast.core.errors import InputError
from tccast.core.history import outcomes
from tccast.core.options import TaskOptions
from tccast.core.processes import usable_cores
from tccast.evaluation.metrics import Errors, naive_scales, score
from tccast.evaluation.planning import plan
from tccast.runs.jobs.launching import ALLOCATOR

PEERS = Path(__file__).parent / "peers"
QUICK_SECONDS, MOST_TRIES = 10, 3
HEADERS = (
    *("Seconds", "Peer's", "Speed-up"),
    *("From start", "Peer's", "Speed-up"),
    *("MB", "Peer's", "MASE", "Peer's", "Error"),
)


@dataclass(frozen=True)
class Outcome:
    seconds: float  # fitting and forecasting, without imports or reading
    usage: Usage
    mase: float
    details: dict[str, Any]


def cells(ours: Outcome, peer: Outcome) -> list[str]:
    return [
        *times(ours.seconds, peer.seconds),
        *times(ours.usage.wall, peer.usage.wall),
        *(f"{one.usage.peak_mb:.0f}" for one in (ours, peer)),
        *(f"{one.mase:.3f}" for one in (ours, peer)),
        f"{ours.mase / peer.mase - 1:+.1%}",
    ]


def duel(ours: Callable[[], Outcome], *peers: Callable[[], Outcome]) -> tuple[Outcome, Outcome]:
    """The fastest try of each side, taken in turn. Short timings are the noisy ones, so only they are repeated.

    The peer's further ways are tried only then.
    """
    mine, theirs = [ours()], [peers[0]()]
    if max(mine[0].seconds, theirs[0].seconds) < QUICK_SECONDS:
        for _ in range(MOST_TRIES - 1):
            mine.append(ours())
            theirs += [peer() for peer in peers]
    return min(mine, key=attrgetter("seconds")), min(theirs, key=attrgetter("seconds"))


def times(ours: float, peer: float) -> list[str]:
    return [f"{ours:.2f}", f"{peer:.2f}", f"{peer / ours:.1f}x"]


class Contest:
    """Both sides read only the series: no covariates, and no country for holidays."""

    def __init__(self, task: Task, folder: Path) -> None:
        try:
            source = task.load()
        except InputError as error:  # a download failed
            raise MissingData(error) from None
        self.folder, self.file, self.options = folder, folder / "series.parquet", task.options
        wide = pd.DataFrame(source.values.T, source.stamps.rename("ds")).rename(columns="s{:05}".format)
        long = wide.melt(var_name="unique_id", value_name="y", ignore_index=False).dropna()
        long.reset_index()[["unique_id", "ds", "y"]].to_parquet(self.file)
        self.dataset = tccast.load(self.file)
        self.task = plan(self.dataset, TaskOptions(**task.options))

    def ours(self, model: str, **settings: object) -> Outcome:
        options = [f"--{name}={value}" for name, value in self.options.items()]
        options += [f"--set={model}.{name}={value}" for name, value in settings.items()]
        with empty_workspace():
            usage = run_tccast("compare", self.file, "--models", model, "--device", "cpu", "--json", *options)
            row = tccast.Run.open(json.loads(usage.output)["run"]).results().finished(model)
            return Outcome(row.seconds, usage, row.metric("mase"), row.results[0].header.details)

    def peer(self, name: str, **settings: object) -> Outcome:
        dataset, task = self.dataset, self.task
        request = task.model_dump(include={"horizon", "lookback", "season", "levels"}) | {"cores": usable_cores()}
        request |= settings
        request |= {"frequency": dataset.grid.frequency, "origins": dataset.stamps[task.origins].astype(str).tolist()}
        (self.folder / "request.json").write_text(json.dumps(request))
        usage = run(python_for(name), PEERS / f"{name}_backtest.py", self.folder, **ALLOCATOR)
        details = json.loads((self.folder / "details.json").read_text())
        truth = outcomes(dataset.values, task.origins, task.horizon)
        # The peer gets the floor at zero that the backtest gives our models.
        signed = np.fmin.accumulate(dataset.values, axis=1)[:, task.origins - 1].T[..., None] < 0
        point = np.load(self.folder / "forecast.npy").reshape(truth.shape)
        forecast = tccast.Forecast(np.where(signed, point, np.maximum(point, 0)))
        forecast.check(truth.shape, len(task.levels))
        errors = Errors.of(forecast, truth, naive_scales(dataset.values, task.season, task.origins), task.levels)
        return Outcome(details["seconds"], usage, score(errors, np.ones(len(dataset.series))).values["mase"], details)


@contextmanager
def contest_on(task: Task) -> Iterator[Contest]:
    with TemporaryDirectory() as folder:
        yield Contest(task, Path(folder))
