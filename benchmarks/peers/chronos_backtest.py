"""The stock Chronos-2 pipeline in float32, reading as many steps as ours does."""

import torch
from chronos import Chronos2Pipeline
from exchange import Request, serve


def backtest(task: Request) -> object:
    pipeline = Chronos2Pipeline.from_pretrained(task.weights, dtype=torch.float32, device_map="cpu")
    pasts = [
        series.to_numpy("float32")[-task.context :]
        for past in task.pasts()
        for _, series in past.groupby("unique_id")["y"]
    ]
    medians, _ = pipeline.predict_quantiles(pasts, task.horizon, [0.5])
    return torch.cat(medians).numpy()


if __name__ == "__main__":
    serve(backtest)
