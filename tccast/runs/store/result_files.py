"""Results on disk."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache, partial
from pathlib import Path

import numpy as np

from tccast.core.forecast import Forecast
from tccast.evaluation.backtest import Backtest
from tccast.evaluation.metrics import Errors
from tccast.results.result import Result, ResultHeader
from tccast.runs.store import archive

_ERRORS = [field.name for field in fields(Errors)]


@dataclass(frozen=True, eq=False)
class ResultFile(Result):
    path: Path
    modified: int

    @cached_property
    def checksum(self) -> int:
        """Of its numbers, so that a copy has the same."""
        arrays = (array for array in (self.step_errors, self.rehearsal) if array is not None)
        return zlib.crc32(b"".join(array.tobytes() for array in arrays))


def join_shards(shards: Sequence[tuple[Backtest, ResultHeader]]) -> tuple[Backtest, ResultHeader]:
    """The results for consecutive groups of series as one. Their times add up."""
    if len(shards) == 1:
        return shards[0]
    parts, headers = zip(*shards, strict=True)
    errors = Errors(*(np.concatenate([getattr(part.errors, name) for part in parts], axis=1) for name in _ERRORS))
    forecast = Forecast.join([part.forecast for part in parts], axis=1)
    fit, predict = sum(one.fit_seconds for one in headers), sum(one.predict_seconds for one in headers)
    notes = dict.fromkeys(f"In one of {len(shards)} shards: {note}" for one in headers for note in one.notes)
    total = ResultHeader(
        fit_seconds=fit,
        predict_seconds=predict,
        peak_mb=max(one.peak_mb for one in headers),
        notes=tuple(notes),
        details={"shards": len(shards), "hardware": headers[0].details.get("hardware")},
        maker=headers[0].maker,
    )
    return Backtest(errors, np.concatenate([part.step_errors for part in parts]), forecast, None, fit, predict), total


def save_result(path: Path, backtest: Backtest, header: ResultHeader) -> None:
    others = {"step_errors": backtest.step_errors, "rehearsal": backtest.rehearsal}
    archive.write(path, header, {**vars(backtest.errors), **vars(backtest.forecast), **others})


def open_result(path: Path) -> ResultFile | None:
    """None if the file is gone or damaged, so that the work counts as still to do."""
    try:
        stat = path.stat()
        return _open(path, stat.st_mtime_ns, stat.st_size)
    except (OSError, archive.Damaged):
        return None


@lru_cache(maxsize=512)
def _open(path: Path, modified: int, size: int) -> ResultFile:
    header = archive.read_header(path, ResultHeader)
    arrays = archive.read_arrays(path, [*_ERRORS, "step_errors", "rehearsal"])
    unknown = np.full(arrays["count"].shape, np.nan)  # format 1 lacks the sums for RMSSE and bias
    errors = Errors(*(arrays.get(name, unknown) for name in _ERRORS))
    forecast = partial(_forecast, path, modified)
    return ResultFile(header, errors, arrays["step_errors"], arrays.get("rehearsal"), forecast, path, modified)


@lru_cache(maxsize=8)  # a large panel's are hundreds of megabytes each
def _forecast(path: Path, modified: int) -> Forecast:
    return Forecast(**archive.read_arrays(path, ["point", "quantiles"]))
