"""The page on which models, lookback and horizon are chosen. It is drawn from the draft, which its widgets change."""

from functools import partial

import streamlit as st

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError
from tccast.core.remedies import worded
from tccast.core.words import counted, listed
from tccast.lab.curve_figures import study_plot
from tccast.models.catalogue import BASELINE, title_of
from tccast.report.plots.data import split_plot
from tccast.report.wording import describe_dataset, describe_task, duration
from tccast.results.recipe import Recipe
from tccast.runs.jobs.launching import stand_by
from tccast.runs.run_job import Proposal
from tccast.teaching.advice import advise
from tccast.ui import data, draft, shell, starting, text
from tccast.ui.job_panel import suite_controls
from tccast.ui.models import choosing, repeating
from tccast.ui.models.options import Fields
from tccast.workflows.comparing import propose
from tccast.workflows.sweep import Sweep


def show() -> None:
    if repeated := st.query_params.pop("repeat", None):
        repeating.take_over(repeated)
    current = draft.current()
    try:
        dataset = draft.dataset_of(current.recipe)
    except InputError as error:
        _without_data(current.recipe, error)
        return
    recipe = choosing.runnable(current.recipe).model_copy(update={"options": starting.run_options(current.recipe)})
    proposal, fault = None, None
    try:
        proposal = propose(recipe, dataset)
    except InputError as error:
        fault = error
    fields, names = Fields(current.recipe, dataset, proposal, fault), choosing.selected(recipe, dataset, proposal)
    top, message = st.container(horizontal=True, vertical_alignment="center"), st.container()
    left, right = st.columns([1, 1], gap="large")
    with left:
        choosing.pills(names, proposal)
    with right:
        fields.main()
        if proposal:
            _preview(proposal, names)
            repeating.differences(current.repeats, proposal)
            _advice(proposal)
            _sweep_section(recipe.with_models(names), dataset)
    fields.more()
    choosing.settings(names, fields)
    with message:
        fields.unplaced_fault()
    with top:
        text.heading("Choose models", f"{dataset.about.title} · {describe_dataset(dataset)}")
        shell.link("Data", "Change the data")
        ready, as_seen = bool(proposal and names and not fields.refused), draft.is_as_seen()
        if st.button("Start", type="primary", disabled=not ready, width=160) and proposal and ready and as_seen:
            shell.go("Results", run=proposal.start().id)
    stand_by()


def _without_data(recipe: Recipe, error: InputError) -> None:
    text.heading("Choose models", "Your other choices are kept.")
    text.notice(f"{draft.title(recipe.source)} cannot be used yet. {text.of(error)}", "warning")
    shell.link("Data", "Settle it on the Data page", ":material/arrow_forward:")
    with st.container(width=420):
        data.sources(recipe)


def _preview(proposal: Proposal, names: list[str]) -> None:
    dataset, task, entries = proposal.dataset, proposal.spec.task, proposal.spec.entries
    shell.chart(split_plot(dataset, task.targets[0], task, shell.ink(), height=170), "split")
    count, seconds = counted(len(entries), "model"), duration(proposal.seconds)
    text.aside(f"{count}, roughly {seconds} on a CPU · {describe_task(task, dataset.grid)}")
    if members := [entry.title for entry in entries if entry.name not in (*names, BASELINE)]:
        text.notice(f"The ensemble also runs its members: {listed(members, 6)}.")
    for download in proposal.downloads():
        text.notice(download)
    for entry in entries:
        if reason := proposal.objections.get(entry.name):
            text.notice(f"{entry.title} will be skipped. {worded(reason, 'screen')}", "warning")
    text.points(proposal.spec.notes)


def _advice(proposal: Proposal) -> None:
    advice = advise(proposal.dataset, proposal.spec.task)
    answer = "It may well." if advice.pays else "Probably not."
    with st.expander(f"Will deep learning pay here? {answer}", key="advice"):
        columns = [text.Column(title, figure=False) for title in ("Condition", "Here", "Deep learning", "The rule")]
        text.table(columns, (text.Line([one.name, one.found, one.lean, one.rule]) for one in advice.conditions))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Use the proposed models", on_click=shell.action(partial(choosing.select, advice.models)))
            text.aside(f"{listed(advice.models, 9, title_of)}. The run's notes will say whether the prediction held.")


def _sweep_section(recipe: Recipe, dataset: Dataset) -> None:
    section = st.expander("Choose the lookback by a sweep", key="sweep", on_change="rerun")
    if section.open:
        with section, shell.explained():
            _sweep(Sweep(recipe, dataset))


def _sweep(sweep: Sweep) -> None:
    text.aside(
        f"Tries {', '.join(map(str, sweep.lookbacks))} with the chosen models that read a lookback. It is scored on "
        "validation origins, so the test stays unseen."
    )
    results = suite_controls(sweep.suite, "sweep", "Run the sweep")
    if not (table := sweep.table(results)).empty:
        figure = study_plot(table, "lookback", dict(zip(table["model"], table["title"], strict=True)), "error")
        shell.chart(figure.update_yaxes(title_text=f"validation {table['metric'].iloc[0].upper()}"), "sweep_plot")
    if not results.standing.active and (best := sweep.best(results)):
        take = partial(draft.edit, lambda recipe: recipe.with_task(lookback=best))
        st.button(f"Use lookback {best}", type="primary", on_click=shell.action(take))
