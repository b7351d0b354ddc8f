"""What a fitted model left unexplained in one series.

Only one-step errors are tested. Those further ahead share their surprises, so even a perfect model's are
autocorrelated. A model that fits each series alone is fitted again on the chosen one, which gives the same
coefficients as in the run, so a run stores nothing for this however many series it has.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from tccast.core.errors import unknown
from tccast.core.history import History
from tccast.core.model import Model
from tccast.core.series import first_steps, observed_counts
from tccast.data.exploration.correlation import MOST_LAGS, correlogram
from tccast.data.exploration.stretch import FEWEST_VALUES
from tccast.data.outliers import without_outliers
from tccast.evaluation.backtest import context_for
from tccast.evaluation.protocols import kept_origins, protocol_of
from tccast.models.catalogue import find
from tccast.models.classical.estimates import Estimates, estimates
from tccast.models.classical.panel import PanelForecaster, SeriesModel
from tccast.results import analysis
from tccast.results.results import Results
from tccast.results.rows import Row

WITH_COEFFICIENTS = ("sarima", "holt_winters", "theta")
REFITTED = (*WITH_COEFFICIENTS, "croston", "naive", "seasonal_naive")
MOST_RESIDUALS = 5_000
PLAIN_LAGS = 10  # tested without a season; with one, two seasons are


@dataclass(frozen=True)
class LjungBox:
    statistic: float
    lags: int
    degrees_of_freedom: int
    p_value: float


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """`source` says which errors the residuals are.

    training: one step ahead, over the training steps. origins: one step ahead, from each origin of the test.
    horizons: every step of the test's horizons, where there are too few origins. These cannot be tested.
    """

    residuals: pd.Series
    source: Literal["training", "origins", "horizons"]
    season: int = 1  # in residuals
    estimates: Estimates | None = None

    def test(self) -> LjungBox | None:
        if self.source == "horizons":
            return None
        values, terms = self.residuals.to_numpy(), self.estimates.arma_terms if self.estimates else 0
        lags = min(max(2 * self.season, PLAIN_LAGS), int(observed_counts(values)) // 5, MOST_LAGS)
        return ljung_box(values, max(lags, terms + 1), terms)


def diagnose(results: Results, row: Row, series: str) -> Diagnosis:
    if series not in results.task.targets:
        raise unknown("scored series", series, results.task.targets)
    if row.entry.built_in and row.entry.model in REFITTED and (found := _from_training(results, row, series)):
        return found
    return _from_test(results, row, series)


def ljung_box(residuals: np.ndarray, lags: int, arma_terms: int = 0) -> LjungBox | None:
    """Unlike statsmodels' test, it weighs each lag by the pairs that gaps leave. None if too few lags are left."""
    from scipy.special import chdtrc

    correlation = correlogram(residuals, lags, "residuals")["acf"]
    seen = ~np.isnan(residuals)
    pairs = np.array([(seen[lag:] & seen[:-lag]).sum() for lag in correlation.index])
    count, freedom = int(seen.sum()), int((pairs > 0).sum()) - arma_terms
    if freedom < 1:
        return None
    statistic = float(count * (count + 2) * (correlation[pairs > 0] ** 2 / pairs[pairs > 0]).sum())
    return LjungBox(statistic, len(correlation), freedom, float(chdtrc(freedom, statistic)))


def _from_training(results: Results, row: Row, series: str) -> Diagnosis | None:
    """None where the series was too short for the model, so that another stood in."""
    model, context = find(row.entry.model).configure(settings=row.entry.settings), context_for(results.task)
    history = _training(results, model, (series,))
    if model.objection(history, context) or not _same_season(results, model, history):
        return None
    forecaster, found, seen = model.fit(history, context), None, history
    if isinstance(forecaster, PanelForecaster):
        found, seen = estimates(forecaster, history), forecaster.screen.apply(history)
    # The first season has nothing before it to be forecast from.
    start = max(int(first_steps(seen.values[0])) + seen.season + 1, history.steps - MOST_RESIDUALS)
    if start >= history.steps:
        return None
    ahead = replace(history, horizon=1).cut(history.steps)
    point = forecaster.predict(ahead, np.arange(start, history.steps + 1)).point[:-1, 0, 0]
    residuals = _without_rounding(seen.values[0, start:] - point, seen.values[0])
    return Diagnosis(pd.Series(residuals, history.stamps[start : history.steps]), "training", seen.season, found)


def _training(results: Results, model: Model, targets: tuple[str, ...]) -> History:
    """What the run's first fit saw of these series."""
    task, dataset = results.task.model_copy(update={"targets": targets}), results.dataset.select(targets)
    if task.outliers == "gap":
        dataset = replace(dataset, values=without_outliers(dataset, task.first_origin))
    return History.of(dataset, task, model.uses).cut(protocol_of(task).training_steps(task))


def _same_season(results: Results, model: Model, history: History) -> bool:
    """Alone, a short series may fall back on a shorter season, which it did not get beside longer ones."""
    if not isinstance(model, SeriesModel) or model.own_season(history) == history.season:
        return True
    return model.own_season(history) == model.own_season(_training(results, model, results.task.targets))


def _from_test(results: Results, row: Row, series: str) -> Diagnosis:
    dataset, origins = results.dataset, kept_origins(results.task)
    values = dataset.values[dataset.series.index(series)]
    errors = values[origins] - row.results[0].forecast.point[:, results.task.targets.index(series), 0]
    if observed_counts(errors) >= FEWEST_VALUES:
        stamps = dataset.grid.local_stamps(dataset.steps)[origins]
        return Diagnosis(pd.Series(_without_rounding(errors, values), stamps), "origins")
    every = analysis.residuals(results, row, series)
    return Diagnosis(pd.Series(_without_rounding(every.to_numpy(), values), every.index), "horizons")


def _without_rounding(errors: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A perfect fit leaves only rounding, whose pattern means nothing."""
    if np.nanmax(np.abs(errors), initial=0) <= 1e-6 * np.nanmax(np.abs(values), initial=0):
        return np.where(np.isnan(errors), np.nan, 0.0)
    return errors
