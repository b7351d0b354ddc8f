"""Ready-made comparisons, and the course module's table beside ours."""

import numpy as np
import pandas as pd

from tccast.core.options import RunOptions, TaskOptions
from tccast.report.wording import duration, megabytes
from tccast.results.recipe import Recipe
from tccast.results.results import Results

MODULE_TASK = TaskOptions(horizon=28, lookback=90, origins=12, metric="mae", score=("store_001",))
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
EXAMPLES = {
    "module": Recipe(
        source="pharmacy-chain",
        task=MODULE_TASK,
        options=RunOptions(name="The module's table"),
        models=tuple(MODULE_ROWS),
        settings={
            **{name: {"scope": "scored"} for name in ("lightgbm", "lightgbm_covariates", "lstm")},
            "prophet": {"covariates": False},
        },
        titles={name: title for name, (title, _) in MODULE_ROWS.items()},
        example="module",
    ),
    "tcct": Recipe(
        source="etth1",
        task=TaskOptions(horizon=48, protocol="paper"),
        options=RunOptions(name="TCCT on ETT"),
        models=("linear", "informer", "tcct_3"),
    ),
}


def module_table(results: Results) -> pd.DataFrame:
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
        for row in results.ranked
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
