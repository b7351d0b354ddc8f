"""Prophet (Taylor and Letham 2018). It has no state to filter, so it sees new data only by being fitted again."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from tccast.core.errors import Unsuitable
from tccast.core.forecast import Forecast
from tccast.core.grid import DAY
from tccast.core.history import History
from tccast.core.model import Context, Forecaster, Input, Model, Progress
from tccast.core.series import observed_counts
from tccast.models.classical.panel import fit_panel, normal_forecast, stand_in, too_short
from tccast.models.features import CovariateEncoder, holiday_counts, holiday_names

if TYPE_CHECKING:
    from tccast.models.classical.prophet_fit import Job

FEWEST_VALUES = 8
PAPER_REFIT_SHARE = 12  # refits are this share of the training rows apart: a month on ETT, about four in a test block
FIT_SECONDS, STEP_SECONDS = 0.06, 2e-5  # a rough cost of one fit on one core


class Prophet(Model):
    shards = True
    libraries: ClassVar[tuple[str, ...]] = ("prophet",)

    seasonality: Literal["additive", "multiplicative"] = Field(
        "additive", description="Whether seasons, holidays and covariates add to the trend or scale it."
    )
    changepoint_prior_scale: float = Field(0.05, gt=0, le=100, description="How freely the trend bends.")
    seasonality_prior_scale: float = Field(10.0, gt=0, le=1000, description="How large the seasons may be.")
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
        short = too_short(history, FEWEST_VALUES, "Use theta.")
        return short or self.too_slow(self._fits(history, context), history.steps)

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
            "or origins, raise its refit_every or most_minutes, or use lightgbm_covariates, which has the same inputs."
        )

    def fit(self, history: History, context: Context) -> Forecaster:
        return fit_panel(self._schedule, history, context, fewest=0)

    def _schedule(self, history: History, context: Context) -> Forecaster:
        every = self._every(history, context)
        if every == 1:
            context.note("Refitted at each origin, its only way to see new data. The fits count as forecast time.")
        else:
            context.note(f"Refitted every {every:,} steps; origins in between do not see the newer values.")
        return Refitter(self, history.steps, every, context)


def _seconds(fits: int, steps: int) -> float:
    return fits * (FIT_SECONDS + STEP_SECONDS * steps)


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
        from tccast.models.classical.parallel import map_fits
        from tccast.models.classical.prophet_fit import run

        points = np.where(origins < self.first, origins, origins - (origins - self.first) % self.every)
        fits = len(np.unique(points)) * len(history.targets)
        if reason := self.settings.too_slow(fits, history.steps):  # only now is the number of origins known
            raise Unsuitable(reason)
        ahead = origins[:, None] + np.arange(history.horizon)
        jobs = {
            (point, target): job
            for point in np.unique(points).tolist()
            for target, job in self._jobs(history, point, np.unique(ahead[points == point]), point == points[-1])
        }
        if len(jobs) < fits:
            self.context.note(f"Seasonal naive stands in while a series has fewer than {FEWEST_VALUES} values to fit.")
        forecast, self.kept = stand_in(history, origins, self.context.levels), {}
        outcomes = map_fits(run, list(jobs.values()), _seconds(len(jobs), history.steps))
        for done, (((point, target), job), outcome) in enumerate(zip(jobs.items(), outcomes, strict=True), 1):
            places = np.searchsorted(job.steps, ahead[points == point])
            own = normal_forecast(outcome.point[places], outcome.deviation[places], self.context.levels)
            assert forecast.quantiles is not None
            forecast.point[points == point, target], forecast.quantiles[points == point, target] = (
                own.point,
                own.quantiles,
            )
            self.kept[point, target] = outcome.model
            self.components.update(outcome.components)
            if self.every == 1:
                self.context.report(Progress(done / len(jobs)))
        self._record(sum(job.model is None for job in jobs.values()))
        return forecast

    def _jobs(self, history: History, point: int, steps: np.ndarray, last: bool) -> Iterator[tuple[int, "Job"]]:
        from tccast.models.classical.prophet_fit import Job

        end, values = int(steps[-1]) + 1, history.values[history.targets, :point]
        regressors, components = _regressors(history, point, end)
        stamps, options, cycle = _stamps(history)[:end], self._options(history, point), _cycle(history, point)
        for target in np.flatnonzero(observed_counts(values) >= FEWEST_VALUES).tolist():
            own = regressors[history.targets[target] if len(regressors) > 1 else 0]
            keep, model = bool(last) and self.every > 1, self.kept.get((point, target))
            yield target, Job(values[target], steps, stamps, own, components, options, cycle, keep, model)

    def _options(self, history: History, point: int) -> dict[str, Any]:
        options: dict[str, Any] = {
            "seasonality_mode": self.settings.seasonality,
            "changepoint_prior_scale": self.settings.changepoint_prior_scale,
            "seasonality_prior_scale": self.settings.seasonality_prior_scale,
        }
        if history.grid.seconds is None:
            return options | {f"{name}_seasonality": False for name in ("yearly", "weekly", "daily")}
        if history.grid.seconds <= DAY and len(names := holiday_names(history)):
            # A holiday that the fit has not met would only add an empty column.
            names = names[names.isin(names[history.stamps[0].normalize() : history.stamps[point - 1]])]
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


def _cycle(history: History, point: int) -> tuple[float, int] | None:
    """The task's season in days, with a Fourier order, unless it is a day, a week or a year: Prophet has those."""
    seconds, season = history.grid.seconds, history.season
    days = season * (seconds or 3600) / DAY
    trading = history.grid.frequency == "B" and season in history.grid.seasons
    built_in = seconds is not None and (days in (1, 7) or 355 < days < 375 or trading)
    return None if built_in or season == 1 or point < 2 * season else (days, min(season // 2, 10))


def _regressors(history: History, point: int, end: int) -> tuple[np.ndarray, list[str]]:
    """[series or 1, end, columns], scaled on the steps before `point`, and each column's component."""
    tables, components = [np.zeros((1, end, 0))], []
    for covariate in history.known:
        tables.append(CovariateEncoder((covariate,), point).encode((covariate,), end))
        components += [covariate.name] * tables[-1].shape[-1]
    if history.country and (history.grid.seconds or 0) > DAY:  # Prophet would match only holidays on a step's first day
        tables.append(holiday_counts(history)[None, :end, None])
        components.append("holidays")
    rows = max(len(table) for table in tables)
    return np.concatenate([np.broadcast_to(t, (rows, *t.shape[1:])) for t in tables], axis=-1), components
