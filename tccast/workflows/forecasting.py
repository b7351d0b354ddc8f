"""Forecasts past the end of the data, by a run's model refitted on all of it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError
from tccast.core.history import carry_forward
from tccast.core.remedies import FILL_PLAN, GO_ON
from tccast.core.series import spans
from tccast.core.words import listed
from tccast.data.outlook import ended, far_values, new_categories, overdue, unplanned
from tccast.data.plans import apply_plan, plan_table
from tccast.evaluation.planning import plan_future
from tccast.evaluation.safeguards import Safeguards
from tccast.results.recipe import Recipe
from tccast.results.results import Results
from tccast.results.tables import forecast_table
from tccast.runs.jobs.job import OnStanding
from tccast.runs.store.outputs import real_path
from tccast.runs.suite import Suite
from tccast.workflows.comparing import OwnModels, propose

Plan: TypeAlias = pd.DataFrame | Path | str | bytes | None  # bytes are a file's content


class Questioned(InputError):
    """Known covariates are far outside their history. That may be meant, so `force` goes on."""

    def __init__(self, doubts: str) -> None:
        super().__init__(f"{doubts} Check the values and their unit, or {GO_ON.python}.")
        self.doubts = doubts


class Future:
    """One of a run's models, by default the recommended one, asked about the steps after the last one."""

    def __init__(self, results: Results, model: str | None = None, own: OwnModels | None = None) -> None:
        self.results, self.own, dataset = results, own, results.dataset
        self.row = results.chosen(model)
        chosen = results.spec.task_options.score or dataset.series
        self.ended = ended(dataset.select(list(dict.fromkeys(chosen))))
        if not (going := tuple(name for name in chosen if name not in self.ended)):
            raise InputError(f"Nothing is left to forecast. These series have ended: {self._last_values(self.ended)}.")
        options = results.spec.recipe.with_task(score=going).task
        self.task, self.members = plan_future(dataset, results.task, options), self.row.entry.members
        if self.row.entry.model == "auto":
            self.members = tuple(name for name in self.members if self.row.results[0].weights.get(name))
        names = (self.row.entry.name, *self.members)
        reads_plans = any("known" in entry.uses for entry in results.spec.entries if entry.name in names)
        self.known = [c for c in dataset.covariates if c.role == "known" and reads_plans]

    def template(self, suggest: bool = False) -> pd.DataFrame:
        """The plan to fill in, with what the data already holds. `suggest` fills the rest with last season's values."""
        dataset, end = self.results.dataset, self.results.dataset.steps + self.task.horizon
        known = [covariate.resized(end) for covariate in self.known]
        if suggest:
            known = [replace(c, values=carry_forward(carry_forward(c.values, self.task.season))) for c in known]
        return plan_table(replace(dataset, covariates=tuple(known)).select(self.task.targets), self.task.horizon)

    def filled(self, plan: Plan) -> pd.DataFrame:
        """The template with a plan's values in it."""
        planned = self._read_by_model(self._with_plan(plan))
        return plan_table(planned.select(self.task.targets), self.task.horizon)

    def suite(self, plans: Mapping[str, Plan], force: bool = False) -> Suite:
        datasets = {label: self._planned(plan) for label, plan in plans.items()}
        doubts = [doubt for dataset in datasets.values() for doubt in far_values(self._read_by_model(dataset))]
        if doubts and not force:
            raise Questioned(" ".join(dict.fromkeys(doubts)))
        recipe, spec = self._recipe(), self.results.spec
        learnt = {row.entry.name: row.results[0].header.stretch for row in self.results.ranked}
        proposals = {
            label: propose(recipe, dataset, self.own, self.task).with_stretches(learnt)
            for label, dataset in datasets.items()
        }
        return Suite.of("forecast", recipe.options.name, proposals, made_from=spec.dataset)

    def table(self, finished: Results) -> pd.DataFrame:
        """The long table of one of the suite's cases, with its notes in `attrs`."""
        name = self.row.entry.name
        forecast = finished.finished(name).results[0].forecast
        table = forecast_table({name: forecast}, finished.dataset, self.task, self.task.origins)
        table.attrs["notes"] = [*self._notes(finished.dataset), *finished.remarks()]
        return table

    def make(self, plan: Plan = None, force: bool = False, on_standing: OnStanding | None = None) -> pd.DataFrame:
        """Wait for the forecast under one plan."""
        return self.table(self.suite({"forecast": plan}, force).finish(on_standing).results().cases["forecast"])

    def _recipe(self) -> Recipe:
        entry, spec = self.row.entry, self.results.spec
        recipe = spec.recipe.with_models([*self.members, entry.name]).with_task(score=self.task.targets)
        if entry.model == "auto":
            recipe = recipe.with_settings(entry.name, members=",".join(self.members))
        return recipe.with_options(repeats=1, name=f"Forecast of {spec.about.title}"[:200], time_limit=None)

    def _notes(self, planned: Dataset) -> list[str]:
        notes, read = [], self._read_by_model(planned)
        if self.ended:
            notes.append(f"These series have ended, and get no forecast: {self._last_values(self.ended)}.")
        if late := overdue(planned.select(self.task.targets)):
            notes.append(f"These series lack the latest steps, so older ones must do: {self._last_values(late)}.")
        return [*notes, *far_values(read), *new_categories(read)]

    def _last_values(self, names: list[str]) -> str:
        dataset = self.results.dataset
        last = dict(zip(names, dataset.stamps[spans(dataset.select(names).values)[1] - 1], strict=True))
        return listed(names, 5, lambda name: f"'{name}' (last value {dataset.grid.written(last[name])})")

    def _read_by_model(self, planned: Dataset) -> Dataset:
        """With only the known covariates that the model reads, as far as the horizon."""
        names, end = {covariate.name for covariate in self.known}, planned.steps + self.task.horizon
        return replace(planned, covariates=tuple(c.resized(end) for c in planned.covariates if c.name in names))

    def _planned(self, plan: Plan) -> Dataset:
        dataset = self._with_plan(plan)
        if self.known:
            self._refuse_gaps(self._read_by_model(dataset).select(self.task.targets))
        return dataset

    def _with_plan(self, plan: Plan) -> Dataset:
        dataset = self.results.dataset
        if plan is not None and not self.known:
            raise InputError(
                f"{self.row.entry.title} reads no known covariates in this run, so a plan would change nothing. "
                "Leave the plan out, or choose a model that reads them, such as "
                "LightGBM + covariates (`model='lightgbm_covariates'`)."
            )
        if plan is not None:
            dataset = apply_plan(dataset, real_path(plan) if isinstance(plan, Path | str) else plan, self.task)
        return dataset

    def _refuse_gaps(self, read: Dataset) -> None:
        (closed,) = Safeguards(read.values, read.grid, read.country, self.task).closed(self.task.origins)
        if not (gaps := unplanned(read, closed)):
            return
        missing = np.any(list(gaps.values()), axis=0)
        stamps = [read.grid.written(one) for one in read.grid.stamps(read.steps + self.task.horizon)[read.steps :]]
        series = [read.series[row] for row in np.flatnonzero(missing.any(axis=1))]
        steps = [stamps[step] for step in np.flatnonzero(missing.any(axis=0))]
        raise InputError(
            f"{self.row.entry.title} needs {listed(list(gaps), 6)} for every step from {stamps[0]} to {stamps[-1]}. "
            f"Values are missing for the series {listed(series, 5, repr)}, on {listed(steps, 3)}. "
            f"{FILL_PLAN.python}"
        )
