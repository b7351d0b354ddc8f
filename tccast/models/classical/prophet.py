"""Prophet (Taylor and Letham 2018). It has no state to filter, so it sees new data only by being fitted again."""

import logging
import math
from collections import Counter
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from tccast.core.errors import Unsuitable
from tccast.core.forecast import Forecast
from tccast.core.grid import DAY, YEAR
from tccast.core.history import History
from tccast.core.holidays import public_holidays
from tccast.core.model import Context, Forecaster, Input, Progress
from tccast.core.series import observed_counts, spans
from tccast.models.classical.panel import SeriesModel, normal_forecast, note_stand_ins, stand_in
from tccast.models.classical.parallel import map_fits
from tccast.models.classical.regressors import Regressors

FEWEST_VALUES = 8
PAPER_REFIT_SHARE = 12  # refits are this share of the training rows apart: a month on ETT, about four in a test block
USUAL_WAVES = 10  # in Prophet's own yearly season
FIT_SECONDS, STEP_SECONDS = 0.06, 2e-4  # a rough cost of one fit on one core
BUILT_IN_DAYS = {"daily": 1, "weekly": 7, "yearly": YEAR / DAY}
FARTHEST_RANGES = 100  # from zero. Prophet divides by the largest value, and Stan then misses smaller movements
# Stan's search remembers 5 steps. On a long series, 100 reach a higher peak in about half the time.
LONG_SERIES, LONG_SEARCH = 5_000, {"history_size": 100}
REMEDY = "Reinstall it with `pip install --force-reinstall --no-deps prophet cmdstanpy`, or leave Prophet out."


