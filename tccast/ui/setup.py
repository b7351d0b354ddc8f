"""The page on which models, lookback and horizon are chosen."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import streamlit as st

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError
from tccast.core.keywords import pick
from tccast.core.options import Effort, RunOptions, TaskOptions
from tccast.core.task import Task
from tccast.core.words import counted
from tccast.evaluation.planning import default_horizon, plan
from tccast.lab.curve_figures import study_plot
from tccast.models.catalogue import BASELINE, catalogue, find
from tccast.report.plots.data import split_plot
from tccast.report.wording import describe_dataset, describe_task, duration
from tccast.results.recipe import Recipe
from tccast.runs.jobs.launching import stand_by
from tccast.runs.run_job import Proposal
from tccast.runs.store.folder import RunFolder
from tccast.teaching.advice import advise
from tccast.ui import choice, shell, text
from tccast.ui.choice import DataChoice
from tccast.ui.forms import control
from tccast.ui.job_panel import suite_controls
from tccast.workflows.comparing import propose
from tccast.workflows.sweep import Sweep

_FAMILIES = {
    "Baseline": "Seasonal naive is in every run: it is the bar to clear.",
    "Regression": "Learn from lagged values; quick, and hard to beat.",
    "Classical": "One statistical model for each series.",
    "Pretrained": "No training. The weights are downloaded on first use.",
    "Network": "Trained here, on the GPU if there is one.",
    "TCCT": "The paper's encoder-decoder, with its parts switched on or off.",
    "Ensemble": "Adds its members to the run, and weighs them on validation origins.",
    "Plug-in": "From other installed packages.",
}


def show() -> None:
    if repeated := st.query_params.pop("repeat", None):
        _take_over(RunFolder.find(repeated))
    dataset = choice.dataset_of(choice.current())
    top, message = st.container(horizontal=True, vertical_alignment="center"), st.container()
    left, right = st.columns([1, 1], gap="large")
    with right:
        options = _main_options(dataset)
        picture = st.container()
    with st.expander("More options: scored series, season, protocol, repeats, device"):
        options |= _more_options(dataset)
    if not st.session_state.get("models.chosen"):
        _preselect(dataset, options)
    with left:
        models = _models()
    unfolded = st.expander("Model settings", key="model_settings", on_change="rerun")
    if unfolded.open:  # two dozen widgets, which would slow every visit
        _note_choice()
        with unfolded:
            _settings(models, options["effort"])
    models = [*models, *st.session_state.get("run.twice", [])]
    settings = {name: own for name, own in _changes(options["effort"]).items() if name in models and own}

    with top:
        text.heading("Choose models", f"{dataset.about.title} · {describe_dataset(dataset)}")
        st.page_link(shell.PAGES["Data"], label="Change the data")
    try:
        task, run = pick(TaskOptions, options), pick(RunOptions, options)
        recipe = Recipe(task=task, options=run, models=tuple(models), settings=settings)
        proposal = propose(recipe, dataset)
    except InputError as error:
        top.button("Start", type="primary", disabled=True, width=160)
        with message:
            text.notice(str(error), "error")
        return
    with picture:
        _preview(proposal)
        _advice(recipe, proposal)
    if top.button("Start", type="primary", width=160, help="Trains in the background: you can close this tab."):
        shell.go("Results", run=proposal.start().id)
    stand_by()


def _take_over(run: RunFolder) -> None:
    """Fill the form with a run's recipe."""
    recipe, state = run.spec.recipe, st.session_state
    choice.choose(DataChoice(source=run.path.name, title=run.spec.about.title))
    names = [name for name in recipe.models or () if name.partition("@")[0] in catalogue()]
    _select(names)
    for name, value in recipe.task:
        state[_key(run.dataset, name)] = list(value) if isinstance(value, tuple) else value
    state.update({f"run.{name}": value for name, value in recipe.options})
    prefix = f"settings.{recipe.options.effort}"
    state[prefix] = recipe.with_models(names).settings
    for entry in run.spec.entries:
        state.update({f"{prefix}.{entry.name}.{field}": value for field, value in entry.settings.items()})


