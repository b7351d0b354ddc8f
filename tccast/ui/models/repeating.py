"""Repeating a run with changes, and saying what they come to."""

from contextlib import suppress

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError
from tccast.data.builtin import BUILT_IN
from tccast.data.options import ReadOptions
from tccast.models.catalogue import BASELINE, catalogue
from tccast.results.recipe import Recipe
from tccast.results.spec import RunSpec
from tccast.runs.run_job import Proposal
from tccast.runs.store.drafts import Draft
from tccast.runs.store.folder import RunFolder
from tccast.runs.store.uploads import Upload
from tccast.ui import draft, shell, text
from tccast.ui.forms import spoken


def take_over(run_id: str) -> None:
    """A new draft with the run's recipe. It needs nothing of the run, which may be deleted."""
    run = RunFolder.find(run_id)
    recipe = run.spec.recipe
    names = [name for name in recipe.models or () if name.partition("@")[0] in catalogue()]
    if len(names) < len(recipe.models or ()):
        shell.say("Your own classes are left out, since only the Python that made the run has them.")
    recipe = recipe.with_models([name for name in names if name != BASELINE]).with_options(name="")
    recipe = recipe.model_copy(update={**_data(run, recipe), "titles": {}, "example": ""})
    draft.begin(Draft(recipe=recipe, repeats=_terms(run.spec, run.dataset)))


def _data(run: RunFolder, recipe: Recipe) -> dict[str, object]:
    """The run's own source if that still gives its data, and otherwise a copy in the list of data sets."""
    about = run.spec.about
    source = about.key if about.key in BUILT_IN else about.upload
    with suppress(InputError):
        if draft.dataset_of(recipe.model_copy(update={"source": source})).fingerprint == run.spec.dataset:
            return {"source": source}
    return {"source": Upload.of_dataset(run.dataset).id, "reading": ReadOptions()}


def differences(before: dict[str, str], proposal: Proposal) -> None:
    if not before:
        return
    now = _terms(proposal.spec, proposal.dataset)
    changes = [f"{name}: {now[name]}, was {was}" for name, was in before.items() if now[name] != was]
    text.notice(
        f"Unlike the run that you repeat. {'. '.join(changes)}."
        if changes
        else "The test is that of the run that you repeat."
    )


def _terms(spec: RunSpec, dataset: Dataset) -> dict[str, str]:
    task = spec.task
    last = min(task.origins[-1] + task.horizon, dataset.steps) - 1
    period = (dataset.grid.written(dataset.stamps[min(step, last)]) for step in (task.first_origin, last))
    terms = {"Horizon": task.horizon, "Lookback": task.lookback, "Season": task.season, "Origins": task.origin_count}
    terms |= {"Steps between origins": task.step, "Fits": task.fit_count, "Scored series": len(task.targets)}
    words = {name: str(value) for name, value in terms.items()}
    return {**words, "Metric": spoken("metric", task.metric or "mae"), "Test period": " to ".join(period)}
