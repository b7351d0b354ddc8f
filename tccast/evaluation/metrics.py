"""Errors summed by origin and series, and the scores that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Self, get_args

import numpy as np

from tccast.core.forecast import Forecast
from tccast.core.model import Aim
from tccast.core.options import Metric
from tccast.core.task import Task

BAND = (0.1, 0.9)
METRICS = {
    "mae": ("MAE", "Mean absolute error."),
    "mse": ("MSE", "Mean squared error: large misses count most."),
    "rmse": ("RMSE", "Root of the mean squared error."),
    "mase": ("MASE", "MAE over the seasonal-naive MAE of the history, so that large and small series count alike."),
    "rmsse": ("RMSSE", "RMSE over the seasonal-naive RMSE of the history, so that all series count alike."),
    "smape": ("sMAPE", "Symmetric percentage error, from 0 to 200."),
    "wape": ("WAPE", "Total absolute error as a percentage of the total absolute value."),
    "bias": ("Bias", "How far the forecasts' total lies above (+) or below (-) the actual total."),
    "coverage_80": ("80% band covers", "The share of actual values inside the 80% band."),
    "width_80": ("80% band width", "The mean width of the 80% band."),
    "quantile_loss": ("Quantile loss", "Mean pinball loss over the quantile levels."),
}
SQUARED = ("mse", "rmse", "rmsse")
ROOTED = ("rmse", "rmsse")
STAND_INS = {"mase": "mae", "rmsse": "rmse", "wape": "mae", "quantile_loss": "mae"}  # where the first is undefined


def aim_of(task: Task) -> Aim:
    return "mean" if task.metric in SQUARED else "median"


@dataclass(frozen=True, eq=False)
class Errors:
    """Sums over the observed steps of the horizon, each [origins, targets], in the data's units."""

    count: np.ndarray
    absolute: np.ndarray
    squared: np.ndarray
    symmetric: np.ndarray
    actual: np.ndarray  # absolute actual values
    covered: np.ndarray  # this and the next two are NaN without quantiles
    width: np.ndarray
    pinball: np.ndarray
    naive_scale: np.ndarray  # not a sum: MASE's divisor
    naive_square: np.ndarray  # nor is this: RMSSE's divisor
    excess: np.ndarray  # forecast less actual

    @classmethod
    def of(cls, forecast: Forecast, truth: np.ndarray, scales: np.ndarray, levels: tuple[float, ...]) -> Self:
        """`scales` are the `naive_scales` at the forecast's origins."""
        observed = ~np.isnan(truth)

        def total(values: np.ndarray) -> np.ndarray:
            return np.sum(values, axis=-1, where=observed, dtype=float)

        absolute = np.abs(truth - forecast.point)
        size = np.abs(truth) + np.abs(forecast.point)
        return cls(
            count=total(observed),
            absolute=total(absolute),
            squared=total(absolute**2),
            symmetric=total(200 * absolute / np.where(size > 0, size, 1)),
            actual=total(np.abs(truth)),
            **band_sums(forecast.quantiles, truth, levels),
            naive_scale=scales[0],
            naive_square=scales[1],
            excess=total(forecast.point - truth),
        )

    @classmethod
    def join(cls, parts: Sequence[Self], axis: int = 0) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts], axis) for field in fields(cls)))

    def terms(self, metric: str, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """[origins, targets] twice. A ranking metric is the first's sum over the second's, or the root of that."""
        if metric == "mase":
            usable = self.count * self.naive_scale > 0
            return np.divide(self.absolute, self.count * self.naive_scale, np.zeros(usable.shape), where=usable), usable
        if metric == "rmsse":
            usable = self.naive_square > 0
            return np.divide(self.squared, self.naive_square, np.zeros(usable.shape), where=usable), self.count * usable
        if metric == "wape":
            return 100 * self.absolute, self.actual
        if metric in SQUARED:
            return self.squared / units**2, self.count
        return (self.pinball if metric == "quantile_loss" else self.absolute) / units, self.count

    def measure(
        self, metric: str, units: np.ndarray, axis: int | None = None, where: np.ndarray | bool = True
    ) -> np.ndarray:
        """A ranking metric: overall, for each target (axis 0) or for each origin (axis 1). NaN where undefined."""
        totals, weights = (terms.sum(axis, where=where) for terms in self.terms(metric, units))
        mean = totals / np.where(weights > 0, weights, np.nan)
        return np.sqrt(mean) if metric in ROOTED else mean


def inside_band(quantiles: np.ndarray, truth: np.ndarray, levels: tuple[float, ...]) -> np.ndarray:
    return (quantiles[..., levels.index(BAND[0])] <= truth) & (truth <= quantiles[..., levels.index(BAND[1])])


def band_sums(quantiles: np.ndarray | None, truth: np.ndarray, levels: tuple[float, ...]) -> dict[str, np.ndarray]:
    """Those of `Errors` that need quantiles."""
    if quantiles is None:
        return dict.fromkeys(("covered", "width", "pinball"), np.full(truth.shape[:2], np.nan))
    total = partial(np.sum, axis=-1, where=~np.isnan(truth), dtype=float)
    low, high = (quantiles[..., levels.index(level)] for level in BAND)
    misses = (truth - quantiles[..., index] for index in range(len(levels)))
    losses = [total(miss * (level - (miss < 0))) for level, miss in zip(levels, misses, strict=True)]
    covered = inside_band(quantiles, truth, levels)
    return {"covered": total(covered), "width": total(high - low), "pinball": np.mean(losses, axis=0)}


@dataclass(frozen=True)
class Scores:
    values: dict[str, float | None]
    reasons: dict[str, str]  # why a metric is null, or covers only some series


def score(errors: Errors, units: np.ndarray) -> Scores:
    """Weight every observed point alike. `units` [targets] is what counts as an error of 1 in each series."""
    points, actual = errors.count.sum() or np.nan, errors.actual.sum()
    values = {name: errors.measure(name, units) for name in get_args(Metric)} | {
        "smape": errors.symmetric.sum() / points if actual else np.nan,
        "bias": errors.excess.sum() / actual if actual else np.nan,
        "coverage_80": errors.covered.sum() / points,
        "width_80": (errors.width / units).sum() / points,
    }
    reasons: dict[str, str] = {}
    if np.isnan(points):  # a forecast of the real future
        return Scores(dict.fromkeys(values), reasons)
    if flat := int((~(errors.naive_scale > 0) & (errors.count > 0)).any(axis=0).sum()):
        extent = "is undefined" if np.isnan(values["mase"]) else f"leaves out {flat} series"
        reasons["mase"] = reasons["rmsse"] = (
            f"MASE {extent}, like RMSSE: the history never changes from one season to the next."
        )
    if not actual:
        all_zero = "Percentage errors are undefined: every actual value is zero."
        reasons |= dict.fromkeys(("smape", "wape", "bias"), all_zero)
    if np.isnan(values["coverage_80"]):
        reasons["coverage_80"] = "There is no band: the validation block has too few values to calibrate one."
    return Scores({name: None if np.isnan(value) else float(value) for name, value in values.items()}, reasons)


def naive_scales(values: np.ndarray, season: int, origins: np.ndarray) -> np.ndarray:
    """[2, origins, series]: the seasonal-naive MAE and MSE over the observed pairs before each origin, or NaN."""
    changes = values[:, season : origins[-1]] - values[:, : origins[-1] - season]
    observed, starts = ~np.isnan(changes), np.append(0, origins[:-1] - season)
    np.fmax(np.abs(changes, out=changes), 0, out=changes)
    absolute = np.add.reduceat(changes, starts, axis=1).cumsum(axis=1)
    squared = np.add.reduceat(np.square(changes, out=changes), starts, axis=1).cumsum(axis=1)
    pairs = np.add.reduceat(observed, starts, axis=1, dtype=np.int32).cumsum(axis=1)
    return (np.array([absolute, squared]) / np.where(pairs > 0, pairs, np.nan)).mT
