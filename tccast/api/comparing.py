"""From a data set and a choice of models to a queued run."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import cloudpickle

from tccast.api.keywords import pick, refuse_others
from tccast.api.loading import Data, load
from tccast.api.run import Run
from tccast.core.dataset import Dataset
from tccast.core.errors import InputError, unknown
from tccast.core.model import Model
from tccast.core.options import Effort, RunOptions, TaskOptions
from tccast.core.task import Task
from tccast.data.options import ReadOptions
from tccast.evaluation.backtest import estimate_seconds, objection
from tccast.evaluation.planning import plan
from tccast.models.catalogue import BUILT_IN, configure, find
from tccast.store.datasets import save_dataset
from tccast.store.provenance import hardware, versions
from tccast.store.runs import Entry, RunFolder, RunSpec, Stop

BASELINE = "seasonal_naive"
DEFAULT_MODELS = ("naive", BASELINE, "linear", "lightgbm", "lstm", "informer", "tcct_3")
_ORDER = {listing.name: position for position, listing in enumerate(BUILT_IN)}

Choice = str | Model | type[Model]
Settings = Mapping[str, Mapping[str, Any]]


def compare(
    data: Data,
    models: str | Sequence[Choice] = DEFAULT_MODELS,
    *,
    settings: Settings | None = None,
    detach: bool = False,
    **options: Any,
) -> Run:
    """Backtest models on the data, in the background, and wait for them unless `detach` is set.

    A model is a catalogue name, `name@label` to use one twice, or your own `Model`. `settings` maps those names to
    their settings. `options` are the fields of `TaskOptions`, `RunOptions` and `ReadOptions`.
    """
    refuse_others(options, TaskOptions, RunOptions, ReadOptions)
    task_options, run_options = pick(TaskOptions, options), pick(RunOptions, options)
    dataset = load(data, **{name: value for name, value in options.items() if name in ReadOptions.model_fields})
    chosen = [name.strip() for name in models.split(",") if name.strip()] if isinstance(models, str) else models
    run = Comparison(dataset, chosen, task_options, run_options, settings or {}).start()
    return run if detach else run.wait()


@dataclass(frozen=True)
class Draft:
    """A run that has been checked but not saved."""

    spec: RunSpec
    objections: dict[str, str]  # by entry name
    own_models: dict[str, Model]


@dataclass(frozen=True)
class Comparison:
    """Everything that the user chose."""

    dataset: Dataset
    models: Sequence[Choice] = DEFAULT_MODELS
    task_options: TaskOptions = field(default_factory=TaskOptions)
    run_options: RunOptions = field(default_factory=RunOptions)
    settings: Settings = field(default_factory=dict)
    titles: Mapping[str, str] = field(default_factory=dict)
    group: str = ""

    def draft(self) -> Draft:
        """Raises InputError for anything that cannot be run."""
        task = plan(self.dataset, self.task_options)
        models = self._configured()
        entries = [self._entry(name, model, task) for name, model in models.items()]
        spec = RunSpec(
            created=datetime.now().astimezone(),
            dataset=self.dataset.fingerprint,
            about=self.dataset.about,
            task=task,
            options=self.run_options,
            entries=tuple(sorted(entries, key=lambda entry: _ORDER.get(entry.model, len(_ORDER)))),
            notes=self._notes(task),
            group=self.group,
            versions=versions(),
            hardware=hardware(),
        )
        objections = {name: why for name, model in models.items() if (why := objection(model, self.dataset, task))}
        own = {_name(choice) for choice in self.models if not isinstance(choice, str)}
        return Draft(spec, objections, {name: models[name] for name in own})

    def start(self) -> Run:
        draft = self.draft()
        own_models = {name: cloudpickle.dumps(model) for name, model in draft.own_models.items()}
        save_dataset(self.dataset)
        folder = RunFolder.create(draft.spec)
        for unit in folder.units:
            if reason := draft.objections.get(unit.entry.name):
                folder.record(unit, Stop(status="skipped", reason=reason))
        return Run(folder).launch(own_models)

    def _configured(self) -> dict[str, Model]:
        names = [_name(choice) for choice in self.models]
        for name in names:
            if names.count(name) > 1:
                raise InputError(f"'{name}' is chosen twice. To run it with other settings, call one '{name}@other'.")
        choices: dict[str, Choice] = {BASELINE: BASELINE, **dict(zip(names, self.models, strict=True))}
        effort = self.run_options.effort
        models = {name: _configure(name, c, effort, self.settings.get(name, {})) for name, c in choices.items()}
        for name in self.settings.keys() - models.keys():
            raise unknown("model in the settings:", name, models)
        return models

    def _entry(self, name: str, model: Model, task: Task) -> Entry:
        base, _, label = name.partition("@")
        listed = name == BASELINE or name in [choice for choice in self.models if isinstance(choice, str)]
        title = find(base).title if listed else base
        first_seed = self.run_options.seed
        return Entry(
            name=name,
            model=base,
            title=self.titles.get(name) or (f"{title} ({label})" if label else title),
            settings=model.model_dump(mode="json", fallback=repr),
            seeds=tuple(range(first_seed, first_seed + self.run_options.repeats)) if model.seeded else (0,),
            saw=_saw(model, self.dataset, task),
            built_in=listed and base in _ORDER,
            libraries=model.libraries,
            estimated_seconds=estimate_seconds(model, self.dataset, task),
        )

    def _notes(self, task: Task) -> tuple[str, ...]:
        left_out = len(set(self.task_options.score or self.dataset.series)) - len(task.targets)
        return (f"{left_out} series had not begun by the first origin, and no model is scored on them.",) * (
            left_out > 0
        )


def _name(choice: Choice) -> str:
    if isinstance(choice, str):
        if not re.fullmatch(r"[^@]+(@[\w-]+)?", choice):
            raise InputError(f"'{choice}' is no model name. Write a name, or a name and a label, as in lstm@wide.")
        return choice
    kind = choice if isinstance(choice, type) else type(choice)
    if not issubclass(kind, Model):
        raise InputError(f"{kind.__name__} is no model. Make it a subclass of tccast.Model.")
    if isinstance(choice, Model) and (changed := choice.model_dump(exclude_defaults=True)):
        return f"{kind.__name__}@" + ", ".join(f"{key}={value}" for key, value in changed.items())
    return kind.__name__


def _configure(name: str, choice: Choice, effort: Effort, settings: Mapping[str, Any]) -> Model:
    if isinstance(choice, str):
        return find(choice.partition("@")[0]).configure(effort, settings)
    if isinstance(choice, Model):
        return configure(type(choice), name, "quick", {**dict(choice), **settings})
    return configure(choice, name, effort, settings)


def _saw(model: Model, dataset: Dataset, task: Task) -> str:
    count = len(dataset.series if model.pools else task.targets)
    inputs = [f"{count:,} series"]
    if dataset.grid.frequency and "calendar" in model.uses:
        inputs.append("calendar")
    if dataset.grid.frequency and dataset.country and "holidays" in model.uses:
        inputs.append(f"{dataset.country} holidays")
    for role in ("known", "past", "static"):
        if names := [c.name for c in dataset.covariates if c.role == role and role in model.uses]:
            inputs.append(f"{role}: {', '.join(names) if len(names) <= 3 else f'{len(names)} columns'}")
    return "; ".join(inputs)
