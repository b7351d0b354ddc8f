"""Errors summed by origin and series, and the scores that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from tccast.core.forecast import Forecast

BAND = (0.1, 0.9)
METRICS = {
    "mae": ("MAE", "Mean absolute error."),
    "mse": ("MSE", "Mean squared error: large misses count most."),
    "rmse": ("RMSE", "Root of the mean squared error."),
    "mase": ("MASE", "MAE over the seasonal-naive MAE of the history, so that large and small series count alike."),
    "smape": ("sMAPE", "Symmetric percentage error, from 0 to 200."),
    "wape": ("WAPE", "Total absolute error as a percentage of the total absolute value."),
    "coverage_80": ("80% band covers", "The share of actual values inside the 80% band."),
    "width_80": ("80% band width", "The mean width of the 80% band."),
    "quantile_loss": ("Quantile loss", "Mean pinball loss over the quantile levels."),
}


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

    @classmethod
    def of(cls, forecast: Forecast, truth: np.ndarray, naive_scale: np.ndarray, levels: tuple[float, ...]) -> Self:
        observed = ~np.isnan(truth)

        def total(values: np.ndarray) -> np.ndarray:
            return np.sum(values, axis=-1, where=observed, dtype=float)

        absolute = np.abs(truth - forecast.point)
        size = np.abs(truth) + np.abs(forecast.point)
        covered = width = pinball = np.full(truth.shape[:2], np.nan)
        if forecast.quantiles is not None:
            low, high = (forecast.quantiles[..., levels.index(level)] for level in BAND)
            covered, width = total((low <= truth) & (truth <= high)), total(high - low)
            misses = (truth - forecast.quantiles[..., index] for index in range(len(levels)))
            losses = [total(miss * (level - (miss < 0))) for level, miss in zip(levels, misses, strict=True)]
            pinball = np.mean(losses, axis=0)
        return cls(
            count=total(observed),
            absolute=total(absolute),
            squared=total(absolute**2),
            symmetric=total(200 * absolute / np.where(size > 0, size, 1)),
            actual=total(np.abs(truth)),
            covered=covered,
            width=width,
            pinball=pinball,
            naive_scale=naive_scale,
        )

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def sums(self, metric: str, units: np.ndarray) -> np.ndarray:
        """[origins, targets]: what adds up to the MSE, or else the MAE, in `units` [targets]."""
        return self.squared / units**2 if metric == "mse" else self.absolute / units

    @property
    def scaled(self) -> np.ndarray:
        """[origins, targets]: MASE, NaN where it is undefined."""
        divisor = self.count * self.naive_scale
        return self.absolute / np.where(divisor > 0, divisor, np.nan)


@dataclass(frozen=True)
class Scores:
    values: dict[str, float | None]
    reasons: dict[str, str]  # why a metric is null, or covers only some series


def score(errors: Errors, units: np.ndarray) -> Scores:
    """Weight every observed point alike. `units` [targets] is what counts as an error of 1 in each series."""
    points, actual, scaled = errors.count.sum() or np.nan, errors.actual.sum(), errors.scaled
    mse = errors.sums("mse", units).sum() / points
    values = {
        "mae": errors.sums("mae", units).sum() / points,
        "mse": mse,
        "rmse": np.sqrt(mse),
        "mase": np.nan if np.isnan(scaled).all() else np.nanmean(scaled),
        "smape": errors.symmetric.sum() / points if actual else np.nan,
        "wape": 100 * errors.absolute.sum() / actual if actual else np.nan,
        "coverage_80": errors.covered.sum() / points,
        "width_80": (errors.width / units).sum() / points,
        "quantile_loss": (errors.pinball / units).sum() / points,
    }
    reasons: dict[str, str] = {}
    if np.isnan(points):  # a forecast of the real future
        return Scores(dict.fromkeys(values), reasons)
    if flat := int((np.isnan(scaled) & (errors.count > 0)).any(axis=0).sum()):
        extent = "is undefined" if np.isnan(values["mase"]) else f"leaves out {flat} series"
        reasons["mase"] = f"MASE {extent}: the history never changes from one season to the next."
    if not actual:
        reasons["smape"] = reasons["wape"] = "Percentage errors are undefined: every actual value is zero."
    if np.isnan(values["coverage_80"]):
        reasons["coverage_80"] = "There is no band: the validation block has too few values to calibrate one."
    return Scores({name: None if np.isnan(value) else float(value) for name, value in values.items()}, reasons)


def naive_scales(values: np.ndarray, season: int, origins: np.ndarray) -> np.ndarray:
    """[origins, series]: the seasonal-naive MAE over the observed pairs before each origin; NaN without a pair."""
    changes = values[:, season : origins[-1]] - values[:, : origins[-1] - season]
    observed, starts = ~np.isnan(changes), np.append(0, origins[:-1] - season)
    np.fmax(np.abs(changes, out=changes), 0, out=changes)
    totals = np.add.reduceat(changes, starts, axis=1).cumsum(axis=1)
    pairs = np.add.reduceat(observed, starts, axis=1, dtype=np.int32).cumsum(axis=1)
    return (totals / np.where(pairs > 0, pairs, np.nan)).T
