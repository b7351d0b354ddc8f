"""The steps of reading, in order."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tccast.core.dataset import About, Covariate, Dataset
from tccast.core.grid import Grid
from tccast.data.options import ReadOptions
from tccast.data.reading.errors import ReadError


@dataclass(frozen=True)
class Reading:
    dataset: Dataset
    options: ReadOptions  # with every guess filled in
    preview: pd.DataFrame
    columns: tuple[str, ...]
    sheets: tuple[str, ...]


def read(source: Path | pd.DataFrame, options: ReadOptions, title: str | None = None) -> Reading:
    """Read a clean table whose time is `ds` or the first column."""
    try:
        if isinstance(source, pd.DataFrame):
            table = source.copy()
        else:
            table = pd.read_parquet(source) if source.suffix == ".parquet" else pd.read_csv(source)
        time = options.time[0] if options.time else "ds" if "ds" in table else table.columns[0]
        table[time] = pd.to_datetime(table[time])
        ids = list(options.id or [name for name in ["unique_id"] if name in table])
        stamps = pd.DatetimeIndex(table[time].unique()).sort_values()
        grid = pd.date_range(stamps[0], stamps[-1], freq=pd.infer_freq(stamps[:5]))
        numeric = [c for c in table.select_dtypes("number") if c not in (*ids, *options.ignore, *options.known)]
        targets = list(options.target or (["y"] if "y" in table else numeric))
        wide = table.pivot(index=time, columns=ids[0], values=targets[0]) if ids else table.set_index(time)[targets]
        covariates = tuple(
            Covariate(name, "known", table.groupby(time)[name].first().reindex(grid).to_numpy(float)[None])
            for name in options.known
        )
    except (ValueError, KeyError, OSError) as error:
        raise ReadError(f"The file cannot be read: {error}") from error
    dataset = Dataset(
        tuple(map(str, wide.columns)),
        wide.reindex(grid).to_numpy(float).T.copy(),
        Grid(start=grid[0].isoformat(), frequency=grid.freqstr),
        covariates,
        options.country,
        about=About(title=title or ("data" if isinstance(source, pd.DataFrame) else source.name)),
    )
    filled = options.model_copy(update={"time": (time,), "id": tuple(ids), "target": tuple(targets)})
    return Reading(dataset, filled, table.head(50), tuple(table.columns), ())
