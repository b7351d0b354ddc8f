"""One Prophet fit of one series, and its forecast, through the package's public interface."""

import logging
import math
from dataclasses import dataclass
from statistics import NormalDist
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from prophet import Prophet

from tccast.core.series import observed_counts

FARTHEST_RANGES = 100  # from zero. Prophet divides by the largest value, and Stan then misses smaller movements
# Stan's search remembers 5 steps. On a long series, 100 reach a higher peak in about half the time.
LONG_SERIES, LONG_SEARCH = 5_000, {"history_size": 100}
REMEDY = "Reinstall it with `pip install --force-reinstall --no-deps prophet cmdstanpy`, or leave prophet out."


@dataclass(frozen=True, eq=False)
class SeriesFit:
    """Fit to `values`, and forecast the rest of `stamps`."""

    values: np.ndarray
    stamps: pd.DatetimeIndex
    regressors: np.ndarray  # [stamps, columns]
    components: list[str]  # what each regressor counts towards
    options: dict[str, Any]  # for Prophet
    cycles: dict[str, tuple[float, int]]  # seasons that Prophet does not know: their days and Fourier orders
    keep: bool  # whether to hand the model back, for later origins
    model: Prophet | None = None


@dataclass(frozen=True, eq=False)
class Outcome:
    point: np.ndarray
    deviation: np.ndarray
    components: dict[str, float]  # the size of each one's swings, as a share of the series' largest value
    model: Prophet | None


def run(fit: SeriesFit) -> Outcome:
    for name in ("prophet", "prophet.models", "cmdstanpy"):
        logging.getLogger(name).disabled = True
    table = pd.DataFrame(fit.regressors, columns=[f"x{column}" for column in range(len(fit.components))], dtype=float)
    table["ds"] = fit.stamps
    shift = _shift(fit.values)
    values = fit.values - shift
    model = fit.model or _fitted(fit, table.iloc[: len(values)].assign(y=values))
    future = table.iloc[len(values) :]
    order = np.argsort(future["ds"].to_numpy(), kind="stable")  # Prophet sorts, and a clock change can repeat an hour
    np.random.seed(0)  # Prophet draws its band from NumPy's global generator
    result = model.predict(future.iloc[order]).set_axis(order).sort_index()
    width = (result["yhat_upper"] - result["yhat_lower"]).to_numpy()
    deviation = width / (2 * NormalDist().inv_cdf((1 + model.interval_width) / 2)) * _optimism(model, values)
    components = _components(model, result, values, fit.components)
    return Outcome(result["yhat"].to_numpy() + shift, deviation, components, model if fit.keep else None)


def _shift(values: np.ndarray) -> float:
    """What to take off a series that is too far from zero. For nearly all it is nothing."""
    low, high = np.nanmin(values), np.nanmax(values)
    if min(abs(low), abs(high)) > FARTHEST_RANGES * (high - low):
        return float(low - (high - low))
    return 0.0


def _fitted(fit: SeriesFit, table: pd.DataFrame) -> Prophet:
    try:
        model = Prophet(**fit.options)
    except (RuntimeError, AttributeError) as error:
        raise RuntimeError(f"Prophet's Stan backend does not load. {REMEDY}") from error
    for name, (days, order) in fit.cycles.items():
        model.add_seasonality(name, days, order)
    for name in table.columns.drop(["ds", "y"]):
        model.add_regressor(name)
    search = LONG_SEARCH if table["y"].count() >= LONG_SERIES else {}
    try:
        with TemporaryDirectory() as folder:  # Stan's files would otherwise pile up until the process exits
            return model.fit(table, output_dir=folder, **search)
    except (RuntimeError, OSError) as error:
        raise RuntimeError(f"Prophet's Stan backend failed: {str(error).strip()[:200]}. {REMEDY}") from error


def _optimism(model: Prophet, values: np.ndarray) -> float:
    """How much larger new errors are than those of the fit, which Prophet's band is made of (Akaike 1970)."""
    count, parameters = int(observed_counts(values)), 2 + model.params["beta"].size
    return math.sqrt((count + parameters) / max(count - parameters, 1))


def _components(model: Prophet, result: pd.DataFrame, values: np.ndarray, regressors: list[str]) -> dict[str, float]:
    """Mean absolute effects over the forecast. The trend counts by how far it is from the series' mean."""
    unit = result["trend"].to_numpy() if model.seasonality_mode == "multiplicative" else 1.0
    effects = {"trend": result["trend"].to_numpy() - np.nanmean(values)}
    columns = [(name, name) for name in (*model.seasonalities, "holidays") if name in result]
    for column, name in columns + [(f"x{column}", name) for column, name in enumerate(regressors)]:
        effects[name] = effects.get(name, 0) + result[column].to_numpy() * unit
    size = np.nanmax(np.abs(values)) or 1
    return {name: float(np.abs(effect).mean() / size) for name, effect in effects.items()}
