"""From a data set and a choice of models to a queued run."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Self

from tccast.api.run import Run, pickled
from tccast.core.dataset import Dataset
from tccast.core.errors import InputError, unknown
from tccast.core.keywords import pick, refuse_others
from tccast.core.model import Model
from tccast.core.options import Effort, RunOptions, TaskOptions
from tccast.core.task import Task
from tccast.data.options import ReadOptions
from tccast.evaluation.backtest import estimate, objection
from tccast.evaluation.limits import check_memory, check_task
from tccast.evaluation.planning import plan
from tccast.evaluation.protocols import kept_origins, protocol_of
from tccast.evaluation.remarks import inputs_shown, task_remarks
from tccast.models.catalogue import BASELINE, BUILT_IN, configure, find
from tccast.runs.jobs.scheduler import check_scheduler
from tccast.runs.store.folder import Entry, RunFolder, RunSpec, Stop
from tccast.runs.store.outputs import protect
from tccast.runs.store.provenance import hardware, package_stamp, versions
from tccast.teaching.advice import advise
from tccast.workflows.loading import Data, load

DEFAULT_MODELS = ("naive", BASELINE, "linear", "lightgbm", "lstm", "informer", "tcct_3")
IMPORT_SECONDS = 1.5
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
    run = Comparison(dataset, model_list(models), task_options, run_options, settings or {}).start()
    return run if detach else run.wait()


def add_models(run: Run, names: Sequence[str]) -> Run:
    """Queue more models in a run that has ended. Its rows keep their places and results."""
    with run.folder.locked() as spec:
        if run.state().active or spec.suite:
            raise InputError("Models can be added only to a run of your own that has ended. Wait for it, or cancel it.")
        draft = replace(Comparison.of(run, []), models=names, task=spec.task).draft()
        present = {entry.name for entry in spec.entries}
        added = [entry for entry in draft.spec.entries if entry.name not in present]
        run.folder.write_spec(spec.model_copy(update={"entries": (*spec.entries, *added)}))
        for unit in run.folder.units:
            if unit.entry.name not in present:
                run.folder.discard(unit)  # whatever is in a new slot is another model's
        return run.launch()


def model_list(models: str | Sequence[Choice]) -> Sequence[Choice]:
    return [name.strip() for name in models.split(",") if name.strip()] if isinstance(models, str) else models


@dataclass(frozen=True)
class Draft:
    """A run that has been checked but not saved."""

    dataset: Dataset
    spec: RunSpec
    objections: dict[str, str]  # by entry name
    own_models: dict[str, Model]

    @property
    def seconds(self) -> float:
        entries = [entry for entry in self.spec.entries if entry.name not in self.objections]
        imports = IMPORT_SECONDS * len({entry.libraries for entry in entries if entry.libraries})
        return imports + sum(entry.estimated_seconds * len(entry.seeds) for entry in entries)

    def save(self, suite: str = "") -> Run:
        if self.spec.options.cluster:
            check_scheduler(self.spec.options.cluster)
        for name, model in self.own_models.items():
            pickled(name, model)  # refused before there is a run that could never start
        folder = RunFolder.create(self.spec.model_copy(update={"suite": suite}), self.dataset)
        if not suite:
            protect(self.spec.about.source)
        for unit in folder.units:
            if reason := self.objections.get(unit.entry.name):
                folder.record(unit, Stop(status="skipped", reason=reason))
        return Run(folder, self.own_models)


@dataclass(frozen=True)
class Comparison:
    """Everything that the user chose."""

    dataset: Dataset
    models: Sequence[Choice] = DEFAULT_MODELS
    task_options: TaskOptions = field(default_factory=TaskOptions)
    run_options: RunOptions = field(default_factory=RunOptions)
    settings: Settings = field(default_factory=dict)
    titles: Mapping[str, str] = field(default_factory=dict)
    example: str = ""
    task: Task | None = None  # in place of the one that `task_options` would give
    own: Mapping[str, Model] = field(default_factory=dict)  # a user's models that an earlier run has already named
    made_from: str = ""  # see RunSpec

    @classmethod
    def of(cls, run: Run, names: Sequence[str]) -> Self:
        """What would repeat some of the run's models."""
        entries = [entry for entry in run.spec.entries if entry.name in names]
        # An ensemble's members come with it, and keep their settings.
        needed = {name for entry in entries for name in (entry.name, *entry.members)}
        entries = [entry for entry in run.spec.entries if entry.name in needed]
        return cls(
            run.dataset,
            [entry.name for entry in entries],
            run.spec.task_options,
            run.spec.options,
            settings={entry.name: entry.changes for entry in entries},
            titles={entry.name: entry.title for entry in entries},
            example=run.spec.example,
            own=run.own_models,
        )

    def draft(self) -> Draft:
        """Raises InputError for anything that cannot be run."""
        task = self.task or plan(self.dataset, self.task_options)
        check_task(task, len(kept_origins(task)))
        models = self._configured()
        own = {name: models[name] for name, choice in self._choices() if not isinstance(choice, str)}
        entries = [self._entry(name, model, task, name in own) for name, model in models.items()]
        entries.sort(key=lambda entry: (bool(entry.members), _ORDER[entry.model] if entry.built_in else len(_ORDER)))
        spec = RunSpec(
            created=datetime.now().astimezone(),
            dataset=self.dataset.fingerprint,
            about=self.dataset.about,
            task=task,
            task_options=self.task_options,
            options=self.run_options,
            entries=tuple(entries),
            notes=task_remarks(self.dataset, task, self.task_options),
            advice=advise(self.dataset, task),
            example=self.example,
            made_from=self.made_from,
            versions=versions(),
            hardware=hardware(),
        )
        objections = {name: why for name, model in models.items() if (why := objection(model, self.dataset, task))}
        return Draft(self.dataset, spec, objections, own)

    def start(self) -> Run:
        return self.draft().save().launch()

    def _choices(self) -> list[tuple[str, Choice]]:
        return [
            (one, self.own[one]) if isinstance(one, str) and one in self.own else (_name(one), one)
            for one in self.models
        ]

    def _configured(self) -> dict[str, Model]:
        names = [name for name, _ in self._choices()]
        for name in names:
            if names.count(name) > 1:
                raise InputError(f"'{name}' is chosen twice. To run it with other settings, call one '{name}@other'.")

        def configured(name: str, choice: Choice) -> Model:
            return _configure(choice, self.run_options.effort, self.settings.get(name, {}))

        models = {name: configured(name, choice) for name, choice in [(BASELINE, BASELINE), *self._choices()]}
        members = [name for model in models.values() for name in model.member_names(self.dataset)]
        models |= {name: configured(name, name) for name in members if name not in models}
        for name in self.settings.keys() - models.keys():
            raise unknown("model in the settings:", name, models)
        return models

    def _entry(self, name: str, model: Model, task: Task, own: bool) -> Entry:
        base, _, label = name.partition("@")
        title, members = base if own else find(base).title, model.member_names(self.dataset)
        if members and not protocol_of(task).keeps_every_forecast:
            raise InputError(f"{name} combines whole forecasts, which only the rolling protocol keeps. Use that one.")
        seconds, model_bytes = estimate(model, self.dataset, task)
        if not self.run_options.cluster:
            check_memory(name, model_bytes, self.dataset, task, len(kept_origins(task)))
        if base == BASELINE and task.season == 1:
            title = "Naive (no season)"
        first_seed, settings = self.run_options.seed, model.model_dump(mode="json", fallback=repr)
        plug_in = not own and base not in _ORDER
        return Entry(
            name=name,
            model=base,
            title=self.titles.get(name) or (f"{title} ({label})" if label else title),
            settings=settings,
            seeds=tuple(range(first_seed, first_seed + self.run_options.repeats)) if model.seeded else (0,),
            saw=f"forecasts of {len(members)} models" if members else inputs_shown(model, self.dataset, task),
            uses=tuple(sorted(model.uses)),
            built_in=not own and base in _ORDER,
            libraries=model.libraries,
            estimated_seconds=seconds,
            members=members,
            changes={} if own else {key: settings[key] for key in self.settings.get(name, {})},
            caution=model.caution(self.dataset),
            fingerprint=model.fingerprint() + (package_stamp(type(model)) if plug_in else ""),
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


def _configure(choice: Choice, effort: Effort, settings: Mapping[str, Any]) -> Model:
    if isinstance(choice, str):
        return find(choice.partition("@")[0]).configure(effort, settings)
    if isinstance(choice, Model):
        return configure(type(choice), _name(choice), "quick", {**dict(choice), **settings})
    return configure(choice, _name(choice), effort, settings)
