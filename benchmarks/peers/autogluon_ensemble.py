"""AutoGluon's medium_quality models, with amazon/chronos-2 for the small one and without Toto. Fitted once."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from autogluon.timeseries import TimeSeriesDataFrame, TimeSeriesPredictor

MODELS = {name: {} for name in ("SeasonalNaive", "ETS", "Theta", "RecursiveTabular", "DirectTabular")}
MODELS["Chronos2"] = {"model_path": "amazon/chronos-2"}

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    task, table = json.loads((folder / "task.json").read_text()), pd.read_parquet(folder / "y")
    table = table.astype({"timestamp": "datetime64[ns]", "item_id": int})
    pasts = [TimeSeriesDataFrame(table[table["timestamp"] < origin]) for origin in task["origins"]]
    started = time.perf_counter()
    predictor = TimeSeriesPredictor(
        path=folder / "autogluon",
        prediction_length=task["horizon"],
        freq=task["frequency"],
        eval_metric="MASE",
        eval_metric_seasonal_period=task["season"],
        quantile_levels=task["levels"],
        verbosity=1,
    ).fit(pasts[0], hyperparameters=MODELS)
    if missing := set(MODELS) - set(predictor.model_names()):
        raise SystemExit(f"AutoGluon did not fit {missing}, so the comparison would be unfair.")
    predictor.persist()
    columns = [str(level) for level in task["levels"]]
    tables = [predictor.predict(past).sort_index()[columns] for past in pasts]
    quantiles = np.array(tables).reshape(len(pasts), -1, task["horizon"], len(columns))
    np.savez(folder / "forecast.npz", quantiles=quantiles, seconds=time.perf_counter() - started)
