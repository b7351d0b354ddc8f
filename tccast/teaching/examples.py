"""Ready-made comparisons, and the course module's table beside ours."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tccast.api.run import State
from tccast.core.dataset import Dataset
from tccast.core.options import RunOptions, TaskOptions
from tccast.data.downloads import OnProgress
from tccast.report.wording import duration, megabytes
from tccast.runs.suite import Suite
from tccast.workflows.comparing import Comparison
from tccast.workflows.loading import load

# name: (title, the MAE that the module publishes for its own, unpublished data)
MODULE_ROWS = {
    "naive": ("Naive", 24.6),
    "seasonal_naive": ("Seasonal naive", 9.8),
    "sarima": ("SARIMA(1,1,1)(0,1,1)", 8.4),
    "holt_winters": ("Holt-Winters", 8.9),
    "prophet": ("Prophet with FR holidays", 7.6),
    "lightgbm": ("LightGBM (lags + calendar)", 6.9),
    "lightgbm_covariates": ("LightGBM + planned promotions", 6.3),
    "lstm": ("LSTM (single store)", 7.4),
    "temporal_transformer": ("Transformer (200 stores)", 6.5),
    "chronos": ("Chronos (zero-shot)", 8.5),
}
MODULE_CAVEAT = (
    "The module's MAE was measured on other data, which is unpublished, and on a single test window. Ours is measured "
    "on a simulated chain. Compare the order of the rows, not the numbers."
)


def _module(options: RunOptions, on_progress: OnProgress | None) -> Comparison:
    dataset = load("pharmacy-chain")
    single_store = {name: {"scope": "scored"} for name in ("lightgbm", "lightgbm_covariates", "lstm")}
    return Comparison(
        dataset,
        list(MODULE_ROWS),
        TaskOptions(horizon=28, lookback=90, metric="mae", score=dataset.series[:1]),
        options,
        settings={**single_store, "prophet": {"covariates": False}},
        titles={name: title for name, (title, _) in MODULE_ROWS.items()},
        example="module",
    )


def _tcct(options: RunOptions, on_progress: OnProgress | None) -> Comparison:
    task = TaskOptions(horizon=48, protocol="paper")
    return Comparison(load("etth1", on_progress=on_progress), ["linear", "informer", "tcct_3"], task, options)


@dataclass(frozen=True)
class Example:
    title: str
    build: Callable[[RunOptions, OnProgress | None], Comparison]

    def comparison(self, options: RunOptions, on_progress: OnProgress | None = None) -> Comparison:
        return self.build(options.model_copy(update={"name": options.name or self.title}), on_progress)


EXAMPLES = {"module": Example("The module's table", _module), "tcct": Example("TCCT on ETT", _tcct)}


def attention_suite(dataset: Dataset, preset: str, switches: Mapping[str, Any]) -> Suite:
    """One trained TCCT network, whose result holds its attention maps."""
    return Suite({"attention": Comparison(dataset, [preset], settings={preset: switches})})


def module_table(state: State) -> pd.DataFrame:
    """Our MAE over all origins and on the last window alone, beside the module's, with the rank under each."""
    rows = {
        row.entry.name: {
            "title": row.entry.title,
            "mae": row.metric("mae"),
            "last_window_mae": np.mean([r.errors.absolute[-1].sum() / r.errors.count[-1].sum() for r in row.results]),
            "module_mae": MODULE_ROWS[row.entry.name][1],
            "seconds": row.seconds,
            "peak_mb": row.peak_mb,
        }
        for row in state.ranked
        if row.entry.name in MODULE_ROWS
    }
    columns = ["title", "mae", "last_window_mae", "module_mae", "seconds", "peak_mb"]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
    for column in ("mae", "last_window_mae", "module_mae"):
        table[column.replace("mae", "rank")] = table[column].rank(method="min").astype(int)
    return table


def module_cells(table: pd.DataFrame) -> dict[str, list[str]]:
    return {
        name: [
            row["title"],
            *(f"{row[f'{kind}mae']:.1f} ({row[f'{kind}rank']})" for kind in ("", "last_window_", "module_")),
            duration(row["seconds"]),
            megabytes(row["peak_mb"]),
        ]
        for name, row in table.iterrows()
    }


def ranking_differences(table: pd.DataFrame) -> list[str]:
    if table.empty:
        return []
    sentences = []
    for column, source in (("module_rank", "the module's table"), ("last_window_rank", "the last window alone")):
        moved = table[table[column] != table["rank"]]
        far = moved[(moved[column] - moved["rank"]).abs() > 1]
        if moved.empty:
            sentences.append(f"The order is the same as in {source}.")
            continue
        places = [f"{row['title']} ranks {row['rank']} here and {row[column]} there" for _, row in far.iterrows()]
        if len(moved) > len(far):
            places.append(f"{'others' if places else 'some models'} differ by one place")
        winner = table["title"][table[column].idxmin()]
        sentences.append(f"Against {source}, which {winner} wins: {'; '.join(places)}.")
    return sentences
