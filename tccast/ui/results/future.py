"""The forecast of the real future, under one or two plans."""

from functools import partial

import pandas as pd
import streamlit as st

from tccast.core.grid import DAY
from tccast.report import exports
from tccast.report.figures import future_figure
from tccast.report.wording import number
from tccast.results.results import Results
from tccast.runs.suite import Suite
from tccast.ui import shell, text
from tccast.ui.job_panel import suite_controls
from tccast.workflows.forecasting import Future, Plan, Questioned

MOST_EDITABLE_ROWS = 20_000


def show(results: Results) -> None:
    side, main = st.columns([36, 64], gap="large")
    titles = {row.entry.name: row.entry.title for row in results.ranked}
    with side:
        model = st.selectbox(
            "Model",
            titles,
            list(titles).index(results.chosen(None).entry.name),
            format_func=titles.__getitem__,
            key=f"{results.id}.future",
            help="It is fitted again, on all the data.",
            persist_state="session",
        )
        future = Future(results, model)
        plans: dict[str, Plan] = _plans(future) if future.known else {"Forecast": None}
        if not future.known and any(covariate.role == "known" for covariate in results.dataset.covariates):
            text.aside("This model reads no plans. To compare promotion plans, add LightGBM + covariates to the run.")
    with main, shell.explained():
        if not (suite := _confirmed_suite(future, plans)):
            return
        done = suite_controls(suite, "future", "Forecast")
        if done.standing.status == "done" and all(one.row(model).done for one in done.cases.values()):
            tables = {label: future.table(finished) for label, finished in done.cases.items()}
            _forecasts(future, tables)
            text.points(dict.fromkeys(note for table in tables.values() for note in table.attrs["notes"]))


def _confirmed_suite(future: Future, plans: dict[str, Plan]) -> Suite | None:
    """None while a question about the plans is open. An answer holds only for the values that it was given on."""
    key = f"{future.results.id}.confirmed"
    try:
        return future.suite(plans)
    except Questioned as question:
        if st.session_state.get(key) == question.doubts:
            return future.suite(plans, force=True)
        text.notice(f"{question.doubts} Is that meant? Check the values and their unit.", "warning")
        if st.button("Forecast with these values", key="future.confirm"):
            st.session_state[key] = question.doubts
            future.suite(plans, force=True).start()
            st.rerun()
        return None


def _plans(future: Future) -> dict[str, Plan]:
    two = st.toggle(
        "Compare two plans", key=f"{future.results.id}.two", help="The same model, under other known covariates."
    )
    labels = ["Plan A", "Plan B"] if two else ["Plan A"]
    template, plans = future.template(suggest=True), {}
    text.aside("Say what is planned. Where your data does not say, the table starts from last season's values.")
    for label, tab in zip(labels, st.tabs(labels), strict=True):
        with tab:
            plans[label] = _plan(future, template, f"{future.results.id}.{label}")
    return plans


def _plan(future: Future, template: pd.DataFrame, key: str) -> Plan:
    editor = st.container()
    file = st.file_uploader("Or give a file, with the same columns", key=f"{key}.file")
    blank = partial(exports.table_bytes, template, ".csv")
    st.download_button(
        "This table as CSV", blank, "plan.csv", key=f"{key}.template", on_click="ignore", type="tertiary"
    )
    if file:
        with editor:
            text.aside(f"The plan is read from {file.name}. Remove the file to edit the table again.")
        return file.getvalue()
    if len(template) > MOST_EDITABLE_ROWS:
        with editor:
            text.aside(f"{len(template):,} rows are too many to edit here, so last season's values stand. Use a file.")
        return template
    fixed = [name for name in template if name not in {covariate.name for covariate in future.known}]
    daily = (future.results.dataset.grid.seconds or 0) >= DAY
    shown = {"ds": st.column_config.DateColumn("date") if daily else "time", "unique_id": "series"}
    return editor.data_editor(template, key=key, column_config=shown, disabled=fixed, hide_index=True, height=280)


def _forecasts(future: Future, tables: dict[str, pd.DataFrame]) -> None:
    results, targets = future.results, future.task.targets
    series = st.selectbox("Series to show", targets, width=260) if len(targets) > 1 else targets[0]
    shell.chart(future_figure(results.dataset, future.row.entry.name, tables, series, shell.ink()), "future_plot")
    totals = {label: table["forecast"].sum() for label, table in tables.items()}
    words = "; ".join(f"{label}: {number(total, 4)}" for label, total in totals.items())
    if len(totals) == 2:
        first, second = totals.values()
        words += f". B less A: {number(second - first)}. That is a pattern from the past, not proof of cause"
    text.aside(f"Sum of the point forecasts over the horizon and all series. {words}.")
    joined = pd.concat(tables, names=["plan"]).reset_index("plan", drop=len(tables) == 1)
    with st.container(horizontal=True):
        for suffix in exports.TABLE_FORMATS:
            content = partial(exports.table_bytes, joined, suffix)
            st.download_button(
                f"forecast{suffix}", content, f"forecast{suffix}", on_click="ignore", icon=":material/download:"
            )