def _preselect(dataset: Dataset, options: dict[str, Any]) -> None:
    """The models follow the data and the task, until the visitor chooses some."""
    with suppress(InputError):  # it is shown once the page has its models
        likely = propose(
            Recipe(task=pick(TaskOptions, options), options=pick(RunOptions, options)), dataset
        ).spec.recipe
        _select(likely.models or (), chosen=False)
        st.session_state[f"settings.{options['effort']}"] = likely.settings


def _note_choice() -> None:
    st.session_state["models.chosen"] = True


def _select(names: Sequence[str], chosen: bool = True) -> None:
    st.session_state["models.chosen"] = chosen
    for family in _FAMILIES:
        plain = (name for name in names if "@" not in name and name != BASELINE)
        st.session_state[f"models.{family}"] = [name for name in plain if find(name).family == family]
    st.session_state["run.twice"] = [name for name in names if "@" in name]


def _advice(recipe: Recipe, proposal: Proposal) -> None:
    advice = advise(proposal.dataset, proposal.spec.task)
    with st.expander(
        f"Will deep learning pay here? {'It may well.' if advice.pays else 'Probably not.'}", key="advice"
    ):
        columns = [text.Column(title, figure=False) for title in ("Condition", "Here", "Deep learning", "The rule")]
        text.table(columns, (text.Line([one.name, one.found, one.lean, one.rule]) for one in advice.conditions))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Use the proposed models", on_click=_select, args=(advice.models,))
            text.aside(
                f"{', '.join(map(_title, advice.models))}. After the run, its notes say whether the prediction held."
            )
    sweeping = st.expander("Choose the lookback by a sweep", key="sweep", on_change="rerun")
    if sweeping.open:
        with sweeping, shell.explained():
            _sweep(recipe, proposal.dataset)


def _sweep(recipe: Recipe, dataset: Dataset) -> None:
    sweep = Sweep(recipe, dataset)
    text.aside(
        f"Tries {', '.join(map(str, sweep.lookbacks))} with the chosen models that read a lookback. It is scored on "
        "validation origins, so the test stays unseen."
    )
    results = suite_controls(sweep.suite, "sweep", "Run the sweep")
    if not (table := sweep.table(results)).empty:
        figure = study_plot(table, "lookback", dict(zip(table["model"], table["title"], strict=True)), "error")
        shell.chart(figure.update_yaxes(title_text=f"validation {table['metric'].iloc[0].upper()}"), "sweep_plot")
    if not results.standing.active and (best := sweep.best(results)):
        taken = {_key(dataset, "lookback"): best}
        st.button(f"Use lookback {best}", type="primary", on_click=st.session_state.update, args=(taken,))


def _models() -> list[str]:
    chosen = [BASELINE]
    for family, about in _FAMILIES.items():
        listings = [listing for listing in catalogue().values() if listing.family == family]
        if names := [listing.name for listing in listings if listing.name != BASELINE]:
            chosen += st.pills(
                f"**{family}** · {about}",
                names,
                selection_mode="multi",
                on_change=_note_choice,
                format_func=lambda name: text.literal(find(name).title),
                help="\n".join(f"- **{text.literal(one.title)}**: {text.literal(one.summary)}" for one in listings),
                key=f"models.{family}",
                persist_state="session",
                wrap=True,
            )
    return chosen


def _key(dataset: Dataset, name: str) -> str:
    """A horizon typed for one data set does not carry over to the next."""
    return f"task.{dataset.fingerprint}.{name}"


def _automatic(dataset: Dataset) -> Task | None:
    """The task that the current entries give, to show what an empty field stands for."""
    typed = {name: st.session_state.get(_key(dataset, name)) for name in TaskOptions.model_fields}
    try:
        return plan(dataset, pick(TaskOptions, typed))
    except InputError:
        return None


