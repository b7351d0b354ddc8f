"""mlforecast's own cross-validation, fitted once: recursive LightGBM on scaled lags, means and the calendar."""

import time

from exchange import Request, in_order, serve
from lightgbm import LGBMRegressor
from mlforecast import MLForecast
from mlforecast.lag_transforms import RollingMean, SeasonalRollingMean
from mlforecast.target_transforms import LocalStandardScaler

CALENDAR = {"MS": ["month"], "D": ["dayofweek", "dayofyear"]}
fits = []


class TimedRegressor(LGBMRegressor):
    def fit(self, *arguments: object, **options: object) -> LGBMRegressor:
        started = time.perf_counter()
        super().fit(*arguments, **options)
        fits.append(time.perf_counter() - started)
        return self


def backtest(task: Request) -> object:
    season = task.season
    cycles = 1 if task.frequency == "MS" else 4  # a few years of months have no more to spare
    engine = MLForecast(
        TimedRegressor(verbosity=-1, n_jobs=task.cores, **task.trees),
        task.frequency,
        lags=sorted({*range(1, min(season, 24) + 1), *range(season, cycles * season + 1, season)}),
        lag_transforms={
            1: [RollingMean(season), RollingMean(cycles * season)],
            season: [SeasonalRollingMean(season, cycles)],
        },
        date_features=CALENDAR.get(task.frequency, ["hour", "dayofweek"]),
        num_threads=task.cores,
        target_transforms=[LocalStandardScaler()],
    )
    forecasts = in_order(engine.cross_validation(task.table, len(task.origins), task.horizon, refit=False))
    task.details["boosting_seconds"] = sum(fits)
    return forecasts


if __name__ == "__main__":
    serve(backtest)
