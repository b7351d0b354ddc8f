"""A plain loop: Prophet's defaults for each series and origin, predicting the horizon only."""

import pandas as pd
from exchange import Request, serve
from prophet import Prophet


def backtest(task: Request) -> object:
    forecasts = []
    for origin, past in zip(task.origins, task.pasts(), strict=True):
        future = pd.DataFrame({"ds": pd.date_range(origin, periods=task.horizon, freq=task.frequency)})
        forecasts += [Prophet().fit(series).predict(future)["yhat"] for _, series in past.groupby("unique_id")]
    return forecasts


if __name__ == "__main__":
    serve(backtest)
