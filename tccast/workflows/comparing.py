"""From a recipe to a run that is ready to start."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError, unknown
from tccast.core.model import Model
from tccast.core.task import Task
from tccast.evaluation.backtest import estimate, objection
from tccast.evaluation.limits import check_memory, check_task
from tccast.evaluation.planning import plan
from tccast.evaluation.protocols import kept_origins, protocol_of
from tccast.evaluation.remarks import inputs_shown, task_remarks
from tccast.models.catalogue import BASELINE, BUILT_IN, configure, find, title_of
from tccast.results.recipe import Recipe
from tccast.results.spec import Entry, RunSpec
from tccast.runs.run_job import Proposal, RunJob, launch
from tccast.runs.store.provenance import hardware, package_stamp, versions
from tccast.workflows.budget import affordable, with_likely_winners
from tccast.workflows.loading import data_for

_ORDER = {listing.name: position for position, listing in enumerate(BUILT_IN)}

OwnModels = Mapping[str, Model | type[Model]]  # a user's classes, by their names in the recipe


def propose(
    recipe: Recipe, dataset: Dataset | None = None, own: OwnModels | None = None, task: Task | None = None
) -> Proposal:
    """`dataset` and `task` stand in for those that the recipe gives. Raises InputError for what cannot be run."""
    dataset, own = dataset or data_for(recipe), own or {}
    planned = task or plan(dataset, recipe.task)
    choices = [] if task else protocol_of(planned).schedules(dataset, planned.horizon, recipe.task)
    if recipe.models is None:
        recipe = with_likely_winners(recipe, dataset, planned, choices)
    models, task = _configured(recipe, dataset, own), planned
    if choices and (schedule := affordable(choices, models.values(), dataset, task, recipe.options)) != choices[0]:
        task = plan(dataset, recipe.with_task(**schedule._asdict()).task)
    check_task(task, len(kept_origins(task)))
    entries = [_entry(recipe, name, model, dataset, task, name in own) for name, model in models.items()]
    entries.sort(key=lambda entry: (bool(entry.members), _ORDER[entry.model] if entry.built_in else len(_ORDER)))
    spec = RunSpec(
        created=datetime.now().astimezone(),
        dataset=dataset.fingerprint,
        about=dataset.about,
        task=task,
        task_options=recipe.task,
        options=recipe.options,
        entries=tuple(entries),
        notes=task_remarks(dataset, task, recipe.task),
        example=recipe.example,
        versions=versions(),
        hardware=hardware(),
    )
    objections = {name: why for name, model in models.items() if (why := objection(model, dataset, task))}
    return Proposal(dataset, spec, objections, models, {name: model for name, model in models.items() if name in own})


def add_models(run: RunJob, names: Sequence[str]) -> RunJob:
    """Queue more models in a run that has ended. Its rows keep their places and results."""
    with run.folder.locked() as spec:
        if run.standing().active or spec.suite:
            raise InputError("Models can be added only to a run of your own that has ended. Wait for it, or cancel it.")
        wanted = propose(spec.recipe.with_models(names), run.folder.dataset, task=spec.task).spec.entries
        present = {entry.name for entry in spec.entries}
        added = [entry for entry in wanted if entry.name not in present]
        run.folder.write_spec(spec.model_copy(update={"entries": (*spec.entries, *added)}))
        for unit in run.folder.units:
            if unit.entry.name not in present:
                run.folder.discard(unit)  # whatever is in a new slot is another model's
        launch([run])
    return run


def name_of(model: Model | type[Model]) -> str:
    """For a user's class. Changed settings become its label."""
    kind = model if isinstance(model, type) else type(model)
    if not issubclass(kind, Model):
        raise InputError(f"{kind.__name__} is no model. Make it a subclass of tccast.Model.")
    if isinstance(model, Model) and (changed := model.model_dump(exclude_defaults=True)):
        return f"{kind.__name__}@" + ", ".join(f"{key}={value}" for key, value in changed.items())
    return kind.__name__


def _configured(recipe: Recipe, dataset: Dataset, own: OwnModels) -> dict[str, Model]:
    """The chosen models, the baseline, and the members of any ensemble."""
    names = recipe.models or ()
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"'{name}' is chosen twice. To run it with other settings, call one '{name}@other'.")
    models = {name: _configure(recipe, name, own) for name in (BASELINE, *names)}
    members = [name for model in models.values() for name in model.member_names(dataset)]
    models |= {name: _configure(recipe, name, own) for name in members if name not in models}
    for name in recipe.settings.keys() - models.keys():
        raise unknown("model in the settings:", name, models)
    return models


def _configure(recipe: Recipe, name: str, own: OwnModels) -> Model:
    settings: dict[str, Any] = recipe.settings.get(name, {})
    if isinstance(model := own.get(name), Model):
        return configure(type(model), name, "quick", {**dict(model), **settings})
    if model:
        return configure(model, name, recipe.options.effort, settings)
    if not re.fullmatch(r"[^@]+(@[\w-]+)?", name):
        raise InputError(f"'{name}' is no model name. Write a name, or a name and a label, as in lstm@wide.")
    return find(name.partition("@")[0]).configure(recipe.options.effort, settings, name)


def _entry(recipe: Recipe, name: str, model: Model, dataset: Dataset, task: Task, own: bool) -> Entry:
    base, members = name.partition("@")[0], model.member_names(dataset)
    title = recipe.titles.get(name) or title_of(name)
    if name == BASELINE:  # whatever an earlier run called it
        title = "Naive (no season)" if task.season == 1 else find(base).title
    if members and not protocol_of(task).keeps_every_forecast:
        raise InputError(
            f"{title} combines whole forecasts, which only the rolling protocol keeps. Set `protocol` to rolling."
        )
    seconds, model_bytes = estimate(model, dataset, task)
    if not recipe.options.cluster:
        check_memory(title, model_bytes, dataset, task, len(kept_origins(task)))
    first_seed, settings = recipe.options.seed, model.model_dump(mode="json", fallback=repr)
    plug_in = not own and base not in _ORDER
    return Entry(
        name=name,
        model=base,
        title=title,
        settings=settings,
        seeds=tuple(range(first_seed, first_seed + recipe.options.repeats)) if model.seeded else (0,),
        saw=f"forecasts of {len(members)} models" if members else inputs_shown(model, dataset, task),
        uses=tuple(sorted(model.uses)),
        built_in=not own and base in _ORDER,
        libraries=model.libraries,
        estimated_seconds=seconds,
        members=members,
        changes={} if own else {key: settings[key] for key in recipe.settings.get(name, {})},
        caution=model.caution(dataset),
        fingerprint=model.fingerprint() + (package_stamp(type(model)) if plug_in else ""),
    )
