"""What the reader of a table should know about how its task was set."""

import numpy as np

from tccast.core.dataset import Covariate, Dataset
from tccast.core.model import Model
from tccast.core.options import TaskOptions
from tccast.core.series import first_steps, varies
from tccast.core.task import Task
from tccast.core.words import listed
from tccast.data import findings
from tccast.evaluation.metrics import METRICS, aim_of
from tccast.evaluation.protocols import protocol_of
from tccast.evaluation.safeguards import is_new


def task_remarks(dataset: Dataset, task: Task, options: TaskOptions) -> tuple[str, ...]:
    protocol, scored, remarks = protocol_of(task), dataset.select(task.targets), []
    left_out = len(set(options.score or dataset.series)) - len(task.targets)
    if left_out and task.first_origin < dataset.steps:
        remarks.append(f"{left_out} series {protocol.why_unscored}, and no model is scored on them.")
    if task.metric and aim_of(task) == "mean" and not (options.metric or protocol.metric):
        remarks.append(
            f"Values this uneven add up to more or less than their medians do. So the models aim at the mean, and "
            f"are ranked by {METRICS[task.metric][0]}."
        )
    if task.outliers == "gap":
        remarks += findings.outliers(scored, task.first_origin)
    if protocol.looks_after_data:
        remarks += findings.closures(scored, task.first_origin)
    if len(new := np.flatnonzero(is_new(first_steps(scored.values), task.origins[:1])[0])):
        remarks.append(f"New, and so given a wide band: {listed(new, 3, lambda row: repr(task.targets[row]))}.")
    return tuple(remarks)


def inputs_shown(model: Model, dataset: Dataset, task: Task) -> str:
    """In words. A covariate that is empty or constant tells a model nothing, and is left out."""
    shown = dataset if model.pools else dataset.select(task.targets)
    inputs = [f"{len(shown.series):,} series"]
    if dataset.grid.frequency and "calendar" in model.uses:
        inputs.append("calendar")
    if dataset.grid.frequency and dataset.country and "holidays" in model.uses:
        inputs.append(f"{dataset.country} holidays")
    for role in ("known", "past", "static"):
        if role in model.uses and (names := [c.name for c in shown.covariates if c.role == role and _tells(c, task)]):
            inputs.append(f"{role}: {', '.join(names) if len(names) <= 3 else f'{len(names)} columns'}")
    return "; ".join(inputs)


def _tells(covariate: Covariate, task: Task) -> bool:
    return bool(varies(covariate.values[:, : task.origins[-1]].reshape(1, -1))[0])
