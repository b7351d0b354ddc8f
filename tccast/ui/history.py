"""The page on which earlier runs are found, named, set side by side and deleted."""

from functools import partial
from typing import Any

import streamlit as st

from tccast.api.run import Run
from tccast.core.errors import InputError
from tccast.core.words import counted
from tccast.report.sentences import judge
from tccast.report.wording import MISSING, describe_run, duration, megabytes, number
from tccast.runs.deleting import delete, free_space
from tccast.runs.machine import disk_megabytes
from tccast.runs.run_job import RunJob
from tccast.runs.suite import Suite
from tccast.ui import shell, text
from tccast.ui.job_panel import job_controls
from tccast.ui.results.table import comparison_table

PAGE_SIZE = 10


def show() -> None:
    runs = RunJob.all()
    with st.container(horizontal=True, vertical_alignment="center"):
        text.heading("History", f"{counted(len(runs), 'run')} · {megabytes(disk_megabytes())} on disk")
        words = st.text_input(
            "Search", placeholder="Search names, data, models", label_visibility="collapsed", width=260
        )
        _import()
        with st.popover("Free space", icon=":material/cleaning_services:"):
            text.aside("Deletes finished studies, lessons and forecasts, and data that no run needs.")
            if st.button("Delete them"):
                with shell.explained():
                    free_space()
                    st.rerun()
    _side_by_side([run for run in runs if st.session_state.get(f"picked.{run.id}")])
    found = [run for run in runs if all(word in _searched(run) for word in words.lower().split())]
    if not found:
        missing = "No run matches. Try fewer words." if runs else "No runs yet. Try an example on the home page."
        text.notice(missing)
    rows = st.container(gap="xsmall")
    page = st.pagination(-(-len(found) // PAGE_SIZE)) if len(found) > PAGE_SIZE else 1
    with rows:
        for run in found[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]:
            _line(run, run.listing())
    _suites()


def _searched(run: RunJob) -> str:
    try:
        models = (f"{entry.name} {entry.title}" for entry in run.folder.spec.entries)
        return " ".join([run.id, run.folder.spec.title, run.folder.spec.about.title, *models]).lower()
    except InputError:
        return f"{run.id} damaged"


def _import() -> None:
    with st.popover("Open a zip", icon=":material/upload:"):
        if file := st.file_uploader("A run that tccast exported", type="zip"):
            with shell.explained():
                shell.go("Results", run=Run.from_zip(file).id)


def _line(run: RunJob, record: dict[str, Any]) -> None:
    whole = record["status"] != "damaged"
    with st.container(key=f"line-{run.id}", horizontal=True, vertical_alignment="center"):
        if whole:
            st.checkbox("Compare", key=f"picked.{run.id}", label_visibility="collapsed", persist_state="page")
        with st.container(gap=None):
            text.section(record["title"])
            if whole:
                titles = {entry.name: entry.title for entry in run.folder.spec.entries}
                text.aside(
                    f"{run.folder.spec.created:%Y-%m-%d %H:%M} · {record['status']} · {record['data']} · horizon "
                    f"{record['horizon']} · {counted(len(record['models']), 'model')} · "
                    f"best: {titles.get(record['best'], MISSING)}"
                )
        if whole:
            _actions(run)
        with st.popover("Delete", icon=":material/delete:", type="tertiary", key=f"ask.{run.id}"):
            st.button("Delete this run for good", key=f"delete.{run.id}", on_click=shell.action(partial(delete, run)))


def _actions(run: RunJob) -> None:
    shell.link("Results", "Open", ":material/open_in_full:", run=run.id)
    if st.button("Repeat", key=f"repeat.{run.id}", icon=":material/replay:", type="tertiary", help="With changes."):
        shell.go("Models", repeat=run.id)
    with st.popover("Rename", icon=":material/edit:", type="tertiary", key=f"naming.{run.id}"):
        key = f"name.{run.id}"
        rename = shell.action(lambda: run.rename(st.session_state[key]))
        st.text_input("Name", run.folder.spec.options.name, 200, key, on_change=rename)


def _side_by_side(picked: list[RunJob]) -> None:
    if len(picked) != 2:
        text.aside("Tick two runs to see them side by side.")
        return
    first, second = ((run.folder.spec.dataset, run.folder.spec.task.model_dump(exclude={"lookback"})) for run in picked)
    if first != second:
        text.notice("These runs differ in data, origins or horizon, so their errors are not like for like.", "warning")
    for column, run in zip(st.columns(2, gap="large", border=True), picked, strict=True):
        with column, shell.explained():
            results = run.results()
            text.section(results.spec.title)
            text.aside(f"{describe_run(results)} · {results.spec.options.effort} effort")
            comparison_table(results)
            text.aside(judge(results).text)


def _suites() -> None:
    if not (suites := {suite.id: suite for suite in Suite.all()}):
        return
    text.section("Studies, lessons, sweeps and forecasts")
    # With part of the id, since the box would take equal labels for one and the same.
    titles = {key: f"{suite.cover.title} ({suite.cover.kind} {key[:6]})" for key, suite in suites.items()}
    with st.container(horizontal=True, vertical_alignment="center"):
        suite = suites[st.selectbox("Which one", titles, format_func=titles.__getitem__, label_visibility="collapsed")]
        with st.popover("Remove", icon=":material/delete:", type="tertiary", key=f"ask.{suite.id}"):
            st.button("Remove it for good", on_click=shell.action(partial(delete, suite)))
    results = suite.results()
    job_controls(suite, results.standing, "suite", "Start")
    columns = [text.Column("Model", figure=False), text.Column("Case", figure=False)]
    lines = (
        text.Line([row.title, row.case, number(row.error, 4), duration(row.seconds)], row.model)
        for row in results.table().itertuples()
    )
    text.table([*columns, text.Column("Error", "What the case is ranked by."), text.Column("Time")], lines, 360)
