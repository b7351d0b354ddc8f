"""What one fit of one model leaves behind."""

import zlib
from collections.abc import Sequence
from dataclasses import fields
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from tccast.core.forecast import Forecast
from tccast.evaluation.backtest import Backtest
from tccast.evaluation.metrics import Errors
from tccast.runs.store import archive

_ERRORS = [field.name for field in fields(Errors)]


class Losses(BaseModel):
    """(step, loss) pairs."""

    train: list[tuple[int, float | None]] = []
    validation: list[tuple[int, float | None]] = []


class Costs(BaseModel, frozen=True):
    """The header of a result file."""

    fit_seconds: float
    predict_seconds: float
    peak_mb: float
    losses: Losses = Losses()
    notes: tuple[str, ...] = ()
    details: dict[str, Any] = {}
    maker: str | None = None  # see RunFolder.maker; the earliest results do not say
    weighed: dict[str, int] = {}  # for an ensemble: the checksum of each member's result

    @property
    def seconds(self) -> float:
        return self.fit_seconds + self.predict_seconds


class Result:
    """A result file. The forecasts, which are most of it, are read on first use."""

    def __init__(self, path: Path) -> None:
        self.path, self.modified = path, path.stat().st_mtime_ns
        self.costs = archive.read_header(path, Costs)
        arrays = archive.read_arrays(path, [*_ERRORS, "step_errors", "rehearsal"])
        self.step_errors: np.ndarray = arrays.pop("step_errors")
        self.rehearsal: np.ndarray | None = arrays.pop("rehearsal", None)
        unknown = np.full(arrays["count"].shape, np.nan)  # results saved before RMSSE and bias lack their sums
        self.errors = Errors(**{"naive_square": unknown, "excess": unknown, **arrays})

    @cached_property
    def checksum(self) -> int:
        """Of its numbers, so that a copy has the same."""
        arrays = (array for array in (self.step_errors, self.rehearsal) if array is not None)
        return zlib.crc32(b"".join(array.tobytes() for array in arrays))

    @property
    def weights(self) -> dict[str, float]:
        """For `auto`: the share of each member that it weighed."""
        return self.costs.details["explanation"]["values"]

    @property
    def forecast(self) -> Forecast:
        return _forecast(self)

    @property
    def backtest(self) -> Backtest:
        seconds = self.costs.fit_seconds, self.costs.predict_seconds
        return Backtest(self.errors, self.step_errors, self.forecast, self.rehearsal, *seconds)


@lru_cache(maxsize=8)  # a large panel's are hundreds of megabytes each
def _forecast(result: Result) -> Forecast:
    return Forecast(**archive.read_arrays(result.path, ["point", "quantiles"]))


def join_shards(shards: Sequence[tuple[Backtest, Costs]]) -> tuple[Backtest, Costs]:
    """The results for consecutive groups of series as one. Their times add up."""
    if len(shards) == 1:
        return shards[0]
    parts, costs = zip(*shards, strict=True)
    errors = Errors(*(np.concatenate([getattr(part.errors, name) for part in parts], axis=1) for name in _ERRORS))
    forecast = Forecast.join([part.forecast for part in parts], axis=1)
    fit, predict = sum(one.fit_seconds for one in costs), sum(one.predict_seconds for one in costs)
    notes = dict.fromkeys(f"In one of {len(shards)} shards: {note}" for one in costs for note in one.notes)
    total = Costs(
        fit_seconds=fit,
        predict_seconds=predict,
        peak_mb=max(one.peak_mb for one in costs),
        notes=tuple(notes),
        details={"shards": len(shards), "hardware": costs[0].details.get("hardware")},
        maker=costs[0].maker,
    )
    return Backtest(errors, np.concatenate([part.step_errors for part in parts]), forecast, None, fit, predict), total


def save_result(path: Path, backtest: Backtest, costs: Costs) -> None:
    others = {"step_errors": backtest.step_errors, "rehearsal": backtest.rehearsal}
    archive.write(path, costs, {**vars(backtest.errors), **vars(backtest.forecast), **others})


def open_result(path: Path) -> Result | None:
    """None if the file is gone or damaged, so that the work counts as still to do."""
    try:
        stat = path.stat()
        return _open(path, stat.st_mtime_ns, stat.st_size)
    except (OSError, archive.Damaged):
        return None


@lru_cache(maxsize=512)
def _open(path: Path, modified: int, size: int) -> Result:
    return Result(path)
