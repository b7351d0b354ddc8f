"""Forecasts past the end of the data, by a run's model refitted on all of it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from tccast.api.comparing import Comparison
from tccast.api.run import Run
from tccast.api.suites import Suite
from tccast.api.wording import stamp
from tccast.core.dataset import Covariate, Dataset
from tccast.core.errors import InputError
from tccast.core.history import History, carry_forward
from tccast.core.words import listed
from tccast.data.plans import apply_plan, plan_table
from tccast.evaluation.planning import plan_future
from tccast.evaluation.tables import forecast_table

Plan: TypeAlias = pd.DataFrame | Path | str | None


class Future:
    """One of a run's models, by default its best, asked about the steps after the last one."""

    def __init__(self, run: Run, model: str | None = None) -> None:
        state = run.state()
        if model is None and not state.ranked:
            raise InputError(f"Run {run.id} has no finished model to forecast with.")
        self.row = state.finished(model) if model else state.ranked[0]
        self.run, self.task = run, plan_future(run.dataset, run.task, run.spec.task_options.score)
        names = (self.row.entry.name, *self.row.entry.members)
        reads_plans = any("known" in entry.uses for entry in run.spec.entries if entry.name in names)
        self.known = [c for c in run.dataset.covariates if c.role == "known" and reads_plans]

    def template(self, suggest: bool = False) -> pd.DataFrame:
        """The plan to fill in, with what the data already holds. `suggest` fills the rest with last season's values."""
        dataset, end = self.run.dataset, self.run.dataset.steps + self.task.horizon
        known = [covariate.resized(end) for covariate in self.known]
        if suggest:
            known = [replace(c, values=carry_forward(carry_forward(c.values, self.task.season))) for c in known]
        return plan_table(replace(dataset, covariates=tuple(known)).select(self.task.targets), self.task.horizon)

    def suite(self, plans: Mapping[str, Plan]) -> Suite:
        repeat = Comparison.of(self.run, [self.row.entry.name])
        once = repeat.run_options.model_copy(update={"repeats": 1, "name": "", "time_limit": None})
        base = replace(repeat, run_options=once, task=self.task, example="")
        return Suite({label: replace(base, dataset=self._planned(plan)) for label, plan in plans.items()})

    def table(self, finished: Run) -> pd.DataFrame:
        """The long table of one of the suite's runs."""
        name = self.row.entry.name
        forecast = finished.state().finished(name).results[0].forecast
        return forecast_table({name: forecast}, finished.dataset, self.task, self.task.origins)

    def remarks(self, finished: Run) -> list[str]:
        dataset, recent = self.run.dataset, max(self.task.horizon, self.task.season)
        silent = np.isnan(dataset.values[dataset.rows(self.task.targets), -recent:]).all(axis=1)
        ended = [name for name, quiet in zip(self.task.targets, silent, strict=True) if quiet]
        stale = f"No value in the last {recent} steps, so the forecast rests on older ones: {listed(ended, 5)}."
        return [stale] * bool(ended) + finished.remarks()

    def _planned(self, plan: Plan) -> Dataset:
        dataset, horizon = self.run.dataset, self.task.horizon
        if plan is not None and not self.known:
            raise InputError(
                f"{self.row.entry.name} reads no known covariates in this run, so a plan would change nothing. "
                "Leave the plan out, or choose a model that reads them, such as lightgbm_covariates."
            )
        if plan is not None:
            dataset = apply_plan(dataset, plan if isinstance(plan, pd.DataFrame) else Path(plan), self.task)
        history = History.of(dataset, self.task, ["known"] * bool(self.known))
        if missing := [c.name for c in history.known if _has_gaps(c, history)]:
            first, last = (stamp(value, dataset.grid) for value in history.stamps[[-horizon, -1]])
            raise InputError(
                f"{self.row.entry.name} needs {listed(missing, 6)} for every step from {first} to {last}. "
                "Write a table to fill in with --template, then pass it as --future."
            )
        return dataset


def _has_gaps(covariate: Covariate, history: History) -> bool:
    return bool(np.isnan(covariate.select(history.targets).values[:, history.steps :]).any())
