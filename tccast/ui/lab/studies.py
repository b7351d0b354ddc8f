"""The lab's page for the paper's five experiments."""

import streamlit as st

from tccast.core.keywords import pick
from tccast.core.options import StudyOptions
from tccast.core.words import counted
from tccast.data.builtin import BUILT_IN
from tccast.lab.curve_figures import study_plot
from tccast.lab.studies import EXPERIMENTS, Study
from tccast.models.catalogue import find
from tccast.results.recipe import Recipe
from tccast.ui import draft, shell, text
from tccast.ui.forms import control
from tccast.ui.job_panel import suite_controls

_LOOKS: dict[str, text.Kind] = {"supports": "success", "contradicts": "error", "cannot tell": "info"}


def show() -> None:
    own = draft.current().recipe
    sources = {key: entry.title for key, entry in BUILT_IN.items() if entry.paper_split}
    sources["own"] = f"From the Data page: {draft.title(own.source)}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        titles = {key: experiment.title for key, experiment in EXPERIMENTS.items()}
        name = shell.bookmarked("Experiment", titles, "study", "One of the paper's five.")
        source = shell.bookmarked("Data", sources, "on", "The paper uses ETTh1 and ETTm1.")
        given = {
            key: control(StudyOptions, key, StudyOptions.model_fields[key].default, f"study.{key}")
            for key in ("effort", "repeats")
        }
        with st.popover("Grid", icon=":material/tune:"):
            for key in ("horizons", "lookbacks"):
                given[key] = control(StudyOptions, key, (), f"study.{key}", hint="the study's own")
    dataset = draft.dataset_of(own if source == "own" else Recipe(source=source))
    study = Study(name, dataset, pick(StudyOptions, given))
    text.aside(
        f"{study.experiment.summary} {counted(len(study.cases), 'case')}, "
        "each with seasonal naive and linear beside the networks."
    )
    results = suite_controls(study.suite, "study", "Run this study")
    if not results.cases:
        text.section("The paper's claims that it tests")
        text.points(claim.text for claim in study.experiment.claims)
        return
    models, rows = study.cells(results)
    columns = [text.Column(f"Test MSE ± deviation over {study.options.repeats} seeds", figure=False)]
    columns += [text.Column(find(model).title) for model in models]
    text.table(columns, (text.Line([case, *row]) for case, row in rows.items()))
    if results.standing.active:
        return
    for finding in study.findings(results):
        words = f"The paper: {finding.claim}. This run: {finding.outcome}. {finding.evidence}"
        text.notice(words, _LOOKS[finding.outcome])
    text.aside(study.yardstick(results))
    table = study.table(results)
    across, panels = ("lookback", "horizon") if study.experiment.grows else ("horizon", "mode")
    groups = list(table.groupby(panels))
    for column, (value, part) in zip(st.columns(max(len(groups), 1), gap="large"), groups, strict=False):
        with column:
            text.section(f"{panels.capitalize()}: {value}")
            shell.chart(study_plot(part, across, {model: find(model).title for model in models}), f"study.{value}")
