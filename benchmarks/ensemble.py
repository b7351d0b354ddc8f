"""`auto` beside AutoGluon, in turn on the same data and cores: python -m benchmarks.ensemble PEER_PYTHON [TASK...]

PEER_PYTHON is the interpreter of an environment with autogluon.timeseries.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import tccast
from benchmarks.tasks import TASKS, empty_workspace, load_task
from tccast.core.history import outcomes
from tccast.evaluation.metrics import Errors, naive_scales, score


def peer(python: str, run: tccast.Run, folder: Path) -> dict[str, float | None]:
    """Its forecasts are scored by the same code as ours."""
    dataset, task = run.dataset, run.task
    wide = pd.DataFrame(dataset.values.T, dataset.stamps.rename("timestamp"))
    wide.melt(var_name="item_id", value_name="target", ignore_index=False).dropna().reset_index().to_parquet(
        folder / "y"
    )
    asked = {"horizon": task.horizon, "season": task.season, "levels": task.levels, "frequency": dataset.grid.frequency}
    (folder / "task.json").write_text(
        json.dumps(asked | {"origins": dataset.stamps[task.origins].astype(str).tolist()})
    )
    started = time.perf_counter()
    subprocess.run([python, Path(__file__).parent / "peers" / "autogluon_ensemble.py", folder], check=True)
    wall, saved = time.perf_counter() - started, np.load(folder / "forecast.npz")
    quantiles = np.sort(saved["quantiles"])
    forecast = tccast.Forecast(quantiles[..., task.levels.index(0.5)], quantiles)  # the median, as MASE rewards
    truth = outcomes(dataset.values, task.origins, task.horizon)
    errors = Errors.of(forecast, truth, naive_scales(dataset.values, task.season, task.origins), task.levels)
    return {**score(errors, run.error_units).values, "seconds": float(saved["seconds"]), "wall": wall}


if __name__ == "__main__":
    for name in sys.argv[2:] or TASKS:
        with empty_workspace() as workspace:
            data, options = load_task(name)
            began = time.perf_counter()
            finished = tccast.compare(data, "auto", **options)
            ours = {**finished.state().finished("auto").record(), "wall": time.perf_counter() - began}
            table = pd.DataFrame({"auto": ours, "autogluon": peer(sys.argv[1], finished, workspace)})
        table = table.loc[["mase", "coverage_80", "seconds", "wall"]].astype(float)
        print(name, table.assign(ratio=table["auto"] / table["autogluon"]).round(3), sep="\n", flush=True)
