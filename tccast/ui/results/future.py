"""The forecast of the real future, under one or two plans."""

from functools import partial

import pandas as pd
import streamlit as st

from tccast.core.grid import DAY
from tccast.report import exports
from tccast.report.figures import future_figure
from tccast.report.wording import number
from tccast.results.results import Results
from tccast.runs.store.plans import load_plan, save_plan
from tccast.runs.suite import Suite
from tccast.ui import shell, text
from tccast.ui.job_panel import suite_controls
from tccast.ui.results import forecast_panel
from tccast.ui.watching import starter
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
            key="forecaster",
            help="It is fitted again, on all the data.",
            bind="query-params",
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
    """None while a question about the plans is open. Starting the forecast answers it, for these values alone."""
    try:
        return future.suite(plans)
    except Questioned as question:
        if (suite := future.suite(plans, force=True)).runs():
            return suite
        text.notice(f"{question.doubts} Is that meant? Check the values and their unit.", "warning")
        starter("Forecast with these values", suite.start, key="future.confirm")
        return None


def _plans(future: Future) -> dict[str, Plan]:
    """They are kept with the run, whichever model reads them."""
    started = load_plan(future.results.id, "Plan B") is not None
    two = st.toggle("Compare two plans", started, "two_plans", "The same model, under other known covariates.")
    labels = ["Plan A", "Plan B"] if two else ["Plan A"]
    plans: dict[str, Plan] = {}
    text.aside("Say what is planned. Where your data does not say, the table starts from last season's values.")
    for label, tab in zip(labels, st.tabs(labels), strict=True):
        with tab:
            plans[label] = _plan(future, label)
    return plans


def _plan(future: Future, label: str) -> pd.DataFrame:
    run_id, key = future.results.id, f"{future.results.id}.{label}"
    if (plan := load_plan(run_id, label)) is None:
        plan = future.template(suggest=True)
        if label == "Plan B":  # so that it is still there after a reload
            save_plan(run_id, label, plan)

    def replace_with(table: pd.DataFrame) -> None:
        save_plan(run_id, label, table)
        st.session_state[f"{key}.version"] = st.session_state.get(f"{key}.version", 0) + 1  # drops the editor's edits

    def receive() -> None:
        if file := st.session_state[f"{key}.file"]:
            replace_with(future.filled(file.getvalue()))
            st.session_state[f"{key}.read"] = file.name

    if name := st.session_state.pop(f"{key}.read", None):
        text.aside(f"The plan was read from {name}.")
    if len(plan) > MOST_EDITABLE_ROWS:
        text.aside(f"{len(plan):,} rows are too many to edit here. Download the table, and give it back as a file.")
    else:
        edited = _editor(future, plan, f"{key}.{st.session_state.get(f'{key}.version', 0)}")
        if not edited.equals(plan):
            save_plan(run_id, label, plan := edited)
    st.file_uploader("Or give a file, with the same columns", key=f"{key}.file", on_change=shell.action(receive))
    with st.container(horizontal=True):
        content = partial(exports.table_bytes, plan, ".csv")
        st.download_button(
            "This table as CSV", content, "plan.csv", key=f"{key}.csv", on_click="ignore", type="tertiary"
        )
        afresh = shell.action(lambda: replace_with(future.template(suggest=True)))
        st.button("Start afresh", key=f"{key}.afresh", on_click=afresh, type="tertiary")
    return plan


def _editor(future: Future, plan: pd.DataFrame, key: str) -> pd.DataFrame:
    fixed = [name for name in plan if name not in {covariate.name for covariate in future.known}]
    daily = (future.results.dataset.grid.seconds or 0) >= DAY
    shown = {"ds": st.column_config.DateColumn("date") if daily else "time", "unique_id": "series"}
    return st.data_editor(plan, key=key, column_config=shown, disabled=fixed, hide_index=True, height=280)


def _forecasts(future: Future, tables: dict[str, pd.DataFrame]) -> None:
    results, targets = future.results, future.task.targets
    first = targets.index(chosen) if (chosen := forecast_panel.series(results)) in targets else 0
    series = st.selectbox("Series to show", targets, first, width=260) if len(targets) > 1 else targets[0]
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