def _task_control(dataset: Dataset, name: str, automatic: object = None, **extra: Any) -> Any:
    extra.setdefault("hint", f"{automatic} (auto)" if automatic else "auto")
    return control(TaskOptions, name, TaskOptions.model_fields[name].default, _key(dataset, name), **extra)


def _main_options(dataset: Dataset) -> dict[str, Any]:
    task = _automatic(dataset)
    with st.container(horizontal=True):
        options = {
            "horizon": _task_control(dataset, "horizon", default_horizon(dataset)),
            "lookback": _task_control(dataset, "lookback", task and task.lookback),
            "origins": _task_control(dataset, "origins"),
        }
    with st.container(horizontal=True):
        options["effort"] = control(RunOptions, "effort", "quick", "run.effort")
        options["metric"] = _task_control(dataset, "metric", task and task.metric)
        options["protocol"] = _task_control(dataset, "protocol")
    return options


def _more_options(dataset: Dataset) -> dict[str, Any]:
    task = _automatic(dataset)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        options = {
            "score": _task_control(dataset, "score", choices=dataset.series, hint="all series"),
            "season": _task_control(dataset, "season", task and task.season),
            "step": _task_control(dataset, "step"),
            "fits": _task_control(dataset, "fits"),
            "floor": _task_control(dataset, "floor"),
            "outliers": _task_control(dataset, "outliers"),
            "refit": _task_control(dataset, "refit"),
        }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for name, field in RunOptions.model_fields.items():
            if name == "cluster" and not shell.is_private():
                # A scheduler can run code on this server, so visitors to a shared one do not get to name it.
                options[name] = os.environ.get("TCCAST_CLUSTER")
            elif name != "effort":
                options[name] = control(RunOptions, name, field.default, f"run.{name}", hint="none")
    return options


def _changes(effort: Effort) -> dict[str, dict[str, Any]]:
    """The settings that differ from the effort's. They outlast their widgets, which come and go."""
    return st.session_state.setdefault(f"settings.{effort}", {})


def _settings(models: list[str], effort: Effort) -> None:
    adjustable = [name for name in models if find(name).model_class.model_fields]
    with st.container(horizontal=True):
        picker = st.container()
        twice = st.multiselect(
            "Run twice",
            list(dict.fromkeys([*st.session_state.get("run.twice", []), *(f"{name}@2" for name in adjustable)])),
            format_func=_title,
            placeholder="none",
            help="Adds a second row of a model, to give it other settings.",
            key="run.twice",
            persist_state="session",
        )
    names = [*adjustable, *twice]
    if name := picker.selectbox("Model", names, format_func=_title, help="The model whose settings are shown."):
        defaults = dict(model := find(name.partition("@")[0]).configure(effort))
        columns, values = st.columns(4), {}
        for position, (field, default) in enumerate(defaults.items()):
            with columns[position % len(columns)]:
                values[field] = control(type(model), field, default, f"settings.{effort}.{name}.{field}")
        _changes(effort)[name] = {field: value for field, value in values.items() if value != defaults[field]}


def _title(name: str) -> str:
    base, _, label = name.partition("@")
    return f"{find(base).title} ({label})" if label else find(base).title


def _preview(proposal: Proposal) -> None:
    dataset, task, entries = proposal.dataset, proposal.spec.task, proposal.spec.entries
    shell.chart(split_plot(dataset, task.targets[0], task, shell.ink(), height=190), "split")
    text.aside(
        f"{counted(len(entries), 'model')}, roughly {duration(proposal.seconds)} on a CPU · "
        + describe_task(task, dataset.grid)
    )
    for entry in entries:
        if reason := proposal.objections.get(entry.name):
            text.notice(f"{entry.title} will be skipped. {reason}", "warning")
    for download in proposal.downloads():
        text.notice(download)
    for note in proposal.spec.notes:
        text.notice(note, "warning")
