"""One Prophet fit of one series, and its forecast."""

import logging
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from prophet import Prophet

REWEIGHTINGS = 60
REMEDY = "Reinstall it with `pip install --force-reinstall --no-deps prophet cmdstanpy`, or leave prophet out."


@dataclass(frozen=True, eq=False)
class Job:
    """Fit to `values` and forecast `steps`. `stamps` and `regressors` run to the last of those."""

    values: np.ndarray
    steps: np.ndarray
    stamps: pd.DatetimeIndex
    regressors: np.ndarray  # [steps, columns]
    components: list[str]  # what each regressor counts towards
    options: dict[str, Any]  # for Prophet
    cycle: tuple[float, int] | None  # a season that Prophet does not know: its days and its Fourier order
    keep: bool  # whether to hand the model back, for later origins
    model: Prophet | None = None


@dataclass(frozen=True, eq=False)
class Outcome:
    point: np.ndarray
    deviation: np.ndarray
    components: dict[str, float]  # the size of each one's swings, as a share of the series' largest value
    model: Prophet | None


class QuickProphet(Prophet):
    """Prophet, less what takes most of a fit: Stan's input, its walk from a far start, and grouping the columns."""

    inputs: Any
    groupings: ClassVar[dict[str, Any]] = {}

    def fit_in(self, folder: Path, table: pd.DataFrame) -> None:
        options: dict[str, Any] = {"data": str(folder / "data.json"), "output_dir": folder}
        if self.seasonality_mode == "additive":
            # Stan starts at the peak, which is a kink: a line search that finds nothing higher has not failed.
            options |= {"algorithm": "LBFGS", "tol_obj": 1e-3, "require_converged": False}
        self.fit(table, **options)
        self.stan_backend = self.stan_fit = self.inputs = None

    def preprocess(self, df: pd.DataFrame, **options: Any) -> Any:
        self.inputs = super().preprocess(df, **options)
        fields = {name: np.asarray(value) if np.ndim(value) else value for name, value in vars(self.inputs).items()}
        pd.Series(fields).to_json(options["data"], double_precision=12)
        return self.inputs

    def regressor_column_matrix(self, seasonal_features: pd.DataFrame, modes: Any) -> Any:
        """It depends on names alone, which are the same for most series and origins."""
        holidays = None if self.train_holiday_names is None else list(self.train_holiday_names)
        key = repr((list(seasonal_features), modes, holidays, list(self.extra_regressors), self.holidays_mode))
        if key not in self.groupings:
            self.groupings[key] = super().regressor_column_matrix(seasonal_features, modes)
        return deepcopy(self.groupings[key])

    def calculate_initial_params(self, num_total_regressors: int) -> Any:
        usual = super().calculate_initial_params(num_total_regressors)
        if self.seasonality_mode != "additive" or np.ptp(self.inputs.y) == 0:
            return usual
        weights, noise = _additive_mode(self.inputs)
        delta, beta = np.split(weights[2:], [self.inputs.S])
        return replace(usual, k=weights[0], m=weights[1], delta=delta, beta=beta, sigma_obs=noise)


def _additive_mode(inputs: Any) -> tuple[np.ndarray, float]:
    """The additive model is a penalised regression: reweighted ridge steps approach its Laplace prior."""
    time, values = np.asarray(inputs.t), np.asarray(inputs.y)
    design = np.column_stack([time, np.ones(len(time)), np.maximum(time[:, None] - inputs.t_change, 0), inputs.X])
    gram, moments, changes = design.T @ design, design.T @ values, slice(2, 2 + inputs.S)
    priors = np.r_[25.0, 25.0, np.full(inputs.S, inputs.tau**2), np.square(inputs.sigmas)]
    variance = values.var()
    for _ in range(REWEIGHTINGS):
        weights = np.linalg.solve(gram + np.diag(variance / priors), moments)
        variance = max(np.mean((values - design @ weights) ** 2), 1e-8)
        priors[changes] = inputs.tau * np.abs(weights[changes]) + 1e-12
    return weights, float(np.sqrt(variance))


def run(job: Job) -> Outcome:
    for name in ("prophet", "prophet.models", "cmdstanpy"):
        logging.getLogger(name).disabled = True
    table = pd.DataFrame(job.regressors, columns=[f"x{column}" for column in range(len(job.components))], dtype=float)
    table["ds"] = job.stamps
    model = job.model or _fit(job, table)
    future = table.iloc[job.steps]
    order = np.argsort(future["ds"].to_numpy(), kind="stable")  # Prophet sorts, and a clock change can repeat an hour
    result = model.predict(future.iloc[order]).set_axis(order).sort_index()
    deviation = _deviation(model, result["ds"])
    return Outcome(result["yhat"].to_numpy(), deviation, _components(model, result, job), model if job.keep else None)


def _fit(job: Job, table: pd.DataFrame) -> Prophet:
    try:
        model = QuickProphet(uncertainty_samples=0, **job.options)
    except (RuntimeError, AttributeError) as error:
        raise RuntimeError(f"Prophet's Stan backend does not load. {REMEDY}") from error
    if job.cycle:
        model.add_seasonality("season", *job.cycle)
    for name in table.columns.drop("ds"):
        model.add_regressor(name)
    try:
        with TemporaryDirectory() as folder:  # Stan's files would otherwise pile up until the process exits
            model.fit_in(Path(folder), table.iloc[: len(job.values)].assign(y=job.values))
    except (RuntimeError, OSError) as error:
        raise RuntimeError(f"Prophet's Stan backend failed: {str(error).strip()[:200]}. {REMEDY}") from error
    return model


def _deviation(model: Any, stamps: pd.Series) -> np.ndarray:
    """The standard deviation of Prophet's simulated paths, without the draws.

    The slope goes on changing as often as it did, by Laplace steps of the same mean size; the noise comes on top.
    """
    ahead = np.maximum(((stamps - model.start) / model.t_scale).to_numpy() - 1, 0)
    change_variance = 2 * np.abs(model.params["delta"]).mean() ** 2
    trend_variance = len(model.changepoints_t) * change_variance * ahead**3 / 3
    return model.y_scale * np.sqrt(model.params["sigma_obs"].item() ** 2 + trend_variance)


def _components(model: Any, result: pd.DataFrame, job: Job) -> dict[str, float]:
    """Mean absolute effects over the forecast. The trend counts by how far it is from the series' mean."""
    unit = result["trend"].to_numpy() if model.seasonality_mode == "multiplicative" else 1.0
    effects = {"trend": result["trend"].to_numpy() - np.nanmean(job.values)}
    columns = [(name, name) for name in (*model.seasonalities, "holidays") if name in result]
    for column, name in columns + [(f"x{column}", name) for column, name in enumerate(job.components)]:
        effects[name] = effects.get(name, 0) + result[column].to_numpy() * unit
    return {name: float(np.abs(effect).mean() / model.y_scale) for name, effect in effects.items()}