class Prophet(SeriesModel):
    shards = True
    remedy = "Choose a shorter season"
    libraries = ("prophet",)

    seasonality: Literal["additive", "multiplicative"] = Field(
        "additive", description="Whether seasons, holidays and covariates add to the trend or scale it."
    )
    changepoint_prior_scale: float = Field(0.05, gt=0, le=100, description="How freely the trend bends.")
    seasonality_prior_scale: float = Field(10.0, gt=0, le=1000, description="How large the seasons may be.")
    found_seasons: bool = Field(
        True, description="Give it every cycle that the data shows, with sharp peaks in weekly data. Off: its own."
    )
    holidays: bool = Field(True, description="Use the public holidays of the data set's country.")
    covariates: bool = Field(True, description="Regress on the known covariates.")
    refit_every: int | None = Field(
        None,
        ge=1,
        description="Steps between refits. By default each origin; a few under the paper protocol.",
    )
    most_minutes: int = Field(60, ge=1, le=100_000, description="Refuse a job expected to take longer on one core.")

    @property
    def uses(self) -> frozenset[Input]:
        wanted: dict[Input, bool] = {"calendar": True, "holidays": self.holidays, "known": self.covariates}
        return frozenset(name for name, used in wanted.items() if used)

    def objection(self, history: History, context: Context) -> str | None:
        return super().objection(history, context) or self.too_slow(self._fits(history, context), history.steps)

    def estimate_seconds(self, history: History, context: Context) -> float:
        return 0.3 + _seconds(self._fits(history, context), history.steps) / 2

    def _fits(self, history: History, context: Context) -> int:
        """At least this many: how far apart the origins lie is not known here."""
        return len(history.targets) * math.ceil(context.origins / self._every(history, context))

    def _every(self, history: History, context: Context) -> int:
        held_out = history.steps <= context.validation_start  # under the paper protocol, and in a rehearsal
        return self.refit_every or (max(1, history.steps // PAPER_REFIT_SHARE) if held_out else 1)

    def too_slow(self, fits: int, steps: int) -> str | None:
        if (minutes := _seconds(fits, steps) / 60) <= self.most_minutes:
            return None
        return (
            f"Prophet would need at least {fits:,} fits, about {minutes:,.0f} minutes of one core. Score fewer series "
            "or origins, raise `prophet.refit_every` or `prophet.most_minutes`, or use LightGBM + covariates "
            "(`model='lightgbm_covariates'`), which has the same inputs."
        )

    def fewest_values(self, positions: int) -> int:
        """More than the season and a straight trend have parameters."""
        return max(FEWEST_VALUES, positions + 4)

    def chosen(self, history: History, context: Context) -> np.ndarray:
        """All of them: each refit chooses anew."""
        return np.ones(len(history.targets), bool)

    def estimate(self, history: History, context: Context) -> Forecaster:
        every = self._every(history, context)
        if every == 1:
            context.note("Refitted at each origin, its only way to see new data. The fits count as forecast time.")
        else:
            context.note(f"Refitted every {every:,} steps; origins in between do not see the newer values.")
        return Refitter(self, history.steps, every, context)


def _seconds(fits: int, steps: int) -> float:
    return fits * (FIT_SECONDS + STEP_SECONDS * steps)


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
    model: Any = None  # a `prophet.Prophet` that is already fitted


@dataclass(frozen=True, eq=False)
class Outcome:
    point: np.ndarray
    deviation: np.ndarray
    components: dict[str, float]  # the size of each one's swings, as a share of the series' largest value
    model: Any


@dataclass
class Refitter(Forecaster):
    """Each origin uses the fit from the latest refit point, `first` plus a multiple of `every`, whatever the batch."""

    settings: Prophet
    first: int
    every: int
    context: Context
    kept: dict[tuple[int, int], Any] = field(default_factory=dict)  # by refit point and target, for the next batch
    components: Counter[str] = field(default_factory=Counter)

    def predict(self, history: History, origins: np.ndarray) -> Forecast:
        points = np.where(origins < self.first, origins, origins - (origins - self.first) % self.every)
        # Only now is the number of origins known.
        if reason := self.settings.too_slow(len(np.unique(points)) * len(history.targets), history.steps):
            raise Unsuitable(reason)
        fits = {
            (point, target): fit
            for point in np.unique(points).tolist()
            for target, fit in self._fits(history, point, keep=self.every > 1 and point == points[-1]).items()
        }
        forecast, self.kept = stand_in(history, origins, self.context.levels), {}
        assert forecast.quantiles is not None
        outcomes = map_fits(_forecast, list(fits.values()), _seconds(len(fits), history.steps))
        for done, ((point, target), outcome) in enumerate(zip(fits, outcomes, strict=True), 1):
            served = points == point
            ahead = origins[served, None] - point + np.arange(history.horizon)
            own = normal_forecast(outcome.point[ahead], outcome.deviation[ahead], self.context.levels)
            forecast.point[served, target], forecast.quantiles[served, target] = own.point, own.quantiles
            self.kept[point, target] = outcome.model
            self.components.update(outcome.components)
            if self.every == 1:
                self.context.report(Progress(done / len(fits)))
        self._record(sum(fit.model is None for fit in fits.values()))
        return forecast

    def _fits(self, history: History, point: int, keep: bool) -> dict[int, SeriesFit]:
        """By target. Each forecasts all the steps that it may serve, so that its draws are the same in any batch."""
        training, reach = history.cut(point), self.every - 1 + history.horizon
        fitted = self.settings.can_fit(training.values[history.targets], training)
        if point == self.first:
            note_stand_ins(history, ~fitted, self.context)
        if not fitted.any():
            return {}
        training = replace(training, targets=history.targets[fitted])
        served = replace(history, targets=training.targets, horizon=reach).cut(point)
        # Prophet would match only the holidays on a longer step's first day, so those steps get a count.
        counted = (history.grid.seconds or 0) > DAY
        regressors = Regressors(training if counted else replace(training, country=None), self.context)
        stamps, options = _stamps(served), self._options(served)
        fits = {}
        for target, table in zip(np.flatnonzero(fitted).tolist(), regressors.tables(served), strict=True):
            values, model = training.values[history.targets[target]], self.kept.get((point, target))
            switches, cycles = _seasonalities(history, values) if self.settings.found_seasons else ({}, {})
            fits[target] = SeriesFit(
                values, stamps, table, regressors.inputs.owners, options | switches, cycles, keep, model
            )
        return fits

    def _options(self, history: History) -> dict[str, Any]:
        options: dict[str, Any] = {
            "seasonality_mode": self.settings.seasonality,
            "changepoint_prior_scale": self.settings.changepoint_prior_scale,
            "seasonality_prior_scale": self.settings.seasonality_prior_scale,
        }
        if history.grid.seconds is None:
            return options | {f"{name}_seasonality": False for name in BUILT_IN_DAYS}
        if history.grid.seconds <= DAY and len(names := public_holidays(history.country, history.stamps)):
            # A holiday that the fit has not met would only add an empty column.
            names = names[names.isin(names[history.stamps[0].normalize() : history.stamps[history.steps - 1]])]
            options["holidays"] = pd.DataFrame({"ds": names.index, "holiday": names.array}) if len(names) else None
        return options

    def _record(self, fits: int) -> None:
        self.context.details["fits"] = self.context.details.get("fits", 0) + fits
        if total := sum(self.components.values()):
            shares = {name: size / total for name, size in self.components.most_common()}
            self.context.details["explanation"] = {"title": "Prophet's components in the forecasts", "values": shares}


def _stamps(history: History) -> pd.DatetimeIndex:
    """Numbered steps pass for hours."""
    if history.grid.seconds is None:
        return pd.date_range("2000-01-01", periods=len(history.stamps), freq="h")
    return pd.DatetimeIndex(history.stamps)


def _seasonalities(history: History, values: np.ndarray) -> tuple[dict[str, Any], dict[str, tuple[float, int]]]:
    """For the seasons that this series has been through: Prophet's options, and the cycles that it does not know."""
    switches: dict[str, Any] = {}
    cycles = {}
    (start,), (end,) = spans(values[None])
    for season in sorted({history.season, *history.seasons}):
        if not 1 < season < end - start:
            continue
        if end - start < 2 * season:  # a trend that may bend could not be told from the season
            switches["n_changepoints"] = 0
        days = season * (history.grid.seconds or 3600) / DAY
        if history.grid.frequency == "B" and season in history.grid.seasons:
            days *= 7 / 5
        name = next((name for name, own in BUILT_IN_DAYS.items() if math.isclose(days, own, rel_tol=0.03)), None)
        if name == "yearly" and (history.grid.seconds or 0) > DAY and _has_sharp_peaks(values, season):
            switches["yearly_seasonality"] = False
            cycles[name] = (days, season // 2)
        elif name and history.grid.seconds is not None:
            switches[f"{name}_seasonality"] = True
        else:
            cycles[f"season of {season}"] = (days, min(season // 2, USUAL_WAVES))
    return switches, cycles


def _has_sharp_peaks(values: np.ndarray, season: int) -> bool:
    """Whether a value for each point of the season beats the usual waves, by the corrected Akaike criterion."""
    steps = np.flatnonzero(~np.isnan(values))

    def criterion(waves: int) -> float:
        angles = 2 * np.pi / season * np.outer(steps, np.arange(waves + 1))
        columns = np.column_stack([steps, np.cos(angles), np.sin(angles)])
        weights, _, rank, _ = np.linalg.lstsq(columns, values[steps], rcond=1e-10)
        errors, spare = values[steps] - columns @ weights, len(steps) - rank - 2
        return math.log(errors @ errors + 1e-20) + 2 * (rank + 1) / spare if spare > 0 else math.inf

    return season // 2 > USUAL_WAVES and criterion(season // 2) < criterion(USUAL_WAVES)


def _forecast(fit: SeriesFit) -> Outcome:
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


def _fitted(fit: SeriesFit, table: pd.DataFrame) -> Any:
    import prophet

    try:
        model = prophet.Prophet(**fit.options)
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


def _optimism(model: Any, values: np.ndarray) -> float:
    """How much larger new errors are than those of the fit, which Prophet's band is made of (Akaike 1970)."""
    count, parameters = int(observed_counts(values)), 2 + model.params["beta"].size
    return math.sqrt((count + parameters) / max(count - parameters, 1))


def _components(model: Any, result: pd.DataFrame, values: np.ndarray, regressors: list[str]) -> dict[str, float]:
    """Mean absolute effects over the forecast. The trend counts by how far it is from the series' mean."""
    unit = result["trend"].to_numpy() if model.seasonality_mode == "multiplicative" else 1.0
    effects = {"trend": result["trend"].to_numpy() - np.nanmean(values)}
    columns = [(name, name) for name in (*model.seasonalities, "holidays") if name in result]
    for column, name in columns + [(f"x{column}", name) for column, name in enumerate(regressors)]:
        effects[name] = effects.get(name, 0) + result[column].to_numpy() * unit
    size = np.nanmax(np.abs(values)) or 1
    return {name: float(np.abs(effect).mean() / size) for name, effect in effects.items()}
