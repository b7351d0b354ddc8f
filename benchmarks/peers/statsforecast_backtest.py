"""statsforecast's own cross-validation, fitted once, without intervals."""

from exchange import Request, in_order, serve
from statsforecast import StatsForecast
from statsforecast.models import ARIMA, HoltWinters, SeasonalNaive, Theta

MODELS = {
    "sarima": lambda season: ARIMA((1, 1, 1), season, (0, 1, 1)),
    "holt_winters": HoltWinters,
    "theta": Theta,
}


def backtest(task: Request) -> object:
    fallback = SeasonalNaive(task.season)  # its ARIMA raises on some short series
    engine = StatsForecast([MODELS[task.model](task.season)], task.frequency, task.cores, fallback)
    windows = {"n_windows": len(task.origins), "step_size": task.horizon, "refit": False}
    return in_order(engine.cross_validation(task.horizon, task.table, **windows))


if __name__ == "__main__":
    serve(backtest)
