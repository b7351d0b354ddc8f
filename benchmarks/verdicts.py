"""Whether default comparisons decide, advise well and give bands that hold, on real tasks.

Each task is run twice. The first run is the default one. The second sees only the steps before the first one's test
period, and its recommendation is scored on that period, against the model that turned out best there.
"""

import json
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import tccast
from benchmarks.printing import print_table
from benchmarks.tasks import empty_workspace
from tccast.models.catalogue import BASELINE

FAR_BEHIND = 0.25
HOLDS = (0.74, 0.86)
_DATA_FILES = ("*.csv", "*.parquet")


def tasks() -> Iterator[tuple[str, Path, dict[str, Any]]]:
    """The real data sets in TCCAST_DATA_MIRROR, and the tasks in `suite/` beside it."""
    mirror = Path(os.environ["TCCAST_DATA_MIRROR"])
    for name, task in json.loads((mirror.parent / "suite" / "tasks.json").read_bytes()).items():
        options = {"horizon": task["horizon"], "country": task.get("country"), "id": task.get("keys")}
        yield name, mirror.parent / "suite" / f"{name}.parquet", options
    for path in sorted(path for pattern in _DATA_FILES for path in mirror.glob(pattern)):
        yield path.stem, path, {}


def measure(path: Path, options: dict[str, Any]) -> dict[str, Any]:
    with empty_workspace():
        started = time.perf_counter()
        results = tccast.compare(path, **options).results()
        seconds, task, ranking = time.perf_counter() - started, results.task, results.ranking
        advice = (
            tccast.compare(results.dataset.between(0, task.first_origin), horizon=task.horizon).verdict().recommended
        )
    advised = advice.entry.name
    # A model that only the shorter history could afford is charged the baseline's error.
    outcome = ranking.places.get(advised, ranking.places[BASELINE])
    return {
        "seconds": seconds,
        "origins": task.origin_count,
        "recommended": ranking.recommended.entry.name,
        "tied": (len(ranking.contenders) - 1) / (len(ranking.places) - 1),
        "baseline_gap": ranking.places[BASELINE].gap,
        "baseline_out": not ranking.places[BASELINE].contends,
        "advised": advised,
        "regret": outcome.gap,
        "auto_covers": results.row("auto").metric("coverage_80"),
        "recommended_covers": ranking.recommended.metric("coverage_80"),
    }


def main(names: Sequence[str] = ()) -> None:
    records = []

    def rows() -> Iterator[list[object]]:
        for name, path, options in tasks():
            if not names or name in names:
                records.append(record := measure(path, options))
                yield [name, *(f"{value:.3g}" if isinstance(value, float) else value for value in record.values())]

    headers = ["Task", "Seconds", "Origins", "Recommended", "Rivals tied", "Baseline's gap", "Ruled out"]
    print_table("Verdicts", [*headers, "Earlier advice", "Its gap", "auto covers", "Recommended covers"], rows())
    table = pd.DataFrame(records)
    far = table[table["baseline_gap"] >= FAR_BEHIND]
    print(f"Median seconds: {table['seconds'].median():.0f}; longest: {table['seconds'].max():.0f}")
    print(f"Seasonal naive is ruled out on {far['baseline_out'].sum()} of the {len(far)} tasks where it is far behind")
    print(f"Rivals that stay tied: {table['tied'].mean():.1%}")
    print(f"The earlier advice has {np.mean(table['regret']):.1%} more error than the best in hindsight")
    for column in ("auto_covers", "recommended_covers"):
        print(f"{column} is within {HOLDS} on {table[column].between(*HOLDS).sum()} of {len(table)} tasks")
