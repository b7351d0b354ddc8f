"""Results on disk."""

import zlib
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
_OTHER_ARRAYS = ("step_errors", "rehearsal", "rehearsed_band")


@dataclass(frozen=True, eq=False)
class ResultFile(Result):
    path: Path
    modified: int

    @cached_property
    def checksum(self) -> int:
        """Of its numbers, so that a copy has the same."""
        arrays = (array for array in (self.step_errors, self.rehearsal) if array is not None)
        return zlib.crc32(b"".join(array.tobytes() for array in arrays))


def save_result(path: Path, backtest: Backtest, header: ResultHeader) -> None:
    arrays = {name: getattr(backtest, name) for name in _OTHER_ARRAYS}
    header = header.model_copy(update={"coverage_by_month": backtest.coverage_by_month, "stretch": backtest.stretch})
    archive.write(path, header, {**vars(backtest.errors), **vars(backtest.forecast), **arrays})


def read_backtest(result: ResultFile) -> Backtest:
    """All that `save_result` was given."""
    header, band = result.header, archive.read_arrays(result.path, ["rehearsed_band"]).get("rehearsed_band")
    figures = header.fit_seconds, header.predict_seconds, header.coverage_by_month, header.stretch
    return Backtest(result.errors, result.step_errors, result.forecast, result.rehearsal, band, *figures)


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
