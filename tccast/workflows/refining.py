"""More evidence, for the models that a run could not tell apart."""

import numpy as np

from tccast.core.errors import InputError
from tccast.evaluation.protocols import protocol_of
from tccast.evaluation.schedules import Schedule, longer_span, schedule
from tccast.results.recipe import Recipe
from tccast.results.results import Results
from tccast.runs.run_job import Proposal
from tccast.workflows.budget import SECONDS
from tccast.workflows.comparing import OwnModels, propose

BUDGETS = 4  # of a comparison's
WORTH_IT = 1.25  # times as many tested steps


def refining_recipe(results: Results) -> Recipe:
    """Raises InputError if there is nothing to gain."""
    task, rows, recipe = results.task, results.ranking.contenders, results.spec.recipe
    if results.active or len(rows) < 2:
        raise InputError("The run has not ended." if results.active else "No close rivals are left to tell apart.")
    if not protocol_of(task).keeps_every_forecast:
        raise InputError("The paper protocol already scores every test window.")
    before = Schedule(task.origin_count, task.step, task.fits)
    scored, spent = results.dataset.select(task.targets), sum(row.seconds or 0.0 for row in rows)
    times = np.clip(BUDGETS * SECONDS[recipe.options.effort] / max(spent, 1), 2, 4)
    span = longer_span(scored, task.horizon, task.season, before.span)
    after = schedule(scored, task.horizon, span, max(int(times * before.origins), 12), fit_share=int(task.fits > 1))
    if after.tested(task.horizon) < WORTH_IT * before.tested(task.horizon):
        raise InputError("The history has no more to test on.")
    names = dict.fromkeys(name for row in rows for name in (*row.entry.members, row.entry.name))
    closer = recipe.with_models(list(names)).with_task(**after._asdict(), lookback=results.spec.task_options.lookback)
    title = results.spec.title.removesuffix(": close rivals")
    return closer.with_options(name=f"{title[:180]}: close rivals", time_limit=None).model_copy(update={"example": ""})


def propose_refining(results: Results, own: OwnModels | None = None) -> Proposal:
    return propose(refining_recipe(results), results.dataset, own)
