"""Which models run by default, and how much evidence the time allows."""

from collections.abc import Collection

import numpy as np

from tccast.core.dataset import Dataset
from tccast.core.model import Model
from tccast.core.options import Effort, RunOptions
from tccast.core.task import Task
from tccast.data.seasonality import sampled
from tccast.evaluation.backtest import estimate, objection
from tccast.evaluation.protocols import protocol_of, validation_start
from tccast.evaluation.schedules import Schedule
from tccast.models.catalogue import BASELINE, find
from tccast.results.recipe import Recipe

SECONDS: dict[Effort, float] = {"quick": 30, "standard": 300, "paper": 3_000}
SLACK = 1.25  # over the least work, where even that is past the budget
INTERMITTENT = 0.3  # the share of zeros from which Croston is worth a row


def seconds_allowed(options: RunOptions) -> float:
    return min(SECONDS[options.effort], options.time_limit or np.inf)


def affordable(
    choices: list[Schedule], models: Collection[Model], dataset: Dataset, task: Task, options: RunOptions
) -> Schedule:
    """The first that fits the budget. Times are estimated, not measured, so the same request gets the same origins."""

    def seconds(schedule: Schedule) -> float:
        return sum(_seconds(model, dataset, _scheduled(task, schedule)) for model in models)

    allowed = max(seconds_allowed(options), SLACK * seconds(choices[-1]))
    return next(schedule for schedule in choices if seconds(schedule) <= allowed)


def with_likely_winners(recipe: Recipe, dataset: Dataset, task: Task, choices: list[Schedule]) -> Recipe:
    """The ensemble, its members and cheap rivals. A member that would take the whole budget is swapped or left out."""
    unscored = int(task.origins[-1]) - max(one.span for one in choices) if choices else task.first_origin
    task = _scheduled(task, choices[-1]) if choices else task

    def fits(name: str) -> bool:
        model = find(name).configure(recipe.options.effort, recipe.settings.get(name))
        return name in recipe.settings or 0 < _seconds(model, dataset, task) <= SLACK * seconds_allowed(recipe.options)

    trees = "lightgbm_covariates" if dataset.covariates else "lightgbm"
    pretrained = next(([name] for name in ("chronos2", "chronos") if fits(name)), [])
    members = [*filter(fits, ["linear", "sarima"]), trees, *pretrained]
    names = [BASELINE, *filter(fits, ["theta"]), *members]
    if task.season > 1:
        names.append("naive")
    training = sampled(dataset.select(task.targets).values[:, :unscored])
    if ((training == 0).sum(axis=1) > INTERMITTENT * (~np.isnan(training)).sum(axis=1)).any():
        names.append("croston")
    if protocol_of(task).keeps_every_forecast:
        names.append("auto")
        if "auto" not in recipe.settings and tuple(members) != find("auto").configure().member_names(dataset):
            recipe = recipe.with_settings("auto", members=",".join(members))
    return recipe.model_copy(update={"models": tuple(dict.fromkeys([*names, *recipe.settings]))})


def _seconds(model: Model, dataset: Dataset, task: Task) -> float:
    """Zero for a model that would be skipped."""
    return 0.0 if objection(model, dataset, task) else estimate(model, dataset, task)[0]


def _scheduled(task: Task, schedule: Schedule) -> Task:
    """Near enough to time it by, without planning it again."""
    first = int(task.origins[-1]) - schedule.span
    changes = {"first_origin": first, "validation_start": validation_start(first, task.horizon)}
    return task.model_copy(
        update={**changes, "origin_count": schedule.origins, "step": schedule.step, "fits": schedule.fits}
    )
