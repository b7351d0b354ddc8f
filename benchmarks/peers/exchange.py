"""How a peer's script gets its task and hands its forecasts back. It runs without tccast."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd


class Request(SimpleNamespace):
    """The task's fields and the peer's settings. `table` is long, and sorted by series and time."""

    def pasts(self) -> Iterator[pd.DataFrame]:
        return (self.table[self.table["ds"] < origin] for origin in self.origins)


def serve(backtest: Callable[[Request], object]) -> None:
    """`backtest` returns point forecasts in the order origin, series, step."""
    folder = Path(sys.argv[1])
    table = pd.read_parquet(folder / "series.parquet").astype({"ds": "datetime64[ns]"})
    request = Request(**json.loads((folder / "request.json").read_text()), table=table, folder=folder, details={})
    started = time.perf_counter()
    forecasts = backtest(request)
    (folder / "details.json").write_text(json.dumps({"seconds": time.perf_counter() - started, **request.details}))
    np.save(folder / "forecast.npy", np.array(forecasts, dtype=float))


def in_order(cross_validation: pd.DataFrame) -> np.ndarray:
    """The one model's forecasts, from a table of the Nixtla libraries."""
    keys = ["cutoff", "unique_id", "ds"]
    return cross_validation.sort_values(keys).drop(columns=[*keys, "y"]).to_numpy()
